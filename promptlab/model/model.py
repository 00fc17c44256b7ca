"""A loaded model, and the plans by which texts go through it. This module runs no network, so it needs no torch."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np
from propcache import cached_property

from promptlab.messages import Message
from promptlab.model.checkpoint import LISTED
from promptlab.model.kinds import EncoderDecoderTokenizer, MaskedTokenizer
from promptlab.model.tokens import ENCODING_VERSION, Blank, Ids, PromptTokenizer, Tokens
from promptlab.model.words import Word
from promptlab.prompt import Prompt
from promptlab.prompt.settings import SETTINGS
from promptlab.prompt.soft import Soft, damaged
from promptlab.prompt.text import Text
from promptlab.scoring import Floats, Head, MaskStates, StateShape, word_log_probabilities

if TYPE_CHECKING:
    from promptlab.model.encoder import Encoder

PROBE = Prompt("The review: [X] It was [MASK].", {"good": 1, "bad": 0})


@dataclass(frozen=True)
class Supports:
    """What a model can do besides scoring words in a blank that comes last."""

    text_after_blank: bool
    holes: bool  # guessing words anywhere in a template or a sentence
    layers: bool  # a word's vector after each layer, drawn from both sides of it
    content_free: bool  # whether an empty text shows its bias well enough for tools to calibrate by that
    chat: bool
    instructions: bool  # whether it was tuned to answer a question with one of the options that the question lists


@dataclass(frozen=True, eq=False)
class Model:
    """A language model. Its tokenizer and its head score states, and only its encoder computes new ones."""

    name: str
    fingerprint: str
    tokenizer: PromptTokenizer
    head: Head
    load_encoder: Callable[[], "Encoder"]
    other_fingerprints: tuple[str, ...] = ()  # of the same files with other line ends
    base_languages: tuple[str, ...] = ()  # of the listed model that this one was trained from

    @cached_property
    def encoder(self) -> "Encoder":
        return self.load_encoder()

    @property
    def all_fingerprints(self) -> tuple[str, ...]:
        """The fingerprints by which a saved prompt may know this model's files."""
        return self.fingerprint, *self.other_fingerprints

    @property
    def languages(self) -> tuple[str, ...]:
        """The languages that the model knows, or none if that is not recorded."""
        return LISTED[self.name].languages if self.name in LISTED else self.base_languages

    @property
    def problem(self) -> Message | None:
        """Return a note for the user if the model could not use the GPU."""
        reason = self.encoder.why_on_cpu if "encoder" in vars(self) else None  # a network that is not loaded has none
        if reason is None:
            return None
        return Message(
            "{model} runs on the CPU. {reason} Set PROMPTLAB_DEVICE=cpu to skip the GPU.",
            code="model-on-cpu",
            model=self.name,
            reason=reason,
        )

    @property
    def seconds_per_token(self) -> float:
        """Return the pace of the latest runs, or of a probe if there has been no run."""
        return self.encoder.pace.seconds_per_token or self._probed_pace

    @cached_property
    def _probed_pace(self) -> float:
        return self.encoder.probe_pace(self.tokenizer.fill(PROBE, "a film " * 150))

    @property
    def supports(self) -> Supports:
        """Report which features work with this model, such as text after the blank and the chat format."""
        is_masked = isinstance(self.tokenizer, MaskedTokenizer)
        return Supports(
            text_after_blank=self.tokenizer.reads_after_blank,
            holes=is_masked,
            layers=is_masked,
            content_free=is_masked,
            chat=self.tokenizer.has_chat,
            instructions=isinstance(self.tokenizer, EncoderDecoderTokenizer) and not self.tokenizer.reads_after_blank,
        )

    def can_estimate(self, prompt: Prompt) -> bool:
        """Return whether the prompt can be estimated. Demonstrations or learned vectors change the text too much."""
        return self.encoder.can_estimate and not prompt.demonstrations and not self.soft_of(prompt)

    def soft_of(self, prompt: Prompt) -> Soft | None:
        """Return the prompt's learned vectors, unless they were trained for another template or another model."""
        soft = prompt.soft
        if soft is None or soft.made_for not in [soft_fingerprint(one, prompt) for one in self.all_fingerprints]:
            return None
        if soft.vectors.shape[1] != self.encoder.embeddings.shape[1]:
            raise damaged()
        return soft

    def input_plans(self, prompt: Prompt, words: Sequence[Word]) -> tuple["InputPlan", ...]:
        """Plan the passes that score these words: one for each number of masks, fewest first, or one for a decoder."""
        served: dict[Blank, list[Word]] = {}
        for word, blank in zip(words, self.tokenizer.blanks([word.ids for word in words]), strict=True):
            served.setdefault(blank, []).append(word)
        blanks = sorted(served, key=lambda blank: blank.masks)
        return tuple(InputPlan(self, prompt, blank, tuple(served[blank])) for blank in blanks)

    def state_key(self, prompt: Prompt, masks: int, continued: Sequence[Ids] = ()) -> str:
        """Hash everything that a mask state depends on, except the text."""
        recipe = [ENCODING_VERSION, self.fingerprint, *self.tokenizer.recipe(prompt), masks, *continued]
        if soft := self.soft_of(prompt):
            recipe.append([soft.tokens, soft.scales, soft.numbers])
        return hashlib.sha256(json.dumps(recipe).encode()).hexdigest()

    def describe(self, prompt: Prompt, masks: int) -> dict[str, Any]:
        """Return the notes that are stored beside a key, for people. They do not decide whether a state is used."""
        settings = [name for name, setting in SETTINGS.items() if setting.in_key]
        settings.remove("demonstrations")  # they may be a user's own texts, which the cache never holds
        return {
            "model": self.name,
            "fingerprint": self.fingerprint,
            "template": str(prompt.template),
            **{name: getattr(prompt, name) for name in settings},
            **({"soft": vars(soft)} if (soft := self.soft_of(prompt)) else {}),
            "masks": masks,
            "device": self.encoder.device,
            "precision": "float32",
            "torch": version("torch"),
            "transformers": version("transformers"),
        }


