"""Ranking the vocabulary and building a verbalizer on the tuning set, then one look at the test set."""

import tempfile
import time

from benchmarks.memory import PeakMemory
from promptlab import Lab, Prompt
from promptlab.workbench.suggest import Suggester


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        lab, prompt = Lab(cache=cache), Prompt.preset("calibrated")
        plan = lab.plan(prompt, lab.imdb("tuning"))
        started = time.perf_counter()
        plan.model.encoder.head.logits(plan.passes[1].states(len(plan.data))[0].h[:, 0])
        peer, memory = time.perf_counter() - started, PeakMemory()
        time.sleep(0.2)
        before, started, built = memory.gigabytes, time.perf_counter(), {}
        built["built with labels"] = Suggester(plan).build()
        seconds = time.perf_counter() - started
        print(f"rank and build: {seconds:.2f} s, {seconds / peer:.1f}x one product with the whole vocabulary")
        print(f"more memory: {memory.gigabytes - before:.2f} GB")
        built["built without labels"] = Suggester(plan, use_labels=False).build()
        for name, one in {"calibrated": prompt, **built}.items():
            result = lab.evaluate(one).to_dict()
            print(f"{name}: {result['accuracy']:.4f} on {result['n']:,} test reviews")


if __name__ == "__main__":
    main()
