"""Exercises that are checked by running the student's prompt. None of them reads a test label."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from promptlab.datasets.task import DEFAULT_TASK, default_task, find_task
from promptlab.engine.engine import Engine
from promptlab.messages import Message, Plural, joined
from promptlab.prompt import Prompt, describe
from promptlab.prompt.presets import preset
from promptlab.prompt.settings import PART_TITLES
from promptlab.reporting.formatting import percent

_MAX_OTHER_CHANGES = 2  # with more, the editor holds an unrelated prompt
_ROWS_PER_ORDER = 50  # few, because the student waits while the model runs on each new order


@dataclass(frozen=True)
class Outcome:
    solved: bool
    feedback: Message


@dataclass(frozen=True)
class Goal:
    """What the list of exercises shows of one exercise."""

    id: str  # what the browser stores once it is solved
    goal: Message
    hint: Message


@dataclass(frozen=True)
class Exercise(Goal):
    """An exercise that is solved by editing a prompt."""

    preset: str
    editable: str  # the one setting that may change
    judge: Callable[[Engine, Prompt], Outcome]
    changes: dict[str, Any] = field(default_factory=dict)  # to the preset

    @property
    def start(self) -> Prompt:
        """Return the prompt that the exercise starts from."""
        return preset(self.preset).prompt.replace(**self.changes)

    def check(self, engine: Engine, prompt: Prompt) -> Outcome | None:
        """Check a prompt, in which only the editable setting may change. Return None if many other settings differ."""
        allowed = self.start.replace(**{self.editable: getattr(prompt, self.editable)})
        changed = [
            name for name in describe(prompt) if not allowed.same_as(allowed.replace(**{name: getattr(prompt, name)}))
        ]
        if not changed:
            return self.judge(engine, prompt)
        if len(changed) > _MAX_OTHER_CHANGES:
            return None
        feedback = Message(
            "This exercise does not allow changes to: {settings}. Press Undo, or Start again.",
            code="exercise-other-changes",
            settings=joined([PART_TITLES[name] for name in changed], ", "),
        )
        return Outcome(False, feedback)


def _empty_is_negative(engine: Engine, prompt: Prompt) -> Outcome:
    """Check that the prompt predicts negative for an empty review, and positive for the plain example."""
    empty, plain = (engine.score(prompt, text) for text in ("", default_task().examples["english"]["Plain"]))
    feedback = Message(
        "The empty review is predicted {empty} ({probability}), and the plain example is predicted {plain}.",
        code="exercise-bias",
        empty=empty.label,
        probability=percent(empty.probability),
        plain=plain.label,
    )
    return Outcome(empty.label in ("negative", "neg", "0") and plain.label in ("positive", "pos", "1"), feedback)


def _accuracy_above(
    goal: float, max_words: int | None = None, task: str = DEFAULT_TASK
) -> Callable[[Engine, Prompt], Outcome]:
    """Return an exercise's check that the tuning accuracy beats `goal`, with at most `max_words` label words."""

    def judge(engine: Engine, prompt: Prompt) -> Outcome:
        measurement = engine.measure(prompt, engine.dataset(find_task(task), "tuning"))
        result = measurement.result()
        if not measurement.is_complete or result is None:
            return Outcome(
                False,
                Message(
                    "This exercise cannot check a word of several tokens. Use words of one token.",
                    code="exercise-long-word",
                ),
            )
        if result.accuracy is None:
            return Outcome(
                False,
                Message(
                    "Your words were chosen on the tuning set, so it cannot test your edit fairly. "
                    "Choose the words again in Improve → Words.",
                    code="exercise-tuned-words",
                ),
            )
        words = len(measurement.words)
        feedback = Plural(
            "Your prompt has {accuracy} accuracy on {rows:,} rows, with {n:,} label word.",
            "Your prompt has {accuracy} accuracy on {rows:,} rows, with {n:,} label words.",
            words,
            code="exercise-accuracy",
            accuracy=percent(result.accuracy),
            rows=result.n,
        )
        return Outcome(result.accuracy > goal and words <= (max_words or words), feedback)

    return judge


def _gets_hard_examples(engine: Engine, prompt: Prompt) -> Outcome:
    """Check that the prompt classifies the plain, negated and sarcastic examples correctly."""
    examples = default_task().examples["english"]
    plain, negated, sarcastic = (
        engine.score(prompt, examples[name]).label for name in ("Plain", "Negated", "Sarcastic")
    )
    feedback = Message(
        "The predictions are {plain} (plain), {negated} (negated) and {sarcastic} (sarcastic).",
        code="exercise-examples",
        plain=plain,
        negated=negated,
        sarcastic=sarcastic,
    )
    return Outcome((plain, negated, sarcastic) == ("positive", "negative", "negative"), feedback)


def _order_lowers_accuracy(engine: Engine, prompt: Prompt) -> Outcome:
    """Check the accuracy on the Scoreboard's first rows, which the page predicts anyway."""
    if sorted(prompt.demonstrations) != sorted(preset("smollm").prompt.demonstrations):
        return Outcome(
            False, Message("Keep the same eight demonstrations and their labels.", code="exercise-other-demonstrations")
        )
    measurement = engine.measure(prompt, engine.dataset(find_task("sst2"), "tuning"), _ROWS_PER_ORDER)
    if not (measurement.is_complete and (result := measurement.result()) and result.accuracy is not None):
        return Outcome(False, Message("Waiting for the Scoreboard's result.", code="exercise-waiting"))
    label, count = max(result.distribution.items(), key=lambda item: item[1])
    feedback = Message(
        "Your prompt has {accuracy} accuracy on {rows} sentences, and predicts {label} for {count} of them.",
        code="exercise-order",
        accuracy=percent(result.accuracy),
        rows=result.n,
        label=label,
        count=count,
    )
    return Outcome(result.accuracy < 0.55, feedback)


EXERCISES = (
    Exercise(
        "tip-the-bias",
        Message("Reverse the bias: make the empty review negative, and keep the plain example positive."),
        Message("Change only the label words. Lesson 5 shows which words are most likely when there is no text."),
        "baseline", "words", _empty_is_negative,
    ),
    Exercise(
        "two-words",
        Message("Beat 70% accuracy with only two label words and no calibration."),
        Message("Change only the label words. Look for two that are about equally likely when there is no text."),
        "baseline", "words", _accuracy_above(0.70, max_words=2),
    ),
    Exercise(
        "any-words",
        Message("Beat 75% accuracy with as many label words as you like."),
        Message("Change only the label words. Improve → Words shows which words lower accuracy, and suggests others."),
        "calibrated", "words", _accuracy_above(0.75),
    ),
    Exercise(
        "three-examples",
        Message("Find one template that classifies the plain, negated and sarcastic examples correctly."),
        Message("Change only the template. Try the blank after the review, just before the word “film”."),
        "baseline", "template", _gets_hard_examples,
    ),
    Exercise(
        "labels-for-words",
        Message("Beat 60% accuracy on SNLI with no training, by using labelled rows to choose the label words."),
        Message("Change only the label words. Improve → Words suggests some."),
        "snli", "words", _accuracy_above(0.60, task="snli"),
        {"words": {"Yes": "entailment", "Maybe": "neutral", "No": "contradiction"}, "calibration": "sample"},
    ),
    Exercise(
        "bad-order",
        Message("Lower the decoder's accuracy below 55% by reordering its eight demonstrations."),
        Message("Change only the order. The model is biased towards the labels of the last demonstrations."),
        "smollm", "demonstrations", _order_lowers_accuracy, {"calibration": "none", "priors": ()},
    ),
)  # fmt: skip
