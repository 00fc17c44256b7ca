"""A starting prompt whose every word its model can take, whatever the labels are called."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.starting import starting_prompt
from promptlab.errors import PromptlabError, quoted
from promptlab.model.loading import Model
from promptlab.model.words import MAX_PIECES
from promptlab.prompt.language import CHINESE
from promptlab.prompt.presets import Preset

_PART = re.compile(rf"{CHINESE.pattern}|(?:(?!{CHINESE.pattern})[^\W_])+")
_FILLER = re.compile("a|an|the|and|or|of|at|in|on|to|for|by|with|from|is|was|my")
_NEGATIONS = {"not", "no", "non", "never", "without", "不", "未", "没", "无", "非"}
_MOST_NAMED = 3


def runnable_start(load_model: Callable[[str], Model], data: Dataset) -> Preset:
    """The starting prompt, with another word wherever a name is too long, unknown, or the same tokens as another."""
    start = starting_prompt(data)
    prompt = start.prompt
    try:
        tokenizer = load_model(prompt.model).tokenizer
    except PromptlabError:
        return start  # whoever runs it is told what is wrong with the model
    uses = Counter(part for name, _ in prompt.words.pairs for part in set(_PART.findall(name)))
    words: dict[tuple[int, ...], tuple[str, str]] = {}
    changes = []
    for name, label in prompt.words.pairs:
        for word in chain([name], _other_words(name, uses), map(str, count(1))):
            ids = tuple(tokenizer.word_ids(prompt, word))
            if 0 < len(ids) <= tokenizer.longest_word and tokenizer.unknown_id not in ids and ids not in words:
                break
        words[ids] = word, label
        if word != name:
            changes.append(f"{quoted(word)} stands for {quoted(label)}")
    if not changes:
        return start
    more = f", and likewise for {len(changes) - _MOST_NAMED} more" if len(changes) > _MOST_NAMED else ""
    changed = f"{prompt.model} cannot take every name as it is, so {', '.join(changes[:_MOST_NAMED])}{more}."
    return Preset(prompt.replace(words=list(words.values())), f"{start.description} {changed}")


def _other_words(name: str, uses: Counter[str]) -> Iterator[str]:
    """Ever shorter forms of a name, from the parts that no other name has, and any negation.

    A symbol has its name in Unicode.

    >>> list(_other_words("late or lost card", Counter(late=1, lost=1, card=2)))
    ['late lost', 'late', 'lost']
    """
    parts = _PART.findall(name) or unicodedata.name(name[0], "").lower().split()
    telling = [part for part in parts if not _FILLER.fullmatch(part)] or parts
    own = [part for part in telling if uses[part] <= 1 or part in _NEGATIONS] or telling
    for length in range(min(len(own), MAX_PIECES), 0, -1):
        yield _joined(own[:length])
    yield from own[1:]


def _joined(parts: Sequence[str]) -> str:
    return re.sub(rf"(?<={CHINESE.pattern}) (?={CHINESE.pattern})", "", " ".join(parts))
