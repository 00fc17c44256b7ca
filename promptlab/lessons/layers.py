"""Layer by layer: the Playground's bars as they would be if the model ended after each of its layers."""

from collections.abc import Sequence

from promptlab.engine.calibration import Calibration
from promptlab.lessons.side_by_side import by_word
from promptlab.model.model import InputPlan
from promptlab.prompt.text import Text
from promptlab.scoring import MaskStates, softmax, token_probabilities


def _states(plan: InputPlan, text: Text) -> MaskStates:
    """Return one hidden state for each layer. The Scorer takes them as it takes the states of several texts."""
    return plan.reduced(plan.model.encoder.states_by_layer(plan.fill(text)))


def label_words_by_layer(calibration: Calibration, text: Text) -> dict[str, list[float]]:
    """Return each label word's probability among the label words, after each layer.

    Every layer gets the prompt's own priors. So the last layer gives the bars, and only the model differs before it.
    """
    scores = calibration.scorer().score(lambda plan: [_states(plan, text)])
    return dict(zip((word.text for word in calibration.words), softmax(scores.words).T.tolist(), strict=True))


def words_by_layer(plan: InputPlan, text: Text, words: Sequence[str]) -> dict[str, list[float]]:
    """Return some words' probabilities among all words, after each layer."""
    layers = (by_word(plan.model, p) for p in token_probabilities(_states(plan, text), plan.model.head))
    table = [[layer[word] for word in words] for layer in layers]
    return {word: [row[place] for row in table] for place, word in enumerate(words)}
