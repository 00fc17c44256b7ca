"""The models and the prompts that a search tries."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.language import language_of_texts
from promptlab.datasets.starting import general_templates, kind_of
from promptlab.engine.guessing import names_of
from promptlab.engine.starting import runnable, split_names
from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model.checkpoint import LISTED
from promptlab.model.model import Model
from promptlab.prompt import Prompt, spelled_as
from promptlab.prompt.language import language_of, model_for
from promptlab.prompt.slots import MASK, SECOND, TEXT, TEXT_SLOT
from promptlab.prompt.template import Template
from promptlab.prompt.turning import turned_round

MAX_DOWNLOAD = 1_200  # MB. A larger model is used only by name
INSTRUCTED_MODEL = "flan-t5-base"
_DECODER_TOPICS = ["Message: [X]\nTopic: [MASK]", '"[X]" This message is about [MASK]']
_QUESTION = "[X]\n\nWhich category fits this text best?\nOPTIONS:\n{options}\n[MASK]"
_MAX_OPTIONS = 25  # more names would crowd the text out
_NOT_IN_OPTION = re.compile(r"[^\w /&,.'-]+")  # such as brackets, which a template takes for slots
_PUNCTUATION = " .,:;!?。，：；！？"

Origin = Literal["yours", "task", "general", "moved"]


def models_for(data: Dataset, allowed: Sequence[str]) -> list[str]:
    """Return the allowed models that suit the data, with the masked one last; or else another that is allowed."""
    language = language_of_texts(data)
    suited = ["roberta-base" if language == "english" else model_for(language)]
    if language in LISTED[INSTRUCTED_MODEL].languages and _suits_question(data):
        suited.insert(0, INSTRUCTED_MODEL)
    small = [name for name in allowed if name not in LISTED or LISTED[name].megabytes <= MAX_DOWNLOAD]
    if not small:
        raise PromptlabError(
            Message(
                "Every available model is over {megabytes} MB. Choose a model by name.",
                code="search-models-too-large",
                megabytes=MAX_DOWNLOAD,
            ),
            "model",
        )
    knowing = [name for name in small if name in LISTED and language in LISTED[name].languages]
    return [name for name in suited if name in small] or knowing[:1] or small[:1]


def templates_for(
    model: Model, data: Dataset, start: Prompt | None, *, with_moves: bool = False, with_task_list: bool = True
) -> dict[str, Origin]:
    """Return the templates that are worth trying on this model and data, each with where it comes from."""
    reads_both_sides = model.supports.text_after_blank
    general = general_templates(data)
    lists: dict[Origin, Sequence[str]] = {
        "yours": [str(start.template)] if start else [],
        "task": [offer.template for offer in data.task.templates] if with_task_list else [],
        "general": _DECODER_TOPICS if _has_english_topics(data) and not reads_both_sides else general,
        "moved": moves(start, pairs=data.task.has_pairs) if start and with_moves else [],
    }
    origins: dict[str, Origin] = {}
    for origin, templates in lists.items():
        for template in map(Template.parse, templates):
            origins.setdefault(str(template if reads_both_sides else turned_round(template)), origin)
    return origins


def moves(prompt: Prompt, *, pairs: bool) -> list[str]:
    """Return the template's words before and after the text, and the blank alone on either side."""
    space, stop = ("", "。") if language_of(word for word, _ in prompt.words.pairs) == "chinese" else (" ", ".")
    texts = f"{TEXT}{space}{SECOND}" if pairs else TEXT
    phrase = " ".join(TEXT_SLOT.sub("", "".join(prompt.template.parts)).split()).strip(_PUNCTUATION)
    sentences = [phrase + stop, MASK + stop]
    moved = [space.join(order) for sentence in sentences for order in ((texts, sentence), (sentence, texts))]
    if pairs:
        moved += [space.join((first, phrase + stop, second)) for first, second in ((TEXT, SECOND), (SECOND, TEXT))]
    return moved


def prompts_for(
    model: Model, data: Dataset, start: Prompt, templates: Iterable[str], *, from_names: bool
) -> list[Prompt]:
    """Put the starting prompt's words into each template. With `from_names`, adapt the words to the model."""
    prompts = [start.replace(template=template, chat=start.chat and model.supports.chat) for template in templates]
    if from_names:
        prompts = [runnable(model.tokenizer, prompt) for prompt in prompts]
    if from_names and model.supports.text_after_blank:
        whole = prompts[:1] if language_of_texts(data) == "chinese" else []  # a lone character often means little
        prompts = [*whole, *(split_names(model.tokenizer, prompt) for prompt in prompts)]
    return [spelled_as(prompt, start.words.spellings) for prompt in prompts]


def question_for(model: Model, data: Dataset, start: Prompt) -> Prompt | None:
    """Return a prompt that lists the labels' names and asks for one, or None if the model or the data do not suit."""
    if not (model.supports.instructions and _suits_question(data)):
        return None
    names = [" ".join(_NOT_IN_OPTION.sub(" ", name).split()) or name for name in names_of(start)]
    asked = start.replace(template="[X] [MASK]", words=zip(names, start.labels, strict=True), rule="mean", chat=False)
    asked = spelled_as(runnable(model.tokenizer, asked), start.words.spellings)
    options = "\n".join(f"- {_NOT_IN_OPTION.sub('', word)}" for word, _ in asked.words.pairs)
    return asked.replace(template=_QUESTION.format(options=options))


def first_prompt(model: Model, data: Dataset, start: Prompt, *, from_names: bool) -> Prompt:
    """Return the one prompt to put a head on: the user's own, or else the best guess for this model and data."""
    start = start.replace(model=model.name)
    if not from_names:
        own_template = list(templates_for(model, data, start))[:1]
        return prompts_for(model, data, start, own_template, from_names=False)[0]
    start = start.replace(calibration="content-free" if model.supports.content_free else "none")
    usual_template = list(templates_for(model, data, None))[:1]
    return question_for(model, data, start) or prompts_for(model, data, start, usual_template, from_names=True)[-1]


def _suits_question(data: Dataset) -> bool:
    return not data.task.has_pairs and len(data.labels) <= _MAX_OPTIONS


def _has_english_topics(data: Dataset) -> bool:
    return (kind_of(data), language_of_texts(data)) == ("topic", "english")
