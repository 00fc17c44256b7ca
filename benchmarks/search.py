"""The template search against the exact pass, and what its best template scores on test rows, which it never saw."""

import sys
import tempfile
import time
from pathlib import Path

from promptlab import Prompt
from promptlab.datasets.task import find_task
from promptlab.engine.engine import Engine
from promptlab.workbench.race import Race

STARTS = {
    "imdb": Prompt.preset("calibrated"),
    "sst2": Prompt.preset("sst2").replace(template="[X] [MASK]."),
    "ag-news": Prompt.preset("ag-news").replace(template="[X] [MASK]."),
}
TEST_ROWS, PEER_ROWS = 1_000, 2_000


def search(engine: Engine, task: str, *, task_list: bool) -> tuple[Prompt, float]:
    """Returns the best prompt, and the seconds that the search took."""
    tuning, started = engine.dataset(find_task(task), "tuning"), time.perf_counter()
    race = Race.search(engine, STARTS[task], tuning, task_list=task_list)
    race.finish()
    seconds, ranking = time.perf_counter() - started, race.standings.ranking()
    written = sum(entry.origin == "model" for entry in ranking)
    print(f"{task}, {'with' if task_list else 'without'} the task's list: {len(ranking)} templates, {written} written")
    for entry in ranking:
        if entry.final and entry.raced:
            figures = f"race {entry.raced.accuracy:.1%}, unused {entry.final.accuracy:.1%}"
            print(f"  {figures}  {entry.template}  ({entry.origin})")
    return ranking[0].prompt, seconds


def measure(task: str, cache: Path) -> None:
    """The first search starts with nothing prepared or cached, and is the one that is timed."""
    engine = Engine(cache)
    test = engine.dataset(find_task(task), "test")
    for task_list in (False, True):
        best, seconds = search(engine, task, task_list=task_list)
        result = engine.complete(engine.measure(best, test, TEST_ROWS, packs=task_list))
        print(f"  {result.accuracy:.1%} on {result.n:,} test rows", flush=True)
        if not task_list:
            peer = PEER_ROWS * result.encode_seconds / result.encoded
            print(f"  {seconds:.0f} s, {seconds / peer:.2f}x the exact pass on {PEER_ROWS:,} texts", flush=True)


if __name__ == "__main__":  # tasks as arguments
    for name in sys.argv[1:] or STARTS:
        with tempfile.TemporaryDirectory() as folder:
            measure(name, Path(folder))
