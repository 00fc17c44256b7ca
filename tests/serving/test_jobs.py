import threading
import time
from dataclasses import replace

import pytest

from promptlab import PromptlabError
from promptlab.datasets.task import default_task
from promptlab.engine.work import Call, Work
from promptlab.messages import Message
from promptlab.model.model_cache import ModelCache
from promptlab.model.scheduler import SCHEDULER
from promptlab.serving import jobs, services
from promptlab.serving.jobs import FIRST_ROWS, Jobs, Owner, Priority
from promptlab.serving.limits import PUBLIC, Limits
from promptlab.serving.services import Services
from tests.refusals import refused

A, B, C = (Owner(visitor, "evaluate") for visitor in "abc")
RUN, SCOREBOARD = Priority.RUN, Priority.SCOREBOARD


class Counting(Work):
    """Work that does one row for each permit."""

    def __init__(self, name="work", rows=5, permits=0, error=None, log=None):
        self.name, self.rows, self.done, self.error, self.log = name, rows, 0, error, [] if log is None else log
        self.permits = threading.Semaphore(permits)

    key = property(lambda self: self.name)
    progress = property(lambda self: (self.done, self.rows))

    def needs(self):
        return [(self, self.rows)]

    def missing(self, limit):
        return range(self.done, limit)

    def steps(self):
        while self.done < self.rows:
            if self.error:
                raise self.error
            self.done += self.permits.acquire(timeout=0.005)
            self.log.append(self.name)
            yield


