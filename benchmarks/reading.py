"""From a CSV file to a data set, at 25,000 rows and at ten times that, beside pandas.read_csv alone."""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

from benchmarks.memory import PeakMemory
from promptlab.datasets.public import load_split, texts_of
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.task import default_task


def measure(path: Path) -> tuple[float, float, float]:
    memory = PeakMemory()
    time.sleep(0.2)
    before, started = memory.gigabytes, time.perf_counter()
    own_dataset(path)
    ours, used = time.perf_counter() - started, memory.gigabytes - before
    pd.read_csv(path)
    return ours, used, time.perf_counter() - started - ours


def main() -> None:
    openings, first = [text[:300] for text in texts_of(load_split(default_task(), "test"))], None
    with tempfile.TemporaryDirectory() as folder:
        for rows in (25_000, 250_000):
            path = Path(folder) / "reviews.csv"
            texts = [f"{openings[row % len(openings)]} {row}" for row in range(rows)]
            pd.DataFrame({"text": texts, "label": [row % 2 for row in range(rows)]}).to_csv(path, index=False)
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                seconds, used, peer = fresh.submit(measure, path).result()
            first = first or (seconds, used)
            cost = f"{seconds:.2f} s ({seconds / first[0]:.1f}x), {used:.2f} GB ({used / first[1]:.1f}x)"
            print(f"{rows:>7,} rows, {path.stat().st_size / 1e6:.0f} MB: {cost}; {seconds / peer:.1f}x pandas.read_csv")


if __name__ == "__main__":
    main()
