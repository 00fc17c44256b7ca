"""The lessons' texts and precomputed results. They are loaded from files, so that a lesson opens at once."""

import json
from functools import cache
from typing import Any

from promptlab.host.paths import DATA
from promptlab.messages import from_data

STEPS = ("baseline", "calibrated", "roberta", "roberta-large", "built-words")  # presets, each better than the last


@cache
def shipped(name: str) -> dict[str, Any]:
    """Load data/NAME.json. data/README.md names the command that builds each file."""
    return json.loads((DATA / f"{name}.json").read_bytes())


def recorded_steps() -> dict[str, dict[str, float]]:
    """Return the precomputed test accuracy and row count of each preset in the guided prompt improvements."""
    return shipped("ladder")["steps"]


LESSONS = shipped("lessons")
for _entry in LESSONS["glossary"].values():
    _entry.update(name=from_data(_entry["name"]), meaning=from_data(_entry["meaning"]))
