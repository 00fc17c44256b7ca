"""The numbers between a text and its label."""

from dataclasses import dataclass

from promptlab.engine.engine import Engine
from promptlab.engine.results import Score
from promptlab.prompt import Prompt
from promptlab.prompt.text import Text


@dataclass(frozen=True)
class Trace:
    score: Score
    tokens: list[str]  # with one mask
    blank: int
    width: int  # of the vector at the blank
    vocabulary: int
    normaliser: float  # Z, with one mask
    logits: list[float]  # by word; a word of several tokens has the sum of theirs
    priors: list[float] | None


def trace(engine: Engine, prompt: Prompt, text: Text) -> Trace:
    score = engine.score(prompt, text)
    model, words = engine.resolve(prompt)
    tokens, states = engine.read(model, prompt, text, 1)
    normalisers = [float(engine.read(model, prompt, text, len(word.ids))[1].z.sum()) for word in words]
    return Trace(
        score=score,
        tokens=[model.tokenizer.piece(id_).strip() or "␣" for id_ in tokens.ids],
        blank=tokens.blank.start,
        width=states.h.shape[-1],
        vocabulary=len(model.encoder.head.bias),
        normaliser=float(states.z[0, 0]),
        logits=[word.log_probability + z for word, z in zip(score.words, normalisers, strict=True)],
        priors=None
        if prompt.calibration == "none"
        else engine.calibration(prompt, like=text).scorer(words).prior.tolist(),
    )
