import threading
import time
from dataclasses import replace

import pytest

from promptlab import PromptlabError
from promptlab.datasets.task import default_task
from promptlab.model.scheduler import SCHEDULER
from promptlab.serving import jobs
from promptlab.serving.jobs import Jobs, Subscriber
from promptlab.serving.limits import PUBLIC, Limits
from promptlab.serving.visitors import Visitors

A, B, C = (Subscriber(visitor, "evaluate") for visitor in "abc")


def new_queue(limits=Limits(), clock=time.monotonic):  # noqa: B008 - frozen
    return Jobs(limits, Visitors(limits, clock))


class Counting:
    """Work that does one row for each permit."""

    def __init__(self, name="work", permits=0, error=None):
        self.name, self.done, self.error = name, 0, error
        self.permits = threading.Semaphore(permits)

    def needs(self, limit):
        return [(self, limit)]

    def missing(self, limit):
        return range(self.done, limit)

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
    queue, work, twin = new_queue(), Counting(permits=3), Counting(permits=99)
    queue.start(A, work, 5)
    queue.start(B, twin, 10)
    assert until(lambda: work.done == 3)
    queue.stop(A)
    assert (queue.status(A), queue.status(B).limit) == (None, 10)
    work.permits.release(20)
    assert until(lambda: not queue.status(B))
    assert (work.done, twin.done) == (10, 0)


def test_jobs_take_turns():
    queue, stuck, quick = jobs.Jobs(Limits(), Visitors(Limits()), 0.01), Counting("stuck"), Counting("quick", permits=5)
    queue.start(A, stuck, 5)
    queue.start(B, quick, 5)
    assert until(lambda: quick.done == 5)
    assert queue.status(A).work is stuck
    queue.stop(A)


@pytest.mark.parametrize(
    ("error", "message"), [(PromptlabError("No IMDB."), "No IMDB."), (KeyError(), "The run failed (KeyError)")]
)
def test_a_failed_job_is_reported_and_the_queue_goes_on(error, message):
    queue, sound = new_queue(), Counting("sound", permits=5)
    queue.start(A, Counting(error=error), 5)
    queue.start(B, sound, 5)
    assert until(lambda: sound.done == 5)
    assert queue.failure(A).startswith(message)
    assert (queue.status(A), queue.failure(B)) == (None, None)


def test_a_real_run_goes_on_to_a_higher_limit_without_repeating(engine, prompt, small_imdb, encoded):
    queue, plan = new_queue(), engine.plan(prompt, engine.dataset(default_task(), "test"))
    for limit in (20, 50):
        queue.start(A, plan, limit)
        assert until(lambda: not queue.status(A))
        assert plan.done == len(encoded) == limit


def test_each_visitor_sees_their_place(monkeypatch):
    monkeypatch.setattr(jobs, "TURN_SECONDS", 3600)
    queue = new_queue()
    for one in (A, B, C):
        queue.start(one, Counting(one.visitor), 5)
    assert [(queue.status(one).place, queue.status(one).others) for one in (A, B, C)] == [(1, 2), (2, 2), (3, 2)]
    queue.stop(A)
    assert [queue.status(one).place for one in (B, C)] == [1, 2]
    queue.stop(B)
    queue.stop(C)


def test_whoever_has_waited_longest_for_a_turn_is_next_however_new_their_job():
    queue, holder = Jobs(Limits(), Visitors(Limits()), 3600), Counting("holder", permits=1)
    queue.start(A, Counting("earlier", permits=1), 1)
    assert until(lambda: not queue.status(A))
    queue.start(C, holder, 5)
    assert until(lambda: holder.done == 1)
    queue.start(A, Counting("later"), 5)
    queue.start(B, Counting("first"), 5)
    assert [queue.status(one).place for one in (C, B, A)] == [1, 2, 3]
    for one in (A, B, C):
        queue.stop(one)


