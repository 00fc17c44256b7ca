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
    blank: range  # its masks: one for each of that word's tokens. For a decoder, the last token
    width: int  # of the vector at the blank
    vocabulary: int
    logits: list[list[float]]  # by word, then by mask
    normalisers: list[list[float]]  # Z at the same masks, in the pass that scored the word
    priors: list[float] | None
    has_masks: bool


def trace(engine: Engine, prompt: Prompt, text: Text) -> Trace:
    score = engine.score(prompt, text)
    model, words = engine.resolve(prompt)
    top = max(score.words, key=lambda word: word.probability)
    readings = {word.text: reading for reading in model.readings(prompt, words) for word in reading.words}
    tokens, head = engine.read(readings[top.word], text).tokens, model.encoder.head
    in_full = {  # the Engine keeps no stem's vector
        one: model.encoder.now(one.fill(text)) if one.blank.stems else engine.read(one, text).states
        for one in set(readings.values())
    }
    logits, normalisers = [], []
    for word in words:
        states, rows = in_full[readings[word.text]], readings[word.text].blank.rows(word.ids)
        pairs = zip(rows, word.ids, strict=True)
        logits.append([float(head.weight[id_] @ states.h[0, row] + head.bias[id_]) for row, id_ in pairs])
        normalisers.append(states.z[0, list(rows)].tolist())
    prior = engine.calibration(prompt, like=text).prior()
    return Trace(
        score=score,
        tokens=[model.tokenizer.piece(id_).strip() or "␣" for id_ in tokens.ids],
        blank=tokens.blank or range(len(tokens.ids) - 1, len(tokens.ids)),
        width=head.weight.shape[1],
        vocabulary=len(head.bias),
        logits=logits,
        normalisers=normalisers,
        priors=prior.tolist() if prior.any() else None,
        has_masks=bool(tokens.blank),
    )
