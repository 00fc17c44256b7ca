"""python -m scripts.few_labels: the results in lesson 6, where three methods learn from the same rows.

Each run's result is kept in the cache folder, so the script can resume.
"""

import base64
import json
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from promptlab.datasets.dataset import NO_LABEL
from promptlab.datasets.public import load_split
from promptlab.datasets.task import find_task
from promptlab.engine.engine import Engine
from promptlab.engine.head import HeadFit
from promptlab.engine.training import Training
from promptlab.engine.training_rows import TrainingRows
from promptlab.host.machine import processor_name
from promptlab.host.paths import DATA, cache_folder
from promptlab.model import checkpoint
from promptlab.model.learner import unfreeze
from promptlab.model.loading import read_network
from promptlab.prompt import Prompt

SHOTS = (4, 16, 64)
SEEDS = (0, 1)
METHODS = ("head", "soft", "fine-tuning")
TASK = find_task("sst2")
WRITTEN = Prompt.preset("calibrated").replace(task=TASK.id)


def learn(method: str, shots: int, seed: int, folder: Path) -> Prompt:
    """Return the prompt after it has learned from `shots` rows of each label. No hidden state is cached before."""
    engine, tuning = Engine(folder), load_split(TASK, "tuning")
    rows = TrainingRows.of(WRITTEN, tuning, shots, seed)
    if method == "head":
        is_drawn = np.isin(tuning.rows, rows.labelled.rows)
        data = replace(tuning, y_true=np.where(is_drawn, tuning.y_true, NO_LABEL))
        fit = HeadFit(engine, WRITTEN, data, with_entailment=False)
        fit.finish()
        return fit.fit()
    training = Training(engine, WRITTEN, rows, folder / "trained", seed, soft=method == "soft")
    training.finish()
    assert training.outcome
    return training.outcome.prompt


def numbers_trained(prompt: Prompt) -> int:
    if prompt.head:
        return len(base64.b64decode(prompt.head.weights)) // 4
    if prompt.soft:
        return prompt.soft.vectors.size
    network = read_network(WRITTEN.model, checkpoint.locate(WRITTEN.model))[0]
    return sum(weights.numel() for weights in unfreeze(network))


def accuracy(prompt: Prompt) -> float | None:
    engine = Engine()
    return engine.complete(engine.measure(prompt, load_split(TASK, "test"))).accuracy


def run(method: str, shots: int, seed: int) -> dict[str, Any]:
    """Learn and test once. The time is processor time, which other programs hardly change."""
    kept = cache_folder() / f"few-labels-{TASK.id}-{method}-{shots}-{seed}.json"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as folder:
            began = time.process_time()
            prompt = learn(method, shots, seed, Path(folder))
            result = {"seconds": time.process_time() - began, "numbers": numbers_trained(prompt)}
            kept.write_text(json.dumps(result | {"accuracy": accuracy(prompt)}))
    print(method, shots, seed, kept.read_text(), flush=True)
    return json.loads(kept.read_text())


def main() -> None:
    written, methods = accuracy(WRITTEN), {}
    for method in METHODS:
        runs = [[run(method, shots, seed) for seed in SEEDS] for shots in SHOTS]
        methods[method] = {
            "numbers": runs[0][0]["numbers"],
            "accuracies": [[round(one["accuracy"], 4) for one in same_size] for same_size in runs],
            "seconds": [round(mean(one["seconds"] for one in same_size)) for same_size in runs],
        }
    about = {"version": 2, "task": TASK.id, "model": WRITTEN.model, "template": str(WRITTEN.template)}
    setting = {"processor": processor_name(), "test_rows": len(load_split(TASK, "test")), "shots": SHOTS}
    document = about | setting | {"written": written, "methods": methods}
    (DATA / "few-labels.json").write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
