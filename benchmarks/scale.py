"""Time and peak memory of a whole evaluation, cache writes included, and the same at ten times the reviews."""

import tempfile

from benchmarks.memory import PeakMemory
from promptlab import Lab
from promptlab.prompt.presets import preset


def main() -> None:
    memory = PeakMemory()
    with tempfile.TemporaryDirectory() as cache:
        first = None
        for reviews in (64, 640):
            seconds = Lab(cache=cache).evaluate(preset("baseline").prompt, limit=reviews, fresh=True).encode_seconds
            first = first or (seconds, memory.gigabytes)
            time = f"{seconds:6.1f} s ({seconds / first[0]:.1f}x), {reviews / seconds:.2f} reviews/s"
            print(f"{reviews:>4} reviews: {time}, peak {memory.gigabytes:.2f} GB ({memory.gigabytes / first[1]:.2f}x)")


if __name__ == "__main__":
    main()
