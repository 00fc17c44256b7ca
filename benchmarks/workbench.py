"""Ranking the vocabulary and building a verbalizer on the tuning set, then one look at the test set."""

import tempfile
import time
from pathlib import Path

from benchmarks.memory import PeakMemory
from promptlab import Prompt
from promptlab.datasets.task import default_task
from promptlab.engine.engine import Engine
from promptlab.workbench.suggest import Suggester


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        engine, prompt = Engine(Path(cache)), Prompt.preset("calibrated")
        measurement = engine.measure(prompt, engine.dataset(default_task(), "tuning"))
        started = time.perf_counter()
        measurement.model.head.logits(measurement.passes[1].states(len(measurement.data))[0].h[:, 0])
        peer, memory = time.perf_counter() - started, PeakMemory()
        time.sleep(0.2)
        before, started, built = memory.gigabytes, time.perf_counter(), {}
        built["built with labels"] = Suggester(measurement).build()
        seconds = time.perf_counter() - started
        print(f"rank and build: {seconds:.2f} s, {seconds / peer:.1f}x one product with the whole vocabulary")
        print(f"more memory: {memory.gigabytes - before:.2f} GB")
        built["built without labels"] = Suggester(measurement, use_labels=False).build()
        for name, one in {"calibrated": prompt, **built}.items():
            result = engine.complete(engine.measure(one, engine.dataset(default_task(), "test"))).to_dict()
            print(f"{name}: {result['accuracy']:.4f} on {result['n']:,} test reviews")


if __name__ == "__main__":
    main()
