"""`promptlab build` from an empty cache, and what its prompt then scores on test rows.

python -m benchmarks.builder [names] [labels] [imdb]. The first two need four sets of Banking77's intents in
PROMPTLAB_DATA/banking77: a-labelled.csv, a-test.csv, and likewise b, c and d.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from promptlab import Lab, Prompt
from promptlab.datasets.sources import own_dataset

_FOLDER = Path(os.environ.get("PROMPTLAB_DATA", "."), "banking77")


def build(title: str, *options: object) -> Prompt:
    """In a process of its own, so that the time includes the imports and the memory is its own."""
    with tempfile.TemporaryDirectory() as cache:
        out, started = Path(cache, "prompt.json"), time.perf_counter()
        command = [sys.executable, "-m", "promptlab", "build", *map(str, options), "--out", str(out)]
        process = subprocess.Popen(command, env=os.environ | {"PROMPTLAB_CACHE": cache})
        usage = os.wait4(process.pid, 0)[2]
        seconds, processor = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
        print(f"{title}: {seconds:.0f} s, {processor:.0f} s of processor time, {usage.ru_maxrss / 1e6:.2f} GB")
        return Prompt.load(out)


def intents(*, from_names: bool) -> None:
    """From names, it sees the test file's texts without their labels. Otherwise it sees only the labelled file."""
    accuracies = []
    for name in "abcd":
        test = _FOLDER / f"{name}-test.csv"
        if from_names:
            names = ",".join(own_dataset(test).labels)
            prompt = build(name, "--data", test, "--label-column", "none", "--labels", names)
        else:
            prompt = build(name, "--data", _FOLDER / f"{name}-labelled.csv")
        accuracies.append(Lab().evaluate(prompt, test).accuracy or 0)
        print(f"{name}: {accuracies[-1]:.1%} on the test rows", flush=True)
    print(f"{'names alone' if from_names else 'ten labels a class'}: {sum(accuracies) / len(accuracies):.1%}")


def imdb() -> None:
    prompt = build("imdb", "--preset", "calibrated", "--model", "bert-base-uncased")
    print(f"imdb: {Lab().evaluate(prompt, limit=1_000).accuracy:.1%} on the first 1,000 test reviews")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("names", "labels", "imdb"):
        if part == "imdb":
            imdb()
        else:
            intents(from_names=part == "names")
