import threading
import time

import pytest

from promptlab import PromptlabError, jobs
from promptlab.jobs import Jobs
from promptlab.model.streams import Streams


class Counting:
    """Work that does one row for each permit."""

    def __init__(self, name="work", permits=0, error=None):
        self.name, self.done, self.error = name, 0, error
        self.permits = threading.Semaphore(permits)

    def run(self, limit):
        while self.done < limit:
            if self.error:
                raise self.error
            self.done += self.permits.acquire(timeout=0.005)
            yield


def until(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def test_the_same_work_is_done_once_and_one_stop_ends_one_subscription():
    queue, work, twin = Jobs(), Counting(permits=3), Counting(permits=99)
    queue.start("a", work, 5)
    queue.start("b", twin, 10)
    assert until(lambda: work.done == 3)
    queue.stop("a")
    assert (queue.status("a"), queue.status("b").limit) == (None, 10)
    work.permits.release(20)
    assert until(lambda: not queue.status("b"))
    assert (work.done, twin.done) == (10, 0)


def test_jobs_take_turns(monkeypatch):
    monkeypatch.setattr(jobs, "TURN_SECONDS", 0.01)
    queue, stuck, quick = Jobs(), Counting("stuck"), Counting("quick", permits=5)
    queue.start("a", stuck, 5)
    queue.start("b", quick, 5)
    assert until(lambda: quick.done == 5)
    assert queue.status("a").work is stuck
    queue.stop("a")


@pytest.mark.parametrize(
    ("error", "message"), [(PromptlabError("No IMDB."), "No IMDB."), (KeyError(), "The run failed (KeyError)")]
)
def test_a_failed_job_is_reported_and_the_queue_goes_on(error, message):
    queue, sound = Jobs(), Counting("sound", permits=5)
    queue.start("a", Counting(error=error), 5)
    queue.start("b", sound, 5)
    assert until(lambda: sound.done == 5)
    assert queue.failure("a").startswith(message)
    assert (queue.status("a"), queue.failure("b")) == (None, None)


def test_a_real_run_goes_on_to_a_higher_limit_without_repeating(lab, prompt, small_imdb, encoded):
    queue, plan = Jobs(), lab.plan(prompt, lab.imdb("test"))
    for limit in (20, 50):
        queue.start("a", plan, limit)
        assert until(lambda: not queue.status("a"))
        assert plan.done == len(encoded) == limit


def test_bulk_work_waits_for_a_live_request():
    streams, order, entered = Streams(), [], threading.Event()

    def bulk(_item):
        entered.wait()
        streams.give_way()
        order.append("bulk")

    def live():
        entered.set()
        time.sleep(0.1)
        order.append("live")

    thread = threading.Thread(target=lambda: list(streams.map(bulk, [1])))
    thread.start()
    streams.now(live)
    thread.join()
    assert order == ["live", "bulk"]
