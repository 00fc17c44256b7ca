"""Faults that need real processes. A damaged cache is in test_lab.py, and a failed job in test_jobs.py."""

import json
import os
import socket
import subprocess
import sys

import pytest

from benchmarks.harness import App
from promptlab import Lab, Prompt
from promptlab.datasets.task import default_task
from promptlab.engine.engine import Engine
from promptlab.states import passes
from tests import tiny

from .steps import arrive, rows_shown, wait_for


def test_kill_9_loses_nothing_that_the_page_had_shown(tmp_path, real_model, real_imdb):
    real_model()
    with App(tmp_path) as app:  # leaving it sends SIGKILL
        visitor = arrive(app)
        visitor.act("template", "Killed: [MASK]. [X]")
        visitor.act("start")
        wait_for(visitor, lambda: rows_shown(visitor) >= 6)
    assert app.process.returncode == -9
    prompt = Prompt.preset("baseline").replace(template="Killed: [MASK]. [X]")
    assert Lab(cache=tmp_path).evaluate(prompt, limit=rows_shown(visitor)).encoded == 0


def test_a_run_saves_well_within_five_seconds(engine, prompt, small_imdb, monkeypatch):
    plan, clock, stream = (
        engine.measure(prompt, engine.dataset(default_task(), "test"), 20),
        [0.0],
        type(engine.resolve(prompt)[0].encoder).stream,
    )

    read = []

    def a_second_a_batch(self, texts, **options):
        for states in stream(self, texts, **options):
            clock[0] += 1
            read.append(len(states))
            yield states

    monkeypatch.setattr(type(plan.model.encoder), "stream", a_second_a_batch)
    monkeypatch.setattr(
        passes, "time", type("Clock", (), dict.fromkeys(["monotonic", "perf_counter"], staticmethod(lambda: clock[0])))
    )
    lost = [sum(read) - Engine().measure(prompt, plan.data).done for _ in plan.steps()]
    assert (sum(read), lost) == (20, [0] * len(read))
    assert len(read) > 1


def test_on_a_full_disk_the_run_ends_and_the_page_says_that_nothing_is_kept(tmp_path, tiny_model, small_imdb):
    resource = pytest.importorskip("resource")
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))}
    with App(tmp_path / "cache", full, PYTHONDONTWRITEBYTECODE="1") as app:
        visitor = arrive(app, tiny_model())
        visitor.act("start")
        wait_for(visitor, lambda: rows_shown(visitor) == 60)
    assert "Results are not being saved" in visitor["run-status"]


def test_two_processes_fill_one_cache_at_once(tmp_path, prompt):
    tiny.reviews(1500).to_csv(tmp_path / "reviews.csv")
    prompts = [prompt, prompt.replace(template="[X] It was [MASK].")]
    for number, one in enumerate(prompts):
        one.save(tmp_path / f"{number}.json")
    command = [sys.executable, "-m", "promptlab", "evaluate", "--json", "--data", tmp_path / "reviews.csv", "--prompt"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    running = [subprocess.Popen([*command, tmp_path / f"{number}.json"], **pipes) for number in range(2)]
    for process, one in zip(running, prompts, strict=True):
        answer, remarks = process.communicate()
        again = Lab().evaluate(one, tmp_path / "reviews.csv")
        assert "Results are not being saved" not in remarks
        assert (again.encoded, again.accuracy) == (0, json.loads(answer)["accuracy"])


def test_without_the_hub_a_model_on_disk_asks_nothing_and_another_is_explained(real_model):
    real_model()
    script = """
import socket
from promptlab.cli import main
asked, connect = [], socket.socket.connect
socket.socket.connect = lambda self, address: asked.append(address) or connect(self, address)
assert (main(["score", "Fine."]), asked) == (0, [])
assert main(["score", "Fine.", "--model", "someone/not-on-disk"]) == 2
"""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        settings = {"HF_ENDPOINT": address, "HF_HUB_OFFLINE": "0", "NO_PROXY": "127.0.0.1"}
        ended = subprocess.run(
            [sys.executable, "-c", script], env=os.environ | settings, capture_output=True, text=True
        )
    assert ended.returncode == 0, ended.stderr
    assert "The Hub cannot be reached. Check the network, or set HF_ENDPOINT" in ended.stderr


def test_the_app_is_built_without_importing_torch():
    code = "import sys, promptlab.ui as ui; ui.build(); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
