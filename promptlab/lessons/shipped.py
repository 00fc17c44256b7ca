"""The lessons' texts, and their figures over many rows. Those come from files, so that a lesson opens at once."""

import json
from functools import cache
from typing import Any

from promptlab.host.paths import DATA


@cache
def shipped(name: str) -> dict[str, Any]:
    """data/README.md names the command that builds each file."""
    return json.loads((DATA / f"{name}.json").read_bytes())


LESSONS = shipped("lessons")
