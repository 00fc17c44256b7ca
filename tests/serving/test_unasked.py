import time

from promptlab import PromptlabError
from promptlab.model.scheduler import SCHEDULER
from promptlab.serving.unasked import UnaskedWork


class Steps:
    def __init__(self, name, log, fails=False):
        self.name, self.done, self._log, self._fails = name, 0, log, fails

    def needs(self, _limit):
        return []

    def run(self, limit):
        while self.done < limit:
            self._log.append(self.name)
            if self._fails:
                raise PromptlabError("No texts.")
            time.sleep(0.002)
            self.done += 1
            yield


def until(condition):
    for _ in range(3_000):
        if condition():
            return
        time.sleep(0.005)
    raise AssertionError


def test_pages_take_turns_and_newer_work_replaces_older():
    queue, log = UnaskedWork(), []
    old, other, new = Steps("old", log), Steps("other", log), Steps("new", log)
    queue.want("a", old, 10**6)
    queue.want("b", other, 10**6)
    assert queue.status("a").others == 1
    until(lambda: old.done and other.done)
    queue.want("a", new, 3)
    until(lambda: new.done == 3 and log[-1] == "other")
    queue.stop("b")
    assert "old" not in log[log.index("new") :]


def test_work_stops_when_its_page_is_silent(monkeypatch):
    monkeypatch.setattr("promptlab.serving.unasked.UNWATCHED_SECONDS", 0.05)
    queue, work = UnaskedWork(), Steps("work", [])
    queue.want("a", work, 10**6)
    until(lambda: not queue._jobs._working)
    assert work.done < 10**6


def test_work_that_failed_waits_to_be_asked_for_again():
    queue, log = UnaskedWork(), []
    work = Steps("work", log, fails=True)
    queue.want("a", work, 5)
    until(lambda: queue.failure("a", work))
    queue.want("a", work, 5)
    assert (queue.status("a"), queue.failure("a", work), log) == (None, "No texts.", ["work"])


def test_stopping_ends_a_step_at_its_next_layer():
    queue, work, layers = UnaskedWork(), Steps("work", []), []

    def endless(_item):
        while True:
            layers.append(time.sleep(0.002))
            SCHEDULER.give_way()

    work.run = lambda _limit: (None for _ in SCHEDULER.map(endless, [1]))
    queue.want("a", work, 5)
    until(lambda: layers)
    queue.stop("a")
    until(lambda: not queue._jobs._working)
    assert queue.failure("a", work) is None
