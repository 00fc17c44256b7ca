"""Three presets, each better than the last. Their figures come from a file, so that showing them loads no model."""

import json
from functools import cache
from typing import Any

from promptlab.datasets.task import default_task
from promptlab.engine.engine import Engine
from promptlab.host.paths import DATA
from promptlab.prompt.presets import preset

STEPS = ("baseline", "calibrated", "roberta")
FILE = DATA / "ladder.json"


def measure_ladder(engine: Engine) -> dict[str, Any]:
    """The file's content, from the test set."""
    data = engine.dataset(default_task(), "test")
    figures = {name: engine.complete(engine.plan(preset(name).prompt, data), None).to_dict() for name in STEPS}
    steps = {name: {"n": one["n"], "accuracy": one["accuracy"]} for name, one in figures.items()}
    return {"format": "promptlab-ladder", "version": 1, "steps": steps}


@cache
def recorded_steps() -> dict[str, dict[str, float]]:
    return json.loads(FILE.read_bytes())["steps"]
