"""The numbers between a text and its label."""

from dataclasses import dataclass

from promptlab.engine.engine import Engine
from promptlab.engine.results import Score
from promptlab.prompt import Prompt
from promptlab.prompt.text import Text


@dataclass(frozen=True)
class Trace:
    score: Score
    tokens: list[str]  # of the pass that scored the top word
    blank: range  # its masks: one for each of that word's tokens
    width: int  # of the vector at the blank
    vocabulary: int
    logits: list[list[float]]  # by word, then by mask
    normalisers: list[list[float]]  # Z at the same masks, in the pass that scored the word
    priors: list[float] | None


def trace(engine: Engine, prompt: Prompt, text: Text) -> Trace:
    score = engine.score(prompt, text)
    model, words = engine.resolve(prompt)
    top = max(score.words, key=lambda word: word.probability)
    tokens, head = engine.read(model, prompt, text, len(top.pieces)).tokens, model.encoder.head
    passes = [engine.read(model, prompt, text, len(word.ids)).states for word in words]
    logits = [
        [float(head.weight[id_] @ states.h[0, mask] + head.bias[id_]) for mask, id_ in enumerate(word.ids)]
        for word, states in zip(words, passes, strict=True)
    ]
    prior = engine.calibration(prompt, like=text).prior()
    return Trace(
        score=score,
        tokens=[model.tokenizer.piece(id_).strip() or "␣" for id_ in tokens.ids],
        blank=tokens.blank,
        width=head.weight.shape[1],
        vocabulary=len(head.bias),
        logits=logits,
        normalisers=[states.z[0].tolist() for states in passes],
        priors=prior.tolist() if prior.any() else None,
    )
