"""Prompt: a frozen value whose syntax has been checked. Users' pickles name it as promptlab.prompt.Prompt."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from promptlab.errors import PromptlabError
from promptlab.host import trained_models
from promptlab.messages import Message
from promptlab.prompt.chosen import Chosen
from promptlab.prompt.demonstrations import with_prompt_labels
from promptlab.prompt.file import (
    FORMAT,
    IN_FOLDER,
    OWN_FOLDER,
    VERSION,
    preset_path,
    read_document,
    settings_in,
    with_own_folder,
    write_document,
)
from promptlab.prompt.head import LearnedHead
from promptlab.prompt.labels import spelled
from promptlab.prompt.settings import DEFAULT_MODEL as DEFAULT_MODEL
from promptlab.prompt.settings import DEFAULTS, SETTINGS, Settings
from promptlab.prompt.template import Template
from promptlab.prompt.text import Pair, Text, parts_of
from promptlab.prompt.verbalizer import Rows, Verbalizer


@dataclass(frozen=True, init=False)
class Prompt(Settings):
    """Everything that decides a prediction, except the text. The keyword arguments are the fields of Settings.

    >>> Prompt("It was [MASK]. [X]", {"good": "positive", "bad": "negative"}, rule="mean").labels
    ('negative', 'positive')
    """

    template: Template
    words: Verbalizer

    def __init__(self, template: str | Template, words: Rows | Verbalizer, **settings: Any) -> None:
        checked = {name: SETTINGS[name].check(value) for name, value in vars(Settings(**settings)).items()}
        vars(self).update(
            template=template if isinstance(template, Template) else Template.parse(template),
            words=words if isinstance(words, Verbalizer) else Verbalizer.parse(words),
            **checked,
        )
        vars(self).update(demonstrations=with_prompt_labels(self.demonstrations, self.labels))
        if self.head and self.head.fitted_for != _fingerprint(self, counts_head=False):
            vars(self).update(head=LearnedHead())  # an edit retires the head

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Load a pickle of any release. An older one lacks the newer settings, and needs its template parsed again."""
        vars(self).update(vars(Prompt(**state | {"template": str(state["template"])})))

    @staticmethod
    def preset(name: str) -> "Prompt":
        return Prompt.load(preset_path(name))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Prompt":
        """Load a prompt from a prompt file, or from a trained model's folder."""
        path = trained_models.after_move(Path(path))
        file = path / IN_FOLDER if os.path.isdir(path) else path  # noqa: PTH112 - Path's may raise
        document = read_document(file)
        try:
            prompt, located = from_document(document), with_own_folder(document, file.parent)
            return prompt if located is document else with_model_name(prompt, located["model"])
        except PromptlabError as error:
            raise PromptlabError(
                Message("{file}: {problem}", code="bad-prompt-file", file=file.name, problem=error.message)
            ) from error

    def save(self, path: str | os.PathLike[str]) -> None:
        prompt, is_beside_model = self.replace(head=self.fitted_head), Path(self.model) == Path(path).parent.resolve()
        write_document(to_document(with_model_name(prompt, OWN_FOLDER) if is_beside_model else prompt), Path(path))

    def replace(self, **changes: Any) -> "Prompt":
        """Return a copy with some settings changed."""
        return Prompt(**vars(self) | changes)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.words.labels

    @property
    def fitted_head(self) -> LearnedHead | None:
        """The head that gives the prompt's answers, or None if the label words do."""
        return self.head if self.head and self.head.weights else None

    @property
    def shown(self) -> list[tuple[Text, str]]:
        """Each demonstration's text, with the word that fills its blank: the first word of its label."""
        first = {label: word for word, label in reversed(self.words.pairs)}
        return [(text, first[label]) for text, label in self.demonstrations]

    def same_as(self, other: "Prompt") -> bool:
        """Compare two prompts, ignoring the order of the words, the spelling of the slots, and each prompt's origin."""
        return _identity(self) == _identity(other)


def _identity(prompt: Prompt, *, counts_head: bool = True) -> list[object]:
    """List what decides the prompt's predictions. Defaults are omitted, so a new setting changes no fingerprint."""
    used = [(name, value) for name, value in changed_settings(prompt).items() if SETTINGS[name].decides]
    used += [("head", True)] if prompt.head and counts_head else []
    return [prompt.template.parts, sorted(prompt.words.pairs), used, *(word for _, word in prompt.shown)]


