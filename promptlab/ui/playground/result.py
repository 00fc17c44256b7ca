"""The Playground's result: what the model makes of the text in view, through the prompt or as a free fill-in."""

from contextlib import suppress
from dataclasses import dataclass
from heapq import nlargest

from propcache import cached_property

from promptlab.datasets.dataset import Dataset
from promptlab.engine.results import Score
from promptlab.engine.top_tokens import TopTokens, top_tokens
from promptlab.errors import PromptlabError
from promptlab.lessons.fill_in import as_fill_in, has_blank
from promptlab.lessons.side_by_side import by_word
from promptlab.model.model import Model
from promptlab.prompt import Prompt
from promptlab.prompt.text import Text
from promptlab.reporting.charts import NO_LABEL, Bar
from promptlab.ui.app.visit import Visit

_FILL_IN_BARS = 6


@dataclass(frozen=True)
class Result:
    model: Model
    prompt: Prompt  # as it was scored
    text: Text  # for a fill-in, the sides of the blank
    blank: TopTokens
    score: Score | None  # a fill-in has no labels, and so no score

    @cached_property
    def words(self) -> dict[str, float]:
        """The probability of every word of the vocabulary."""
        return by_word(self.model, self.blank.probabilities)

    @cached_property
    def bars(self) -> list[Bar]:
        """The label words, or a fill-in's likeliest words."""
        if self.score:
            return [Bar(word.word, word.label, word.probability) for word in self.score.words]
        likeliest = nlargest(_FILL_IN_BARS, self.words, self.words.__getitem__)
        return [Bar(word, NO_LABEL, self.words[word]) for word in likeliest]

    @property
    def labels(self) -> dict[str, float]:
        return self.score.probabilities if self.score else {NO_LABEL: 1.0}


def is_fill_in(visit: Visit) -> bool:
    return visit.choices.fill_in and has_blank(visit.text)


def current_result(visit: Visit) -> Result | None:
    """Run the model on the Playground's text. Return None while the model is loading or the prompt is invalid."""
    engine = visit.engine
    if is_fill_in(visit) and visit.supports:
        model = visit.load_model(visit.draft.model)
        prompt, sides = as_fill_in(model, visit.draft.model, visit.text)
        return Result(model, prompt, sides, top_tokens(engine, prompt, sides), None)
    if visit.prompt is None:
        return None
    prompt = ready_prompt(visit, visit.prompt)
    score = engine.score(prompt, visit.text, sample_for(visit, prompt))
    return Result(engine.resolve(prompt)[0], prompt, visit.text, top_tokens(engine, prompt, visit.text), score)


def sample_for(visit: Visit, prompt: Prompt) -> Dataset | None:
    """Return the data that calibrates a prompt from `ready_prompt`, if it needs any."""
    return visit.sample_data if prompt.calibration == "sample" else None


def ready_prompt(visit: Visit, prompt: Prompt) -> Prompt:
    """Remove the prompt's calibration unless it is ready. A keystroke must never start calibrating on a sample."""
    with suppress(PromptlabError):  # the answer's remarks say why
        if visit.engine.calibration(prompt, visit.sample_data).ready:
            return prompt
    return prompt.replace(calibration="none")
