"""Starting prompts whose label words the model can score, whatever the labels are called."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.starting import starting_prompt
from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message, Plural, joined
from promptlab.model.model import Model
from promptlab.model.tokens import PromptTokenizer
from promptlab.model.words import MAX_PIECES
from promptlab.prompt import Prompt
from promptlab.prompt.language import CHINESE
from promptlab.prompt.presets import Preset

_PART = re.compile(rf"{CHINESE.pattern}|(?:(?!{CHINESE.pattern})[^\W_])+")
_FILLER = re.compile("a|an|the|and|or|of|at|in|on|to|for|by|with|from|is|was|my")
_NEGATIONS = {"not", "no", "non", "never", "without", "不", "未", "没", "无", "非"}
_MAX_NAMED = 3


def runnable_start(load_model: Callable[[str], Model], data: Dataset) -> Preset:
    """Return the data's starting prompt, with label words that its model can score."""
    start = starting_prompt(data)
    try:
        prompt = runnable(load_model(start.prompt.model).tokenizer, start.prompt)
    except PromptlabError:
        return start  # running the prompt will report the model's error
    changes = [
        Message("{word} stands for {label}.", code="substitute-word", word=quoted(word), label=quoted(label))
        for word, label in prompt.words.pairs
        if (word, label) not in start.prompt.words.pairs
    ]
    if not changes:
        return start
    cause = Message(
        "{model} cannot use every label's name as a label word.", code="names-substituted", model=prompt.model
    )
    sentences = [start.description, cause, *changes[:_MAX_NAMED]]
    if (more := len(changes) - _MAX_NAMED) > 0:
        sentences.append(
            Plural(
                "{n} more label has a substitute.", "{n} more labels have substitutes.", more, code="more-substitutes"
            )
        )
    return Preset(prompt, joined(sentences))


def runnable(tokenizer: PromptTokenizer, prompt: Prompt) -> Prompt:
    """Replace each label word that is too long, is unknown to the model, or has the same tokens as another."""
    uses = Counter(part for name, _ in prompt.words.pairs for part in set(_PART.findall(name)))
    words: dict[tuple[int, ...], tuple[str, str]] = {}
    for name, label in prompt.words.pairs:
        for word in chain([name], _substitutes(name, uses), map(str, count(1))):
            ids = tuple(tokenizer.word_ids(prompt, word))
            if 0 < len(ids) <= tokenizer.longest_word and tokenizer.unknown_id not in ids and ids not in words:
                break
        words[ids] = word, label
    return prompt.replace(words=list(words.values()))


def split_names(tokenizer: PromptTokenizer, prompt: Prompt) -> Prompt:
    """Replace each label's name by its one-token words that no other name has. A name with none stays whole.

    A masked model guesses each of several masks without knowing the others, so it scores a whole name poorly.
    """
    parts = [
        {tuple(tokenizer.word_ids(prompt, part)): part for part in _PART.findall(name)}
        for name, _ in prompt.words.pairs
    ]
    uses = Counter(ids for of_name in parts for ids in of_name)
    words = []
    for (name, label), of_name in zip(prompt.words.pairs, parts, strict=True):
        own = [part for ids, part in of_name.items() if len(ids) == uses[ids] == 1 and not _FILLER.fullmatch(part)]
        words += [(word, label) for word in own or [name]]
    return prompt.replace(words=words)


def _substitutes(name: str, uses: Counter[str]) -> Iterator[str]:
    """Yield ever shorter forms of a name, made from its negations and the parts that no other name has.

    A symbol is replaced by its Unicode name.

    >>> list(_substitutes("late or lost card", Counter(late=1, lost=1, card=2)))
    ['late lost', 'late', 'lost']
    """
    parts = _PART.findall(name) or unicodedata.name(name[0], "").lower().split()
    content_words = [part for part in parts if not _FILLER.fullmatch(part)] or parts
    own = [part for part in content_words if uses[part] <= 1 or part in _NEGATIONS] or content_words
    for length in range(min(len(own), MAX_PIECES), 0, -1):
        yield _phrase(own[:length])
    yield from own[1:]


def _phrase(parts: Sequence[str]) -> str:
    """Join words with spaces, except between Chinese characters."""
    return re.sub(rf"(?<={CHINESE.pattern}) (?={CHINESE.pattern})", "", " ".join(parts))
