"""Template, Verbalizer and Prompt: frozen values whose syntax has been checked."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from promptlab.errors import Field, PromptlabError, quoted
from promptlab.labels import clean_label, merge_synonyms, sort_labels

MAX_TEXT = 200_000
MAX_TEMPLATE = 5_000
MAX_WORDS = 2_000
MAX_LABELS = 100
MAX_CELL = 200

DEFAULT_MODEL = "bert-base-uncased"
RULES = ("top-word", "mean", "sum")
CALIBRATIONS = ("none", "content-free", "sample")
KEEPS = ("start", "end", "both")

MASK, TEXT = "[MASK]", "[X]"
_SLOTS = {"[mask]": MASK, "<mask>": MASK, "[x]": TEXT, "{text}": TEXT}
_SLOT = re.compile(f"({'|'.join(map(re.escape, _SLOTS))})", re.IGNORECASE | re.ASCII)


def check_text(value: object, what: str, limit: int, field: Field) -> str:
    """Refuse what is not text, or is too much of it."""
    if not isinstance(value, str):
        raise PromptlabError(f"{what} must be text, not {type(value).__name__}.", field)
    if len(value) > limit:
        raise PromptlabError(f"{what} has {len(value):,} characters; the limit is {limit:,}.", field)
    if re.search("[\ud800-\udfff]", value):
        raise PromptlabError(f"{what} holds bytes that are not valid Unicode text.", field)
    return value


@dataclass(frozen=True)
class Template:
    """Literal strings around one MASK and one TEXT.

    >>> Template.parse("It was <mask>.").parts
    ('It was ', '[MASK]', '. ', '[X]')
    """

    source: str
    parts: tuple[str, ...]

    @classmethod
    def parse(cls, source: str) -> "Template":
        check_text(source, "The template", MAX_TEMPLATE, "template")
        pieces = _SLOT.split(source)
        pieces[1::2] = [_SLOTS[slot.lower()] for slot in pieces[1::2]]
        masks, texts = pieces.count(MASK), pieces.count(TEXT)
        if masks == 0:
            raise PromptlabError("Add [MASK] where the model should fill in a word.", "template")
        if masks > 1:
            raise PromptlabError(f"The template has {masks} [MASK]s. Keep exactly one.", "template")
        if texts > 1:
            raise PromptlabError(f"The template has {texts} [X]s. Keep at most one.", "template")
        if texts == 0:
            pieces[-1] += "" if pieces[-1][-1:].isspace() else " "
            pieces.append(TEXT)
        return cls(source, tuple(piece for piece in pieces if piece))

    @property
    def before_blank(self) -> str:
        """The literal that stands directly before the blank, if any."""
        before = self.parts[: self.parts.index(MASK)]
        return before[-1] if before and before[-1] != TEXT else ""

    def __str__(self) -> str:
        return self.source


Rows = Mapping[str, Any] | Iterable[Sequence[Any]]


@dataclass(frozen=True)
class Verbalizer:
    """Words and their labels. `left_out` describes the half-filled rows of the table."""

    pairs: tuple[tuple[str, str], ...]
    left_out: tuple[str, ...] = ()

    @classmethod
    def parse(cls, rows: Rows) -> "Verbalizer":
        filled: dict[tuple[str, str], None] = {}
        left_out = []
        for number, (word, label) in enumerate(_cells(rows), start=1):
            if word and label:
                filled[word, clean_label(label)] = None
            elif word or label:
                lack = f"{quoted(word)} has no label" if word else f"{quoted(label)} has no word"
                left_out.append(f"Row {number} is left out: {lack}.")
            if len(filled) > MAX_WORDS:
                raise too_many_words()
        labels = merge_synonyms([label for _, label in filled])
        pairs = tuple(dict.fromkeys(zip((word for word, _ in filled), labels, strict=True)))
        verbalizer = cls(pairs, tuple(left_out))
        count = len(verbalizer.labels)
        if count > MAX_LABELS:
            raise PromptlabError(f"There are {count:,} labels; the limit is {MAX_LABELS}.", "words")
        if count < 2:
            have = f"Every word is under {quoted(pairs[0][1])}" if pairs else "There are no label words"
            message = f"{have}. Two labels are needed, each with at least one word."
            raise PromptlabError(" ".join([message, *left_out[:1]]), "words")
        return verbalizer

    @property
    def labels(self) -> tuple[str, ...]:
        return sort_labels(label for _, label in self.pairs)


def too_many_words() -> PromptlabError:
    return PromptlabError(f"There are too many label words; the limit is {MAX_WORDS:,}.", "words")


def _cells(rows: Rows) -> Iterable[tuple[str, str]]:
    if isinstance(rows, str) or not isinstance(rows, Iterable):
        raise PromptlabError("The label words must be a list of [word, label] pairs.", "words")
    for number, row in enumerate(rows.items() if isinstance(rows, Mapping) else rows, start=1):
        if not isinstance(row, list | tuple) or len(row) > 2 or any(isinstance(cell, list | dict) for cell in row):
            raise PromptlabError(f"Row {number} must be a [word, label] pair, not {quoted(row)}.", "words")
        cells = ["" if cell is None else str(cell).strip() for cell in (*row, "", "")[:2]]
        word, label = (check_text(cell, f"A cell in row {number}", MAX_CELL, "words") for cell in cells)
        yield word, label


@dataclass(frozen=True, init=False)
class Prompt:
    """Everything that decides a prediction, except the text.

    >>> Prompt("It was [MASK]. [X]", {"good": "positive", "bad": "negative"}).labels
    ('negative', 'positive')
    """

    template: Template
    words: Verbalizer
    model: str
    rule: str
    calibration: str
    max_tokens: int
    keep: str
    strip_markup: bool

    def __init__(
        self,
        template: str | Template,
        words: Rows | Verbalizer,
        *,
        model: str = DEFAULT_MODEL,
        rule: str = "top-word",
        calibration: str = "none",
        max_tokens: int = 512,
        keep: str = "start",
        strip_markup: bool = False,
    ) -> None:
        model = check_text(model, "The model's name", 1_000, "model").strip()
        if not model:
            raise PromptlabError("Choose a model, or type a Hub id or a folder.", "model")
        if isinstance(max_tokens, bool) or not isinstance(max_tokens, Real) or max_tokens < 1 or max_tokens % 1 != 0:
            message = f"The token limit must be a whole number above 0, not {quoted(max_tokens)}."
            raise PromptlabError(message, "options")
        if not isinstance(strip_markup, bool):
            raise PromptlabError(f"strip_markup must be true or false, not {quoted(strip_markup)}.", "options")
        vars(self).update(
            template=template if isinstance(template, Template) else Template.parse(template),
            words=words if isinstance(words, Verbalizer) else Verbalizer.parse(words),
            model=model,
            rule=_one_of(RULES, rule, "rule"),
            calibration=_one_of(CALIBRATIONS, calibration, "calibration"),
            max_tokens=int(max_tokens),
            keep=_one_of(KEEPS, keep, "part to keep"),
            strip_markup=strip_markup,
        )

    @staticmethod
    def preset(name: str) -> "Prompt":
        from promptlab import prompt_file  # which builds on this module

        return prompt_file.preset(name).prompt

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Prompt":
        from promptlab import prompt_file

        return prompt_file.read_prompt(Path(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        from promptlab import prompt_file

        prompt_file.write_prompt(self, Path(path))

    def replace(self, **changes: Any) -> "Prompt":
        """A copy with some settings changed."""
        return Prompt(**vars(self) | changes)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.words.labels

    def same_as(self, other: "Prompt") -> bool:
        """Equal but for the table's order and the spelling of the slots."""
        ours, theirs = (
            vars(prompt) | {"template": prompt.template.parts, "words": set(prompt.words.pairs)}
            for prompt in (self, other)
        )
        return ours == theirs


def _one_of(choices: tuple[str, ...], value: str, what: str) -> str:
    if value not in choices:
        raise PromptlabError(f"The {what} must be one of {', '.join(choices)}; not {quoted(value)}.", "options")
    return value
