"""Visitors who start equal work share it, and each of them gets its result."""

import pytest

import promptlab.ui.page  # noqa: F401  It imports every kind of work that the page starts.
from promptlab.datasets.sources import own_dataset
from promptlab.engine.head import HeadFit
from promptlab.engine.work import Work
from promptlab.serving.jobs import Jobs, Owner, Priority
from promptlab.workbench.baselines import Baselines
from tests import tiny

# For each kind: how to make the work, and what its visitor reads when the job has ended.
KINDS = {
    "Baselines": (
        lambda _engine, prompt, data: Baselines(prompt, data),
        lambda job, _work: sorted(job.outcome.accuracy) == ["embeddings", "majority", "tfidf"],
    ),
    "HeadFit": (HeadFit, lambda job, _work: job.outcome[0].head.row_count == 40),
    "Measurement": (
        lambda engine, prompt, data: engine.measure(prompt, data),
        lambda _job, work: work.result().rows == 40,
    ),
    "Calibration": (
        lambda engine, prompt, data: engine.calibration(prompt.replace(calibration="sample"), data),
        lambda _job, work: len(work.calibrated().priors) == 2,
    ),
}


def test_every_kind_of_work_that_can_be_shared_is_tested():
    kinds = [kind for kind in Work.__subclasses__() if kind.__module__.startswith("promptlab.")]
    assert {kind.__name__ for kind in kinds if kind.key is not Work.key} == set(KINDS)


@pytest.mark.parametrize("first_stops", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_visitor_who_joins_late_gets_the_result(engine, prompt, kind, first_stops):
    make, has_result = KINDS[kind]
    jobs, works = Jobs(), {name: make(engine, prompt, own_dataset(tiny.reviews(40))) for name in ("first", "second")}
    jobs._is_working = True  # no thread takes turns, so that the test decides when the second visitor joins
    jobs._turn_continues = lambda *_: False  # a turn is one step
    started = {"first": jobs.start(Owner("first", "run"), works["first"], Priority.RUN)}
    jobs._take_turn(started["first"], ends=0)
    started["second"] = jobs.start(Owner("second", "run"), works["second"], Priority.RUN)
    assert started["second"].progress == started["first"].progress
    if first_stops:
        jobs.stop(started.pop("first").owner)
    jobs._work()
    for name, job in started.items():
        assert job.error is None
        assert has_result(job, works[name])
