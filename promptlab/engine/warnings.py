"""Warnings that a result is less trustworthy than it looks."""

import re
from collections.abc import Iterator

from promptlab.datasets.dataset import NO_LABEL, Dataset, Role
from promptlab.datasets.splits import Splits
from promptlab.engine.languages import about_data_language, about_text_language
from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.engine.scorer import head_for
from promptlab.messages import Message, Plural, joined
from promptlab.metrics import lies_between
from promptlab.model.model import Model
from promptlab.model.tokens import Tokens
from promptlab.prompt import Prompt
from promptlab.prompt.text import Pair, Text, parts_of

_SPECIAL_TOKEN = re.compile(r"\[CLS\]|\[SEP\]|</?s>")


def about_template(model: Model, prompt: Prompt, like: Text) -> Iterator[Message]:
    """Yield warnings about retired vectors, another model's special tokens, or a missing [Y] if `like` is a pair."""
    if prompt.soft and not model.soft_of(prompt):
        yield Message(
            "The soft prompt's vectors were trained for another template or model, so the template is read as written.",
            code="soft-prompt-unused",
        )
    for token in dict.fromkeys(_SPECIAL_TOKEN.findall(str(model.tokenizer.bare(prompt.template).parts))):
        if not model.tokenizer.is_special(token):
            yield Message(
                "{token} is another model's special token. For {model} it is ordinary text, "
                "so remove it from the template.",
                code="foreign-special-token",
                token=token,
                model=model.name,
            )
    if isinstance(like, Pair) and not prompt.template.has_second:
        yield Message(
            "The template has no [Y], so the second text directly follows the first. Add [Y] for the second text.",
            code="template-lacks-second",
        )


def about_words(prompt: Prompt) -> Iterator[str]:
    """Yield the first ten warnings about the prompt's label words."""
    yield from prompt.words.warnings[:10]


def about_head(model: Model, prompt: Prompt) -> Iterator[Message]:
    """Yield a warning if the prompt has a head that no longer answers."""
    if prompt.head and not head_for(model, prompt):
        yield Message(
            "The learned head was fitted for another template, model, label words or settings, so the label words "
            "answer alone. Undo the change, or build the prompt again.",
            code="head-retired",
        )


def about_text(model: Model, text: Text, tokens: Tokens) -> Iterator[Message]:
    """Yield a warning if the text is empty, or in a language that the model does not know."""
    parts = parts_of(text)
    if not "".join(parts).strip():
        yield Message("There is no text, so the answer shows only the template's bias.", code="answer-without-text")
    elif not tokens.text_tokens:
        yield Message(
            "{model} finds no tokens in this text, so the answer shows only the template's bias.",
            code="answer-without-tokens",
            model=model.name,
        )
    elif warning := about_text_language(model, text):
        yield warning
    elif not all(passage.length for passage in tokens.passages):
        yield Message("One of the two texts is empty, so the model has nothing to compare.", code="pair-half-empty")


def about_demonstrations(prompt: Prompt, text: Text) -> Iterator[Message]:
    """Yield a warning if the text is one of the prompt's demonstrations, whatever the spaces around it."""
    parts = [part.strip() for part in parts_of(text)]
    for number, one in enumerate(prompt.demonstrations, start=1):
        if [part.strip() for part in parts_of(one.text)] == parts:
            yield Message(
                "This text is also demonstration {number}, so the model has just read the answer. "
                "Try another text to test the prompt.",
                code="text-is-demonstration",
                number=number,
            )
            return


def about_measurement(measurement: Measurement) -> Iterator[str]:
    """Yield the warnings that are known before a measurement has a result."""
    model, data = measurement.model, measurement.data
    yield from about_template(model, measurement.prompt, data_kind(data))
    yield from about_words(measurement.prompt)
    yield from about_head(model, measurement.prompt)
    yield from about_data_language(model, measurement.prompt, data)
    yield from about_data(data)


def about_minus_one(result: Evaluation) -> Iterator[Message]:
    """Warn if -1 seems to mark unlabelled rows. Their texts then score like a mixture of the other labels' texts."""
    if result.labels[:3] == ("-1", "0", "1"):
        height = result.label_scores[:, -1] - result.label_scores[:, 0]
        minus_one, zero, highest = (height[result.y_true == place] for place in (0, 1, len(result.labels) - 1))
        if lies_between(zero, minus_one, highest):
            yield Message(
                "The labels of {data} were taken as a scale from -1 upwards, but the texts labelled -1 "
                "rate higher than the texts labelled 0. If -1 means “no label”, map -1 to no label "
                '(--map-labels "-1=" on the command line). Otherwise, map each number to a name for its meaning.',
                code="minus-one-seems-unlabelled",
                data=result.data.name,
            )


def about_result(result: Evaluation) -> Iterator[Message]:
    """Yield warnings about an evaluation, such as truncated texts and rows that the metrics exclude."""
    yield from about_minus_one(result)
    if truncated := int(result.truncated.sum()):
        yield Plural(
            "{n:,} text of {total:,} was too long for the model, and was truncated.",
            "{n:,} of {total:,} texts were too long for the model, and were truncated.",
            truncated,
            code="texts-truncated",
            total=result.rows,
        )
    if reasons := list(_excluded_rows(result)):
        yield Message(
            "The metrics exclude these rows, which are still predicted: {reasons}.",
            code="rows-excluded",
            reasons=joined(reasons, ", "),
        )
    if result.held_out_accuracy is not None:
        yield Message(
            "No other labelled rows remain, so the accuracy comes from rows that were held out during tuning.",
            code="accuracy-from-tuning",
        )


def _excluded_rows(result: Evaluation) -> Iterator[Message]:
    """Count the rows that the metrics exclude, with one list item for each reason."""
    data = result.data
    if result.chose_prompt and Role.PICKED in data.roles:
        yield Plural(
            "{n:,} row that tuned this prompt or was not labelled at random",
            "{n:,} rows that tuned this prompt or were not labelled at random",
            result.chose_prompt,
            code="excluded-tuned-or-picked",
        )
    elif result.chose_prompt:
        yield Plural(
            "{n:,} row that tuned this prompt",
            "{n:,} rows that tuned this prompt",
            result.chose_prompt,
            code="excluded-tuned",
        )
    if result.demonstrated:
        yield Plural("{n:,} demonstration", "{n:,} demonstrations", result.demonstrated, code="excluded-demonstrations")
    if not data.is_tuning and (reserved := int(Splits(data).reserved.sum())):
        yield Plural(
            "{n:,} row outside the test set",
            "{n:,} rows outside the test set",
            reserved,
            code="excluded-outside-test-set",
        )
    if data.labels and (unlabelled := int((data.y_true == NO_LABEL).sum())):
        yield Plural("{n:,} row without a label", "{n:,} rows without a label", unlabelled, code="excluded-unlabelled")


def data_kind(data: Dataset) -> Text:
    """Return an empty text of the data's kind: a single text or a pair."""
    return Pair("", "") if data.task.has_pairs else ""


def about_data(data: Dataset) -> Iterator[str]:
    """Yield the data set's notes, and warn if it is a tuning set or has rows without text."""
    yield from data.notes
    if data.is_tuning:
        yield Message(
            "This is the tuning set. A prompt scores too high on the rows that it was tuned on.", code="on-tuning-set"
        )
    if data.empty_rows:
        yield Plural(
            "{n:,} row has no text. The row stays in the table, without a prediction.",
            "{n:,} rows have no text. These rows stay in the table, without a prediction.",
            len(data.empty_rows),
            code="rows-without-text",
        )
