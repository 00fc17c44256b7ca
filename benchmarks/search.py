"""The search against the exact pass, and what its best prompt scores on test rows, which it never saw."""

import sys
import tempfile
import time
from pathlib import Path

from promptlab import Prompt
from promptlab.datasets.task import find_task
from promptlab.engine.engine import Engine
from promptlab.workbench.search.builder import Builder

STARTS = {
    "imdb": Prompt.preset("calibrated"),
    "sst2": Prompt.preset("sst2").replace(template="[X] [MASK]."),
    "ag-news": Prompt.preset("ag-news").replace(template="[X] [MASK]."),
}
TEST_ROWS, PEER_ROWS = 1_000, 2_000


def measure(task: str, cache: Path) -> None:
    """Search for a template with the start's model and words, with nothing prepared or cached."""
    engine, start = Engine(cache), STARTS[task]
    tuning, test = (engine.dataset(find_task(task), split) for split in ("tuning", "test"))
    started = time.perf_counter()
    builder = Builder(engine, tuning, start=start, model=start.model, keep_words=True, minutes=120)
    builder.finish()
    seconds, built = time.perf_counter() - started, builder.outcome
    assert built.prompt
    print(f"{task}: {built.summary} {built.verdict}")
    for candidate in built.candidates:
        print(f"  {candidate.accuracy:.1%}  {candidate.prompt.template}{'  (estimate)' if candidate.estimated else ''}")
    result = engine.complete(engine.measure(built.prompt, test, TEST_ROWS, fresh=True))
    peer = PEER_ROWS * result.encode_seconds / result.encoded
    print(f"  {result.accuracy:.1%} on {result.n:,} test rows")
    print(f"  {seconds:.0f} s, {seconds / peer:.2f}x the exact pass on {PEER_ROWS:,} texts", flush=True)


if __name__ == "__main__":  # tasks as arguments
    for name in sys.argv[1:] or STARTS:
        with tempfile.TemporaryDirectory() as folder:
            measure(name, Path(folder))
