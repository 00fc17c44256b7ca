"""All 25,000 reviews from the pack: after a word edit, and from a cold process."""

import json
import os
import subprocess
import sys
import tempfile
import time
from statistics import median

from promptlab import Lab
from promptlab.prompt.presets import preset

NEW_WORDS = "superb brilliant lovely moving clever charming gripping beautiful splendid delightful touching witty"


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        lab, prompt, edits = Lab(cache=cache), preset("baseline").prompt, []
        lab.evaluate(prompt)
        for word in NEW_WORDS.split():
            started = time.perf_counter()
            rows = lab.evaluate(prompt.replace(words=[(word, "positive"), *prompt.words.pairs[1:]])).to_dict()["n"]
            edits.append(time.perf_counter() - started)
        again = rows * lab.evaluate(prompt, limit=16, fresh=True).encode_seconds / 16
        print(f"a new word, {rows:,} reviews: median {median(edits) * 1e3:.0f} ms, worst {max(edits) * 1e3:.0f} ms")
        print(f"encoding them again would take {again / median(edits):,.0f} times as long, going by 16 reviews")

    with tempfile.TemporaryDirectory() as cache:
        started = time.perf_counter()
        command = [sys.executable, "-m", "promptlab", "evaluate", "--json"]
        answer = subprocess.run(command, env=os.environ | {"PROMPTLAB_CACHE": cache}, capture_output=True, check=True)
        cold = time.perf_counter() - started
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", "from transformers import BertForMaskedLM"], check=True)
    imports = time.perf_counter() - started
    print(
        f"promptlab evaluate, cold: {cold:.1f} s, {cold / imports:.1f}x importing transformers' BERT ({imports:.1f} s)"
    )
    print(json.loads(answer.stdout))


if __name__ == "__main__":
    main()
