"""Soft prompts from the `calibrated` preset on SST-2, with 32 labelled rows of each class.

`python -m benchmarks.soft tuning` measures on other rows of the tuning set instead, for choosing a setting.
"""

import statistics
import sys

import numpy as np

from promptlab import Prompt
from promptlab.datasets.public import load_split
from promptlab.datasets.task import find_task
from promptlab.engine.engine import Engine
from promptlab.engine.training import Training
from promptlab.engine.training_rows import TrainingRows

SHOTS, SEEDS = 32, (0, 1, 2)
TUNING_ROWS = 400

engine, task = Engine(), find_task("sst2")
written, tuning = Prompt.preset("calibrated").replace(task=task.id), load_split(task, "tuning")
scored = tuning.take(np.arange(TUNING_ROWS)) if sys.argv[1:] == ["tuning"] else load_split(task, "test")


def accuracy(prompt: Prompt) -> float:
    found = engine.complete(engine.measure(prompt, scored)).accuracy
    assert found is not None
    return found


before, after = accuracy(written), []
print(f"The written prompt on {len(scored)} rows: {before:.1%}")
print(f"With sample calibration, as a soft prompt has: {accuracy(written.replace(calibration='sample')):.1%}")
for seed in SEEDS:
    work = Training(engine, written, TrainingRows.of(written, tuning, SHOTS, seed), None, seed, soft=True)
    work.finish()
    assert work.outcome
    after.append(accuracy(work.outcome.prompt))
    print(f"Soft prompt, seed {seed}: {after[-1]:.1%}, trained in {work.outcome.seconds:.0f} s", flush=True)
print(f"Mean: {statistics.mean(after):.1%}, a gain of {100 * (statistics.mean(after) - before):.1f} points")
