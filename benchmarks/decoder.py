"""promptlab's decoder path against batched transformers forward passes, on SST-2's test sentences.

python -m benchmarks.decoder [ROWS [MODEL]]. The two take turns, so drift hits both alike. The baseline is given
its best: float32 on all cores, batches sorted by length, and logits only where they are needed.
"""

import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from promptlab.datasets.public import load_split, texts_of
from promptlab.datasets.task import find_task
from promptlab.host.machine import usable_cores
from promptlab.model import checkpoint
from promptlab.model.batching import slices
from promptlab.model.loading import read_network
from promptlab.model.model_cache import load_model
from promptlab.model.words import resolve_words
from promptlab.prompt import Prompt
from promptlab.scoring import MaskStates

ROUNDS, BATCH = 2, 16
DEMONSTRATIONS = Prompt.preset("smollm").demonstrations
NAMES = [
    "acting and casting",
    "plot and screenplay",
    "music or sound design",
    "camera work and lighting",
    "jokes and comic timing",
    "length of the film",
    "special effects budget",
    "director's earlier work",
]


def ours(prompt: Prompt, texts: Sequence[str]) -> Any:
    model = load_model(prompt.model)
    (plan,) = model.input_plans(prompt, resolve_words(model.tokenizer, model.name, prompt))
    states = MaskStates.join(list(model.encoder.stream(map(plan.fill, texts))))
    return plan.log_probabilities(plan.reduced(states))


def baseline(model: str) -> Callable[[Prompt, Sequence[str]], Any]:
    network, tokenizer = read_network(model, checkpoint.locate(model))

    @torch.inference_mode()
    def last_places(sequences: list[list[int]], count: int) -> Any:
        """Return the next token's log-probabilities at each left-padded sequence's last `count` places."""
        width = max(map(len, sequences))
        ids = torch.tensor([[0] * (width - len(own)) + own for own in sequences])
        real = torch.tensor([[0] * (width - len(own)) + [1] * len(own) for own in sequences])
        positions = (real.cumsum(dim=1) - 1).clamp(min=0)
        return network(ids, attention_mask=real, position_ids=positions, logits_to_keep=count).logits.log_softmax(-1)

    def score(prompt: Prompt, texts: Sequence[str]) -> Any:
        """Score all one-token words in one pass, and each longer word in a pass of its own."""
        template = str(prompt.template)
        shown = [template.replace("[X]", str(text)).replace("[MASK]", word) for text, word in prompt.shown]
        opening = "".join(f"{one}\n\n" for one in shown)
        read = tokenizer([opening + template.removesuffix(" [MASK]").replace("[X]", text) for text in texts]).input_ids
        words = [tokenizer(f" {word}").input_ids for word, _ in prompt.words.pairs]
        found = np.zeros((len(texts), len(words)))
        for rows in slices(sorted(range(len(texts)), key=lambda row: len(read[row])), BATCH):
            for stem in {tuple(ids[:-1]) for ids in words}:
                log_p = last_places([[*read[row], *stem] for row in rows], len(stem) + 1)
                for place, ids in enumerate(words):
                    if tuple(ids[:-1]) == stem:
                        found[rows, place] = log_p[:, range(len(ids)), ids].sum(dim=1).numpy()
        return found

    return score


def main(rows: str = "200", model: str = "SmolLM2-135M-Instruct") -> None:
    texts = [str(text) for text in texts_of(load_split(find_task("sst2"), "test"))[: int(rows)]]
    sentiment = Prompt("Review: [X]\nSentiment: [MASK]", {"negative": "negative", "positive": "positive"}, model=model)
    cases = {
        "eight demonstrations": sentiment.replace(demonstrations=DEMONSTRATIONS),
        "eight long names": Prompt("Review: [X]\nTopic: [MASK]", {name: name for name in NAMES}, model=model),
    }
    ways = {"transformers": baseline(model), "promptlab": ours}
    for way in ways.values():
        way(sentiment, texts[:2])
    print(f"{model}, {len(texts)} sentences")
    for case, prompt in cases.items():
        seconds = {name: np.zeros(2) for name in ways}  # by the clock, and of processor time
        answers = {name: np.zeros((len(texts), len(prompt.words.pairs))) for name in ways}
        for turn in range(ROUNDS):
            for name, way in ways.items():
                torch.set_num_threads(usable_cores())
                started = np.array([time.perf_counter(), time.process_time()])
                answers[name][turn::ROUNDS] = way(prompt, texts[turn::ROUNDS])
                seconds[name] += np.array([time.perf_counter(), time.process_time()]) - started
        ratio = seconds["transformers"] / seconds["promptlab"]
        error = np.abs(answers["promptlab"] - answers["transformers"]).max()
        print(
            f"{case:<22}transformers {seconds['transformers'][0]:6.1f} s   promptlab {seconds['promptlab'][0]:5.1f} s"
            f"   {ratio[0]:.1f}x ({ratio[1]:.1f}x in processor time)   largest error {error:.6f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
