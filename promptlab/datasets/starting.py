"""A first prompt for a user's data, made from the names of its labels and the language of its texts."""

import re
from collections.abc import Sequence
from itertools import pairwise

from promptlab.datasets.dataset import Dataset
from promptlab.errors import PromptlabError
from promptlab.prompt import DEFAULT_MODEL, Prompt
from promptlab.prompt.labels import NEGATIVE_NAMES, POSITIVE_NAMES
from promptlab.prompt.language import CHINESE_MODEL, language_of
from promptlab.prompt.presets import Preset
from promptlab.prompt.text import parts_of

_MODELS = {"english": DEFAULT_MODEL, "chinese": CHINESE_MODEL}
_TEMPLATES = {
    "topic": {"english": "[X] This is about [MASK].", "chinese": "[X]这是关于[MASK]的。"},
    "verdict": {"english": "[X] All in all, it was [MASK].", "chinese": "[X]总的来说，很[MASK]。"},
    "reply": {"english": "[X]? [MASK], [Y]", "chinese": "[X]？[MASK]，[Y]"},
    "relation": {"english": "[X] [Y] The relation between these is [MASK].", "chinese": "[X][Y]两者的关系是[MASK]。"},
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
# What a run of numbers usually stands for, from the lowest.
_RATINGS = {2: "bad good", 3: "bad okay good", 5: "terrible bad okay good great"}
_NUMBERED_REPLIES = {2: "No Yes", 3: "Yes Maybe No"}


def starting_prompt(data: Dataset) -> Preset:
    """The prompt, and a sentence on what was assumed. No row's label is looked at."""
    if len(data.labels) < 2:
        raise PromptlabError(f"A starting prompt needs two or more labels in {data.name}.", "data")
    language = language_of(part[:200] for text in (data.texts or ())[:100] for part in parts_of(text))
    pairs = data.task.has_pairs
    names = [re.sub("[_ ]+", " ", label).strip() or label for label in data.labels]
    known = _REPLIES if pairs else _VERDICTS
    word_for = {name: word for word, (_, spellings) in known.items() for name in spellings.split("|")}
    scale = (_NUMBERED_REPLIES if pairs else _RATINGS).get(len(names))
    words = [word_for[name] for name in names if name in word_for]
    if scale and _is_scale(names):
        words = scale.split()
    if len(set(words)) == len(names):
        kind = "reply" if pairs else "verdict"
        words = [known[word][0] for word in words] if language == "chinese" else words
        meanings = ", ".join(f"“{word}” for {label}" for word, label in zip(words, data.labels, strict=True))
        description = f"It uses {meanings}. Check that this is what the labels mean."
    else:
        kind, words = "relation" if pairs else "topic", names
        description = "Each label's name is its word. Plainer words, and more of them, usually do better."
        if not any(character.isalpha() for name in names for character in name):
            description = "The labels are only numbers, which tell the model nothing. Give each a word for its meaning."
    prompt = Prompt(
        _TEMPLATES[kind][language],
        list(zip(words, data.labels, strict=True)),
        model=_MODELS[language],
        rule="mean",
        calibration="content-free",
        as_clause=kind == "reply",
    )
    return Preset(prompt, description)


def _is_scale(names: Sequence[str]) -> bool:
    """Whether these are numbers at even steps, such as 0 and 1, -1 to 1, or 1 to 5 stars."""
    if not all(re.fullmatch(r"-?[0-5]", name) for name in names):
        return False
    return len({int(higher) - int(lower) for lower, higher in pairwise(names)}) == 1
