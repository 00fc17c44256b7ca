"""A starting prompt for a user's data, made from the names of its labels and the language of its texts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.language import language_of_texts
from promptlab.errors import PromptlabError
from promptlab.messages import Message, joined
from promptlab.prompt import Prompt
from promptlab.prompt.labels import (
    NEGATIVE_NAMES,
    POSITIVE_NAMES,
    clean_label,
    labels_fit,
    list_labels,
    merge_synonyms,
    sort_labels,
)
from promptlab.prompt.language import model_for
from promptlab.prompt.presets import Preset
from promptlab.prompt.verbalizer import MAX_LABELS

_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-zA-Z]{2})[-.](?=[a-zA-Z]{2})")
# Templates by kind of task and language. The starting prompt uses the first, and a search tries them all.
_TEMPLATES = {
    "topic": {
        "english": ["[X] This is about [MASK]."],
        "chinese": ["[X]这是关于[MASK]的。", "[MASK]：[X]"],
    },
    "verdict": {
        "english": [
            "[X] All in all, it was [MASK].",
            "[X] It was really [MASK].",
            "[X] I thought it was [MASK].",
            "[X] In short, it is just [MASK]!",
        ],
        "chinese": ["[X]总的来说，很[MASK]。", "[X]我觉得很[MASK]。", "很[MASK]。[X]"],
    },
    "reply": {
        "english": ["[X]? [MASK], [Y]", "[X]. [MASK], [Y]"],
        "chinese": ["[X]？[MASK]，[Y]", "[X]。[MASK]，[Y]"],
    },
    "relation": {
        "english": ["[X] [Y] The relation between these is [MASK]."],
        "chinese": ["[X][Y]两者的关系是[MASK]。"],
    },
}
# For each English word: its Chinese counterpart, and the labels that it stands for.
_VERDICTS = {
    "terrible": ("糟", "very negative"),
    "bad": ("差", NEGATIVE_NAMES),
    "okay": ("一般", "neutral|neu|mixed|中性|中立|中评"),
    "good": ("好", POSITIVE_NAMES),
    "great": ("棒", "very positive"),
}
_REPLIES = {
    "Yes": ("是的", "entailment|entails|yes|true|duplicate|paraphrase|equivalent|蕴含|蕴涵|相似|是"),
    "Maybe": ("也许", "neutral|maybe|中性|中立"),
    "No": ("不对", "contradiction|not entailment|no|false|not duplicate|not paraphrase|not equivalent|矛盾|不相似|否"),
}
# The usual meanings of numeric labels, by the number of labels, lowest first.
_RATINGS = {2: "bad good", 3: "bad okay good", 5: "terrible bad okay good great"}
_NUMBERED_REPLIES = {2: "No Yes", 3: "Yes Maybe No"}


def starting_prompt(data: Dataset, typed: Sequence[str] = ()) -> Preset:
    """Make a starting prompt, described by what it assumes. `typed` gives the spelling of labels that no row has."""
    if len(data.labels) < 2:
        message = Message(
            "A starting prompt needs two or more labels in {name}.", code="starting-prompt-needs-labels", name=data.name
        )
        raise PromptlabError(message, "data")
    kind, language = kind_of(data), language_of_texts(data)
    if words := _usual_words(data):
        words = [(_REPLIES | _VERDICTS)[word][0] for word in words] if language == "chinese" else words
        pairs = zip(words, data.labels, strict=True)
        meanings = joined((Message("“{word}” for {label}", word=word, label=label) for word, label in pairs), ", ")
        description = Message(
            "The prompt uses {meanings}. Check that these words fit your labels.",
            code="usual-label-words",
            meanings=meanings,
        )
    else:
        spellings = {clean_label(name): name for name in (*reversed(data.spellings), *typed)}
        words = [as_words(spellings.get(label, label)) for label in data.labels]
        description = Message(
            "Each label's name is its label word. Plainer words, and more of them, usually do better.",
            code="names-as-label-words",
        )
        if not any(character.isalpha() for word in words for character in word):
            description = Message(
                "The labels are only numbers, which tell the model nothing. Give each label a word for its meaning.",
                code="numbers-as-label-words",
            )
    prompt = Prompt(
        general_templates(data)[0],
        list(zip(words, data.labels, strict=True)),
        model=model_for(language),
        rule="mean",
        calibration="content-free",
        as_clause=kind == "reply",
    )
    return Preset(prompt, description)


def with_names(data: Dataset, names: Sequence[str]) -> Dataset:
    """Return the data set with `names` as its labels. The names must include every label that its rows have."""
    labels = sort_labels(merge_synonyms([clean_label(name) for name in names if name.strip()]))
    if not 2 <= len(labels) <= MAX_LABELS:
        message = Message(
            "Name from 2 to {limit} different labels, not {count}.",
            code="wrong-number-of-label-names",
            limit=MAX_LABELS,
            count=len(labels),
        )
        raise PromptlabError(message, "data")
    if not labels_fit(labels, data.labels):
        missing = list_labels([label for label in data.labels if label not in labels])
        message = Message(
            "Add {labels} to the list. The list must include every label in {name}.",
            code="label-names-missing",
            labels=missing,
            name=data.name,
        )
        raise PromptlabError(message, "data")
    return replace(data, labels=labels, y_true=data.y_true_as(labels), spellings=(*data.spellings, *names))


def as_words(name: str) -> str:
    """Convert a label's name to the words that a sentence would use.

    >>> [as_words(name) for name in ("lost_or_stolen_card", "PlayMusic", "top-up.failed", "售后服务", "-1.5")]
    ['lost or stolen card', 'play music', 'top up failed', '售后服务', '-1.5']
    """
    return clean_label(" ".join(_WORD_BREAK.sub(" ", name).split()) or name)


def general_templates(data: Dataset) -> list[str]:
    """Return the templates for this kind of task in the data's language, or else templates that have no words."""
    wordless = ["[X] [MASK], [Y]"] if data.task.has_pairs else ["[MASK]: [X]", "[X] ([MASK])"]
    return _TEMPLATES[kind_of(data)].get(language_of_texts(data), wordless)


def kind_of(data: Dataset) -> str:
    """Guess the kind of task from the label names, and return its key in _TEMPLATES."""
    if _usual_words(data):
        return "reply" if data.task.has_pairs else "verdict"
    return "relation" if data.task.has_pairs else "topic"


def _usual_words(data: Dataset) -> list[str]:
    """Return an English label word for each label, if all are sentiments or, for pairs, yes/no answers. Else []."""
    names, pairs = [as_words(label) for label in data.labels], data.task.has_pairs
    scale = (_NUMBERED_REPLIES if pairs else _RATINGS).get(len(names))
    if scale and _is_scale(names):
        return scale.split()
    known = _REPLIES if pairs else _VERDICTS
    word_for = {name: word for word, (_, spellings) in known.items() for name in spellings.split("|")}
    words = [word_for[name] for name in names if name in word_for]
    return words if len(set(words)) == len(names) else []


def _is_scale(names: Sequence[str]) -> bool:
    """Return True if the names are evenly spaced numbers, such as 0 and 1, -1 to 1, or 1 to 5 stars."""
    if not all(re.fullmatch(r"-?[0-5]", name) for name in names):
        return False
    return len({int(higher) - int(lower) for lower, higher in pairwise(names)}) == 1