@dataclass(frozen=True, eq=False)
class InputPlan:
    """One way to put each text through the model, and the words that the states score.

    `InputPlan(model, prompt)` has a blank of one token, from which any word of one token can be scored.
    """

    model: Model
    prompt: Prompt
    blank: Blank = Blank()  # noqa: RUF009 - it is frozen
    words: tuple[Word, ...] = ()

    @cached_property
    def key(self) -> str:
        return self.model.state_key(self.prompt, self.blank.masks, self._continued)

    @property
    def shape(self) -> StateShape:
        return StateShape(self.blank.masks, self.model.head.weight.shape[1], len(self._continued))

    def describe(self) -> dict[str, Any]:
        return self.model.describe(self.prompt, self.blank.masks)

    def fill(self, text: Text) -> Tokens:
        """Put the text into the prompt's template, and return the tokens that the model reads."""
        tokens = self.model.tokenizer.fill(self.prompt, text, self.blank.masks)
        if self._learned:
            tokens = tokens.with_vectors(*self._learned)
        return replace(tokens, word_prefixes=self.blank.word_prefixes)

    @cached_property
    def _learned(self) -> tuple[Ids, Floats] | None:
        """The token ids and the vectors of the prompt's soft prompt, if the model reads one."""
        soft = self.model.soft_of(self.prompt)
        return (soft.tokens, soft.vectors) if soft else None

    def reduced(self, states: MaskStates) -> MaskStates:
        """Shrink a decoder's states: replace the word prefixes' vectors by one number for each longer word."""
        if not self._continued:
            return states
        head = self.model.head
        endings = [
            word_log_probabilities(states, head, np.array([ids[1:]]), self.blank.rows(ids)[1:])
            for ids in self._continued
        ]
        return replace(states, h=states.h[:, :1].copy(), z=states.z[:, :1].copy(), endings=np.hstack(endings))

    def log_probabilities(self, states: MaskStates) -> Floats:
        """Return the (n, words) log-probabilities, from reduced states."""
        in_blank = np.array([word.ids[: self.blank.masks] for word in self.words])
        found = word_log_probabilities(states, self.model.head, in_blank)
        if self._continued:
            place = {word.ids: place for place, word in enumerate(self.words)}
            found[:, [place[ids] for ids in self._continued]] += states.endings
        return found

    @cached_property
    def _continued(self) -> list[Ids]:
        """List the words that have more tokens than the blank has masks, as only a decoder's do."""
        return sorted(word.ids for word in self.words if len(word.ids) > self.blank.masks)


def soft_fingerprint(model_fingerprint: str, prompt: Prompt) -> str:
    """Hash the template and the model that a soft prompt's vectors belong to."""
    return hashlib.sha256(json.dumps([model_fingerprint, prompt.template.parts]).encode()).hexdigest()[:16]