def _fingerprint(prompt: Prompt, *, counts_head: bool = True) -> str:
    return hashlib.sha256(json.dumps(_identity(prompt, counts_head=counts_head)).encode()).hexdigest()[:16]


def with_head(prompt: Prompt, head: LearnedHead) -> Prompt:
    """Give the prompt a head that was fitted to its label scores and hidden states."""
    return prompt.replace(head=replace(head, fitted_for=_fingerprint(prompt, counts_head=False)))


def changed_settings(prompt: Prompt) -> dict[str, Any]:
    """Return the settings that differ from their defaults, as JSON values."""
    plain = vars(prompt) | {"priors": dict(prompt.priors), "chosen": prompt.chosen and vars(prompt.chosen)}
    plain["soft"] = prompt.soft and vars(prompt.soft)
    plain["head"] = prompt.head and vars(prompt.head)
    plain["demonstrations"] = [
        [list(text) if isinstance(text, Pair) else text, label] for text, label in prompt.demonstrations
    ]
    return {name: plain[name] for name, default in DEFAULTS.items() if getattr(prompt, name) != default}


def spelled_as(prompt: Prompt, spellings: Sequence[str]) -> Prompt:
    """Record how the user writes the labels, so that the prompt's file and its predictions write them so too."""
    written = spelled(prompt.labels, [*spellings, *prompt.words.spellings])
    return prompt.replace(words=replace(prompt.words, spellings=tuple(written)))


def chosen_on(prompt: Prompt, text_hashes: Iterable[bytes]) -> Prompt:
    """Record that the prompt was fitted to these rows' labels."""
    return prompt.replace(chosen=(prompt.chosen or Chosen()).with_rows(text_hashes))


def compared_on(prompt: Prompt, text_hashes: Iterable[bytes]) -> Prompt:
    """Record that the prompt was chosen among others by its accuracy on these rows."""
    return prompt.replace(chosen=(prompt.chosen or Chosen()).with_compared(text_hashes))


def with_held_out_accuracy(prompt: Prompt, correct: Sequence[bool]) -> Prompt:
    """Record the accuracy on rows that were held out while the prompt was fitted. It lasts until the next edit."""
    if prompt.chosen is None or not len(correct):
        return prompt
    accuracy = float(sum(correct) / len(correct))
    return prompt.replace(
        chosen=replace(prompt.chosen, accuracy=accuracy, n=len(correct), measured_for=_fingerprint(prompt))
    )


def held_out_accuracy(prompt: Prompt) -> float | None:
    """Return the recorded held-out accuracy, or None if there is none or the prompt has been edited since."""
    return prompt.chosen.accuracy if prompt.chosen and prompt.chosen.measured_for == _fingerprint(prompt) else None


def with_model_name(prompt: Prompt, name: str) -> Prompt:
    """Give the prompt's model another name, as when its folder moves. That is no edit, so its records stay."""
    renamed = prompt.replace(model=name)
    if prompt.fitted_head:
        renamed = with_head(renamed, prompt.fitted_head)
    if prompt.chosen is None or held_out_accuracy(prompt) is None:
        return renamed
    return renamed.replace(chosen=replace(prompt.chosen, measured_for=_fingerprint(renamed)))


def to_document(prompt: Prompt) -> dict[str, Any]:
    """Convert the prompt to the JSON object that files, links and trials hold."""
    written = dict(zip(prompt.labels, spelled(prompt.labels, prompt.words.spellings), strict=True))
    words = [[word, written[label]] for word, label in prompt.words.pairs]
    readable = {name: value for name, value in describe(prompt).items() if name != "soft"}
    settings = readable | {"words": words, "demonstrations": []} | changed_settings(prompt)
    return {"format": FORMAT, "version": VERSION, **settings}


def from_document(document: object) -> Prompt:
    """Make a prompt from the JSON object that files, links and trials hold."""
    return Prompt(**settings_in(document, ["template", "words", *SETTINGS]))


def describe(prompt: Prompt) -> dict[str, Any]:
    """Return the template, the label words and the settings in a readable form."""
    settings = {name: getattr(prompt, name) for name, setting in SETTINGS.items() if setting.decides}
    settings["soft"] = prompt.soft.title if prompt.soft else ""
    settings["demonstrations"] = "\n".join(
        f"{' / '.join(parts_of(text))} → {label}" for text, label in prompt.demonstrations
    )
    return {"template": str(prompt.template), "words": ", ".join(map("=".join, prompt.words.pairs)), **settings}
