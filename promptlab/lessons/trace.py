"""The intermediate values of one prediction, from the logits to the labels' scores."""

from dataclasses import dataclass

from promptlab.engine.engine import Engine
from promptlab.engine.results import Score
from promptlab.prompt import Prompt
from promptlab.prompt.text import Text


@dataclass(frozen=True)
class Trace:
    score: Score
    vocabulary: int
    logits: list[list[float]]  # by word, then by its tokens
    normalisers: list[list[float]]  # Z for the same tokens, in the pass that scored the word
    priors: list[float] | None
    label_scores: dict[str, float]


def trace(engine: Engine, prompt: Prompt, text: Text) -> Trace:
    """Score a text, and return the intermediate values too: logits, normalisers and label scores."""
    prompt = prompt.replace(head=None)  # the lesson follows the label words
    score = engine.score(prompt, text)
    model, words = engine.resolve(prompt)
    input_plans = {word.text: plan for plan in model.input_plans(prompt, words) for word in plan.words}
    head = model.head
    full_states = {  # the Engine does not keep the hidden states of word prefixes
        one: model.encoder.now(one.fill(text)) if one.blank.word_prefixes else engine.read(one, text).states
        for one in set(input_plans.values())
    }
    logits, normalisers = [], []
    for word in words:
        states, rows = full_states[input_plans[word.text]], input_plans[word.text].blank.rows(word.ids)
        pairs = zip(rows, word.ids, strict=True)
        logits.append([float(head.weight[id_] @ states.h[0, row] + head.bias[id_]) for row, id_ in pairs])
        normalisers.append(states.z[0, list(rows)].tolist())
    scorer = engine.calibration(prompt, like=text).scorer()
    label_scores = scorer.score(lambda plan: [engine.read(plan, text).states]).labels[0]
    return Trace(
        score=score,
        vocabulary=len(head.bias),
        logits=logits,
        normalisers=normalisers,
        priors=scorer.prior.tolist() if scorer.prior.any() else None,
        label_scores=dict(zip(prompt.labels, label_scores.tolist(), strict=True)),
    )
