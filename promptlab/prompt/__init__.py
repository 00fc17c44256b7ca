"""Prompt: a frozen value whose syntax has been checked. Users' pickles name it as promptlab.prompt.Prompt."""

import os
from dataclasses import dataclass, fields
from numbers import Real
from pathlib import Path
from typing import Any

from promptlab import scoring
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt.checks import check_text
from promptlab.prompt.file import ADDED_IN_2, document_of, preset_path, read_document, settings_in, write_document
from promptlab.prompt.template import Template
from promptlab.prompt.verbalizer import Rows, Verbalizer

DEFAULT_MODEL = "bert-base-uncased"
RULES = tuple(scoring.RULES)
CALIBRATIONS = ("none", "content-free", "sample")
KEEPS = ("start", "end", "both")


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
    as_clause: bool
    task: str | None  # the id of the task that it was written for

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
        as_clause: bool = False,
        task: str | None = None,
    ) -> None:
        model = check_text(model, "The model's name", 1_000, "model").strip()
        if not model:
            raise PromptlabError("Choose a model, or type a Hub id or a folder.", "model")
        if isinstance(max_tokens, bool) or not isinstance(max_tokens, Real) or max_tokens < 1 or max_tokens % 1 != 0:
            message = f"The token limit must be a whole number above 0, not {quoted(max_tokens)}."
            raise PromptlabError(message, "options")
        vars(self).update(
            template=template if isinstance(template, Template) else Template.parse(template),
            words=words if isinstance(words, Verbalizer) else Verbalizer.parse(words),
            model=model,
            rule=_one_of(RULES, rule, "rule"),
            calibration=_one_of(CALIBRATIONS, calibration, "calibration"),
            max_tokens=int(max_tokens),
            keep=_one_of(KEEPS, keep, "part to keep"),
            strip_markup=_true_or_false(strip_markup, "strip_markup"),
            as_clause=_true_or_false(as_clause, "as_clause"),
            task=None if task is None else check_text(task, "The task", 100, "options") or None,
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Older pickles lack the newer settings."""
        vars(self).update(state | {name: state.get(name, off) for name, off in ADDED_IN_2.items()})

    @staticmethod
    def preset(name: str) -> "Prompt":
        return Prompt.load(preset_path(name))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Prompt":
        document = read_document(Path(path))
        try:
            return from_document(document)
        except PromptlabError as error:
            raise PromptlabError(f"{Path(path).name}: {error}") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        write_document(to_document(self), Path(path))

    def replace(self, **changes: Any) -> "Prompt":
        """A copy with some settings changed."""
        return Prompt(**vars(self) | changes)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.words.labels

    def same_as(self, other: "Prompt") -> bool:
        """Equal but for the table's order, the spelling of the slots, and the task."""
        ours, theirs = (
            vars(prompt) | {"template": prompt.template.parts, "words": set(prompt.words.pairs), "task": None}
            for prompt in (self, other)
        )
        return ours == theirs


def to_document(prompt: Prompt) -> dict[str, Any]:
    """The prompt as the JSON object that files, links and trials hold."""
    words = [list(pair) for pair in prompt.words.pairs]
    return document_of(vars(prompt) | {"template": str(prompt.template), "words": words})


def describe(prompt: Prompt) -> dict[str, Any]:
    """Its settings, for people to read."""
    settings = {name: value for name, value in vars(prompt).items() if name != "task"}
    return settings | {"template": str(prompt.template), "words": ", ".join(map("=".join, prompt.words.pairs))}


def from_document(document: object) -> Prompt:
    return Prompt(**settings_in(document, [field.name for field in fields(Prompt)]))


def _true_or_false(value: bool, name: str) -> bool:
    if not isinstance(value, bool):
        raise PromptlabError(f"{name} must be true or false, not {quoted(value)}.", "options")
    return value


def _one_of(choices: tuple[str, ...], value: str, what: str) -> str:
    if value not in choices:
        raise PromptlabError(f"The {what} must be one of {', '.join(choices)}; not {quoted(value)}.", "options")
    return value
