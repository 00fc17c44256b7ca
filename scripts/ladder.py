"""python -m scripts.ladder: the accuracies of the opening page's steps, from the shipped packs."""

import json
import tempfile
from pathlib import Path

from promptlab.engine.engine import Engine
from promptlab.lessons.ladder import FILE, measure_ladder

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty_cache:
        FILE.write_text(json.dumps(measure_ladder(Engine(Path(empty_cache))), indent=2) + "\n", encoding="utf-8")
