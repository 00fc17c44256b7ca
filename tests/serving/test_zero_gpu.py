"""The GPU's share of a run, with the CPU standing in for it in a forked process, as `spaces` would make one."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from promptlab import Lab
from promptlab.datasets.task import default_task
from promptlab.model import encoder
from promptlab.model.loading import encode_elsewhere
from promptlab.model.scheduler import SCHEDULER
from promptlab.serving import zero_gpu


def forked(model, texts):
    context = multiprocessing.get_context("fork")
    answers = context.Queue()

    def work():
        answers.put(ThreadPoolExecutor(1).submit(encode_elsewhere, model, texts, "cpu", 60).result())

    worker = context.Process(target=work, daemon=True)
    SCHEDULER.now(worker.start)  # while a person is waiting in the parent
    return answers.get(timeout=120)


@pytest.fixture
def plan(engine, prompt, small_imdb):
    return engine.plan(prompt, engine.dataset(default_task(), "tuning"))


def helper(plan, encode):
    mine = {"run": SimpleNamespace(work=plan, limit=240)}
    return zero_gpu.GpuHelper(SimpleNamespace(of=lambda visitor: mine if visitor == "a" else {}), encode)


def test_a_request_does_one_slice_and_the_cpu_does_only_the_rest(plan, prompt, encoded, monkeypatch):
    monkeypatch.setattr(zero_gpu, "SLICE", 200)
    gpu, on_cpu = helper(plan, forked), plan.passes[1].run(240)
    gpu.advance("someone with no run")
    assert plan.done == 0
    gpu.advance("a")
    assert plan.done == 200
    list(on_cpu)
    assert len(encoded) == 40
    exact = Lab().evaluate(prompt, "imdb-tuning", fresh=True)
    assert np.allclose(plan.evaluate().word_scores, exact.word_scores, atol=1e-3)


def test_a_pass_under_way_skips_rows_that_arrive_from_elsewhere(plan, encoded, monkeypatch):
    monkeypatch.setattr("promptlab.states.passes._SAVE_SECONDS", 0)
    monkeypatch.setattr(SCHEDULER, "cores", 1)
    on_cpu = plan.passes[1].run(240)
    next(on_cpu)
    helper(plan, lambda model, texts: encode_elsewhere(model, texts, "cpu", 60)).advance("a")
    list(on_cpu)
    assert (plan.done, len(encoded)) == (240, 4)


def test_no_batch_starts_after_the_time_is_up(plan, monkeypatch):
    monkeypatch.setattr(encoder, "_GPU_SLICE", 50)
    helper(plan, lambda model, texts: encode_elsewhere(model, texts, "cpu", 0)).advance("a")
    assert plan.done == 50


@pytest.mark.parametrize("error", [ValueError("ZeroGPU quota exceeded"), RuntimeError("ZeroGPU API /schedule error")])
def test_after_a_refusal_the_gpu_is_not_asked_again(plan, error):
    calls = []

    def refuse(_model, _texts):
        calls.append(1)
        raise error

    gpu = helper(plan, refuse)
    gpu.advance("a")
    gpu.advance("a")
    assert (len(calls), plan.done) == (1, 0)