def until(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def test_a_jobs_speed_leaves_out_its_calibration_and_its_waits():
    clock, go_on = [0.0], threading.Event()

    class Timed(Counting):
        def steps(self):
            for rows in [0] * 5 + [2] * 8:  # a calibration, and then two rows a second
                clock[0], self.done = clock[0] + 1, self.done + rows
                yield
            go_on.wait()

    class Slow(Work):
        def steps(self):
            while True:
                clock[0] += 60
                yield

    queue = Jobs(lambda: clock[0])
    queue.start(B, Slow(), RUN)
    job = queue.start(A, Timed(rows=100), RUN)
    assert until(lambda: job.history and job.history[-1][1] == 16)
    queue.stop(B)
    go_on.set()
    assert job.rate == 2


@pytest.fixture
def now():
    return [0.0]


@pytest.fixture
def queue():
    return Jobs()


@pytest.fixture
def public():
    return lambda **limits: Services(replace(PUBLIC, **limits))


def test_equal_work_is_done_once_and_one_stop_ends_one_owners_job(queue):
    work, twin = Counting(permits=3), Counting(permits=99)
    first = queue.start(A, work, RUN)
    assert until(lambda: work.done == 3)
    second = queue.start(B, twin, RUN)
    queue.stop(A)
    assert (first.is_running, second.is_running) == (False, True)
    work.permits.release(2)
    assert second.ended.wait(30)
    assert (work.done, twin.done) == (5, 0)


def test_jobs_take_turns(queue, monkeypatch):
    monkeypatch.setattr(jobs, "TURN_SECONDS", 0.01)
    stuck = queue.start(A, Counting("stuck"), RUN)
    assert queue.start(B, Counting("quick", permits=5), RUN).ended.wait(30)
    assert stuck.is_running


@pytest.mark.parametrize(
    ("error", "code", "values"),
    [
        (PromptlabError(Message("No {name}.", code="missing", name="IMDB")), "missing", {"name": "IMDB"}),
        (KeyError(), "job-failed", {"fault": "KeyError"}),
    ],
)
def test_a_failed_job_is_reported_and_the_queue_goes_on(queue, error, code, values):
    failed, sound = queue.start(A, Counting(error=error), RUN), queue.start(B, Counting("sound", permits=5), RUN)
    assert sound.ended.wait(30)
    assert (failed.error.code, failed.error.values) == (code, values)
    assert (failed.is_running, sound.error) == (False, None)


def test_a_real_run_goes_on_to_more_rows_without_repeating(queue, engine, prompt, small_imdb, encoded):
    for rows in (20, 50):
        measurement = engine.measure(prompt, engine.dataset(default_task(), "test"), rows)
        assert queue.start(A, measurement, RUN).ended.wait(60)
        assert measurement.done == len(encoded) == rows


def test_whoever_has_waited_longest_for_a_turn_is_next_however_new_their_job(queue, monkeypatch):
    monkeypatch.setattr(jobs, "TURN_SECONDS", 3600)
    assert queue.start(A, Counting("earlier", 1, permits=1), RUN).ended.wait(30)
    queue.start(C, holder := Counting("holder", permits=1), RUN)
    assert until(lambda: holder.done == 1)
    queue.start(A, Counting("later"), RUN)
    queue.start(B, Counting("first"), RUN)
    assert queue.queued_keys(RUN) == ["first", "later", "holder"]


def test_every_scoreboard_gets_its_first_rows_before_any_gets_more(now):
    queue, log = Jobs(lambda: now[0]), []
    started = [
        queue.start(one, Counting(one.visitor, 2 * FIRST_ROWS, permits=99, log=log), priority, delay=1)
        for one, priority in ((C, RUN), (A, SCOREBOARD), (B, SCOREBOARD))
    ]
    now[0] = 1
    queue.watch("a")
    assert all(job.ended.wait(30) for job in started)
    assert log[: 2 * FIRST_ROWS] == ["a"] * FIRST_ROWS + ["b"] * FIRST_ROWS


def test_a_scoreboard_without_a_result_does_not_count_those_that_have_one_as_ahead_of_it(now):
    queue, advanced = Jobs(lambda: now[0]), Counting("advanced", 2 * FIRST_ROWS, permits=FIRST_ROWS)
    old = queue.start(A, advanced, SCOREBOARD)
    assert until(lambda: advanced.done == FIRST_ROWS)
    new = queue.start(B, Counting("new", 2 * FIRST_ROWS), SCOREBOARD)
    queue.start(C, Counting("also new", 2 * FIRST_ROWS), SCOREBOARD)
    assert (queue.others_in_line(new), queue.others_in_line(old)) == (1, 2)
    for owner in (A, B, C):
        queue.stop(owner)


def test_idle_work_waits_for_all_other_work_and_breaks_off_when_anyone_acts(now):
    queue, idle, run = Jobs(lambda: now[0]), Counting("idle", permits=2), Counting("run", permits=4)
    queue.start(A, run, RUN)
    queue.start(B, idle, Priority.IDLE)
    assert until(lambda: len(run.log) > 10)
    assert idle.done == 0
    run.permits.release()
    assert until(lambda: idle.done == 2)
    queue.watch("a", acts=True)
    assert queue.queued_keys(Priority.IDLE) == []
    idle.permits.release(3)
    now[0] += jobs.IDLE_SECONDS
    queue.watch("b")
    assert queue.find(B).ended.wait(30)


def test_a_run_that_nobody_watches_pauses_and_a_closed_pages_scoreboard_job_ends(now):
    queue, left = Jobs(lambda: now[0]), Counting("left", permits=2)
    run = queue.start(A, left, RUN, patience=120)
    assert until(lambda: left.done == 2)
    scoreboard = queue.start(C, Counting("scoreboard"), SCOREBOARD, patience=8)
    now[0] += 121
    assert queue.start(B, Counting("other", permits=5), RUN).ended.wait(30)
    left.permits.release(3)
    time.sleep(0.1)
    assert (left.done, run.is_running, scoreboard.is_running, queue.find(C)) == (2, True, False, None)
    queue.watch("a")
    assert run.ended.wait(30)


def test_stopping_ends_a_step_at_its_next_layer(queue):
    work, layers = Counting(), []

    def endless(_item):
        while True:
            layers.append(time.sleep(0.002))
            SCHEDULER.give_way()

    work.steps = lambda: (None for _ in SCHEDULER.map(endless, [1]))
    job = queue.start(A, work, SCOREBOARD)
    assert until(lambda: layers)
    queue.stop(A)
    assert queue.start(B, Call(lambda: 7), RUN).ended.wait(30)
    assert (job.error, queue.find(B).outcome) == (None, 7)


def test_a_jobs_live_passes_are_charged_to_its_visitor(queue, monkeypatch):
    visitors, serving = [], SCHEDULER.serving
    monkeypatch.setattr(
        SCHEDULER, "serving", lambda visitor, **job: visitors.append(visitor) or serving(visitor, **job)
    )
    assert queue.start(Owner("curious", "explain"), Counting(permits=5), RUN).ended.wait(30)
    assert "curious" in visitors


def test_a_visitor_who_has_left_loses_their_run(public):
    server = public(idle_minutes=0.001)
    left, staying = server.start_run(A, Counting("a")), server.start_run(B, Counting("b"))
    server.record_request("a", acts=False)
    assert left.ended.wait(30)
    assert until(lambda: server.jobs.find(A) is None)
    assert staying.is_running


def test_in_public_a_second_run_stops_the_visitors_first(public):
    server = public()
    first, shared = server.start_run(A, Counting("first")), server.start_run(B, Counting("first"))
    second = server.start_run(Owner("a", "sweep"), Counting("second"))
    assert (first.is_running, shared.is_running, second.is_running) == (False, True, True)
    assert (first.error.code, first.error.values["n"]) == ("stopped-for-newer-run", 1)


def test_a_full_queue_refuses_new_work_but_not_a_share_in_old(public):
    server = public(runs=1)
    server.start_run(A, Counting("first"))
    server.start_run(A, Counting("changed"))
    with refused("too-many-runs", n=1):
        server.start_run(B, Counting("second"))
    server.start_run(B, Counting("changed"))
    assert server.jobs.queued_keys(RUN) == ["changed"]


def test_the_cap_counts_only_texts_that_need_the_encoder(public, engine, lab, prompt, small_imdb):
    server, measurement = public(run_texts=40), engine.measure(prompt, engine.dataset(default_task(), "test"))
    assert server.refusal(Counting(rows=40)) is None
    with refused("run-too-large", texts=60, limit=40):
        server.start_run(A, measurement)
    lab.evaluate(prompt, limit=20)
    assert server.start_run(A, measurement).ended.wait(60)
    assert measurement.done == 60


def test_a_download_shows_that_it_is_under_way_and_its_failure_is_not_retried_at_every_key(monkeypatch):
    release, calls, server = threading.Event(), [], Services(Limits())

    def download(name):
        calls.append(name)
        release.wait()
        raise PromptlabError(Message("The Hub cannot be reached.", code="no-hub"))

    monkeypatch.setattr(ModelCache, "load", staticmethod(download))
    monkeypatch.setattr(services.checkpoint, "on_disk", lambda name: None)
    assert server.loading("roberta-base").startswith("Downloading roberta-base (500 MB)")
    assert server.jobs.start(A, Counting(permits=5), RUN).ended.wait(30)  # the queue goes on meanwhile
    release.set()
    assert until(lambda: not server.jobs.running(Priority.AT_ONCE))
    for _ in range(2):
        with refused("no-hub"):
            server.loading("roberta-base")
    assert calls == ["roberta-base"]


def test_an_idle_server_prepares_the_default_templates_side_first(prompt, long_imdb, prepared, monkeypatch):
    monkeypatch.setattr(services, "IDLE_SECONDS", 0)
    server = Services(Limits())
    server._get_ready(prompt)
    assert until(lambda: len(prepared) == 160)
    assert [tokens.blank.start < tokens.text.start for tokens in prepared] == [True] * 80 + [False] * 80
    new = server.engine.measure(
        prompt.replace(template="So [MASK]: [X]"), server.engine.dataset(default_task(), "tuning")
    )
    assert server.engine.estimate(new).is_prepared


def test_a_host_can_turn_off_preparing_ahead(prompt, long_imdb, monkeypatch):
    monkeypatch.setattr(services, "IDLE_SECONDS", 0)
    monkeypatch.setenv("PROMPTLAB_PREPARE_AHEAD", "0")
    server = Services(Limits.from_environment())
    server._get_ready(prompt)
    assert server.jobs._jobs == {}
