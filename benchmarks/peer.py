"""The encoder and the estimate beside those of the revision in PEER. The two take turns, through the command line."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.estimate import TEMPLATES
from benchmarks.harness import checkouts

COMMANDS = {
    "the encoder": ["evaluate", "--fresh", "--limit", "48"],
    "the estimate": ["sweep", *TEMPLATES[:8:2], "--preset", "calibrated", "--estimate", "--limit", "60"],
}


def texts_a_second(checkout: Path, cache: Path, command: list[str]) -> float:
    settings = os.environ | {"PROMPTLAB_CACHE": str(cache), "PYTHONPATH": str(checkout)}
    arguments = [sys.executable, "-m", "promptlab", *command, "--json"]
    answer: Any = json.loads(
        subprocess.run(arguments, cwd=checkout, env=settings, capture_output=True, check=True).stdout
    )
    results = answer if isinstance(answer, list) else [answer]
    return sum(one["encoded"] for one in results) / sum(one["encode_seconds"] for one in results)


def main() -> None:
    with checkouts() as versions, tempfile.TemporaryDirectory() as caches:
        for title, command in COMMANDS.items():
            rates: dict[str, list[float]] = {name: [] for name in versions}
            for _ in range(2):
                for name, checkout in versions.items():
                    rates[name].append(texts_a_second(checkout, Path(caches, name), command))
            ours = median(next(iter(rates.values())))
            for name, own in rates.items():
                print(f"{title}, {name}: {median(own):.1f} texts a second; this checkout is {ours / median(own):.2f}x")


if __name__ == "__main__":
    main()
