"""What makes an answer less trustworthy than it looks, in words for the user."""

import re
from collections.abc import Iterator, Sequence

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.datasets.task import default_task
from promptlab.engine.languages import about_data_language, about_text_language
from promptlab.engine.plan import Plan
from promptlab.errors import quoted
from promptlab.model.loading import Model
from promptlab.model.tokens import Tokens
from promptlab.model.words import Word
from promptlab.prompt import Prompt
from promptlab.prompt.presets import preset
from promptlab.prompt.slots import foreign_slots
from promptlab.prompt.text import Pair, Text, parts_of
from promptlab.reporting.formatting import counted

_SPECIAL_TOKEN = re.compile(r"\[CLS\]|\[SEP\]|</?s>")


def handicapped(prompt: Prompt, words: Sequence[Word]) -> list[Word]:
    """Words that lose by length alone: each further token multiplies in another small probability."""
    shortest = min(len(word.ids) for word in words)
    return [word for word in words if len(word.ids) > shortest] if prompt.calibration == "none" else []


def about_template(model: Model, prompt: Prompt, like: Text) -> Iterator[str]:
    for slot in foreign_slots(str(prompt.template)):
        mend = f"If it is meant as a slot, write {slot.meant}." if slot.meant else "Remove it unless you mean that."
        yield f"{quoted(slot.written)} is not a slot here, so the model reads it as it is written. {mend}"
    for token in dict.fromkeys(_SPECIAL_TOKEN.findall(str(prompt.template))):
        if not model.tokenizer.is_special(token):
            yield f"{token} is another model's special token, and {model.name} reads it as ordinary characters."
    if isinstance(like, Pair) and not prompt.template.has_second:
        yield "The template has no [Y], so the second text is read right after the first. Add [Y] where it belongs."
    if prompt.template.has_second and not isinstance(like, Pair):
        yield "There is no second text, so the model reads [Y] as it is written. Give a second text, or remove [Y]."


def about_words(prompt: Prompt, words: Sequence[Word]) -> Iterator[str]:
    yield from prompt.words.left_out[:10]
    if long := handicapped(prompt, words):
        others = f" (and {len(long) - 1:,} more)" if len(long) > 1 else ""
        name = f"{quoted(long[0].text)}{others}"
        yield f"{name} has {len(long[0].ids)} tokens, so it scores far too low until calibrated."


def about_text(model: Model, text: Text, tokens: Tokens) -> Iterator[str]:
    parts = parts_of(text)
    if not "".join(parts).strip():
        yield "There is no text, so this is the template's own bias."
    elif not tokens.text_tokens:
        yield f"{model.name} finds no tokens in this text, so this is the template's own bias."
    elif warning := about_text_language(model, text):
        yield warning
    elif not all(passage.length for passage in tokens.passages):
        yield "One of the two texts is empty, so the model has nothing to compare the other with."


def about_sample(prompt: Prompt, data: Dataset | None) -> Iterator[str]:
    """With neither a task nor texts of its own, a prompt is calibrated on the default task's."""
    if prompt.calibration != "sample" or prompt.task or data is not None:
        return
    task = default_task()
    own = (preset(name).prompt for name in task.presets)
    if not any((prompt.template.parts, prompt.labels) == (one.template.parts, one.labels) for one in own):
        yield (
            f"The prompt names no task, so it was calibrated on {task.name} {task.noun}s. "
            "For another kind of text, give a sample of such texts, or use content-free calibration."
        )


def about_plan(plan: Plan) -> Iterator[str]:
    """All that an evaluation should be read with."""
    model, data = plan.model, plan.data
    yield from about_template(model, plan.prompt, data_kind(data))
    yield from about_words(plan.prompt, plan.words)
    yield from about_data_language(model, plan.prompt, data)
    yield from about_data(data)


def data_kind(data: Dataset) -> Text:
    """A text of the data's kind, single or pair."""
    return Pair("", "") if data.task.has_pairs else ""


def about_data(data: Dataset) -> Iterator[str]:
    yield from data.notes
    if data.is_tuning:
        yield "These are the rows on which words and templates are chosen, so a figure from them flatters the choice."
    if data.empty_rows:
        yield f"Left out for having no text: {counted(len(data.empty_rows), 'row')}. They stay in the predictions."
    if data.labels and (unlabelled := int((data.truth == NO_LABEL).sum())):
        yield f"Left out of the figures for having no label: {counted(unlabelled, 'row')}. They are still predicted."
