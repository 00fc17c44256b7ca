"""Three presets, each better than the last. Their figures come from a file, so that showing them loads no model."""

import json
from typing import Any

from promptlab.lab import Lab
from promptlab.paths import DATA
from promptlab.prompt_file import preset

STEPS = ("baseline", "calibrated", "roberta")
FILE = DATA / "ladder.json"


def measure_ladder(lab: Lab) -> dict[str, Any]:
    """The file's content, from the test set."""
    figures = {name: lab.evaluate(preset(name).prompt).to_dict() for name in STEPS}
    steps = {name: {"n": one["n"], "accuracy": one["accuracy"]} for name, one in figures.items()}
    return {"format": "promptlab-ladder", "version": 1, "steps": steps}


def recorded_steps() -> dict[str, dict[str, float]]:
    return json.loads(FILE.read_bytes())["steps"]
