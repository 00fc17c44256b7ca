"""Five presets, each better than the last. Their figures come from a file, so that showing them loads no model."""

import json
from functools import cache
from typing import Any

from promptlab.datasets.task import default_task
from promptlab.engine.engine import Engine
from promptlab.host.paths import DATA
from promptlab.prompt.presets import preset

STEPS = ("baseline", "calibrated", "roberta", "roberta-large", "built-words")
FILE = DATA / "ladder.json"


def measure_ladder(engine: Engine) -> dict[str, Any]:
    """The file's content, from the test rows that have states. With an empty cache, those are the packs' rows."""
    data = engine.dataset(default_task(), "test")
    steps = {}
    for name in STEPS:
        result = engine.measure(preset(name).prompt, data).result()
        assert result
        steps[name] = {"n": result.n, "accuracy": result.accuracy}
    return {"format": "promptlab-ladder", "version": 1, "steps": steps}


@cache
def recorded_steps() -> dict[str, dict[str, float]]:
    return json.loads(FILE.read_bytes())["steps"]