def test_a_run_that_nobody_watches_pauses_and_goes_on_when_its_visitor_is_back():
    now = [0]
    queue, left, other = new_queue(PUBLIC, lambda: now[0]), Counting("left", permits=2), Counting("other", permits=5)
    queue.start(A, left, 5)
    assert until(lambda: left.done == 2)
    now[0] += PUBLIC.unwatched_seconds + 1
    queue.start(B, other, 5)
    assert until(lambda: other.done == 5)
    left.permits.release(3)
    time.sleep(0.1)
    assert (left.done, queue.status(A).limit) == (2, 5)
    queue.watch("a")
    assert until(lambda: left.done == 5)


def test_a_visitor_who_has_left_loses_their_run():
    now = [0]
    visitors = Visitors(PUBLIC, lambda: now[0])
    queue = Jobs(PUBLIC, visitors)
    queue.start(A, Counting("a"), 5)
    now[0] += 60 * PUBLIC.idle_minutes + 1
    queue.start(B, Counting("b"), 5)
    visitors.sweep()
    assert (queue.status(A), queue.status(B).limit) == (None, 5)
    queue.stop(B)


def test_in_public_a_second_run_stops_the_visitors_first():
    queue, sweep = new_queue(PUBLIC), Subscriber("a", "sweep")
    queue.start(A, Counting("first"), 5)
    queue.start(B, Counting("first"), 5)
    queue.start(sweep, Counting("second"), 5)
    assert (list(queue.of("a")), list(queue.of("b"))) == ([sweep], [B])
    assert "allows 1 run a visitor" in queue.failure(A)
    queue.stop(B)
    queue.stop(sweep)


def test_a_full_queue_refuses_new_work_but_not_a_share_in_old():
    queue = new_queue(replace(PUBLIC, runs=1))
    queue.start(A, Counting("first"), 5)
    queue.start(A, Counting("changed"), 5)
    with pytest.raises(PromptlabError, match="1 run going, its limit"):
        queue.start(B, Counting("second"), 5)
    queue.start(B, Counting("changed"), 5)
    assert queue.status(B).others == 0
    queue.stop(A)
    queue.stop(B)


def test_the_cap_counts_only_texts_that_need_the_encoder(engine, lab, prompt, small_imdb):
    queue, plan = new_queue(replace(PUBLIC, run_texts=40)), engine.plan(prompt, engine.dataset(default_task(), "test"))
    with pytest.raises(PromptlabError, match="would read 60 texts, and this server allows 40"):
        queue.start(A, plan, 60)
    lab.evaluate(prompt, limit=20)
    queue.start(A, plan, 60)
    assert until(lambda: plan.done == 60)


def test_a_run_over_the_limit_can_be_told_before_it_is_started():
    queue = new_queue(replace(PUBLIC, run_texts=40))
    assert queue.refusal(Counting(), 40) is None
    assert "would read 500,000 texts, and this server allows 40" in queue.refusal(Counting(), 500_000)


def test_why_a_run_stopped_is_forgotten_with_other_data():
    queue, sweep = new_queue(PUBLIC), Subscriber("a", "sweep")
    queue.start(A, Counting("first"), 5)
    queue.start(sweep, Counting("second"), 5)
    queue.stop(sweep)
    assert "Stopped for your newer run" in queue.failure(A, Counting("first"))
    assert [queue.failure(A, Counting("other data")), queue.failure(A, Counting("first"))] == [None, None]


def test_a_jobs_live_passes_are_charged_to_its_visitor(monkeypatch):
    visitors, serving = [], SCHEDULER.serving
    monkeypatch.setattr(
        SCHEDULER, "serving", lambda visitor, **job: visitors.append(visitor) or serving(visitor, **job)
    )
    queue, work = new_queue(), Counting(permits=5)
    queue.start(Subscriber("curious", "explain"), work, 5)
    assert until(lambda: work.done == 5)
    assert "curious" in visitors
