"""Loading a masked language model, a decoder or a T5, and refusing anything else."""

import gc
import hashlib
import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
import transformers.modeling_utils  # here, so that no job imports it while another thread imports Gradio
from propcache import cached_property

from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message
from promptlab.model import integrity
from promptlab.model.checkpoint import LISTED
from promptlab.model.device import best_device
from promptlab.model.encoder import Encoder, fast_path_class
from promptlab.model.forward.plain import NoLinearHeadError
from promptlab.model.kinds import SENTINEL, DecoderTokenizer, EncoderDecoderTokenizer, MaskedTokenizer
from promptlab.model.pretrained import is_decoder, loader_for, no_head, read_config, reading_checkpoint
from promptlab.model.tokens import ENCODING_VERSION, Blank, Ids, PromptTokenizer, Tokens
from promptlab.model.words import Word
from promptlab.prompt import Prompt
from promptlab.prompt.settings import SETTINGS
from promptlab.prompt.soft import Soft, damaged
from promptlab.prompt.text import Text
from promptlab.scoring import Floats, MaskStates, StateShape, word_log_probabilities

_PROBE = Prompt("The review: [X] It was [MASK].", {"good": 1, "bad": 0})
_MIN_SENTINEL_PROBABILITY = 1e-6  # t5-small gives its sentinel about 0.1, and FLAN-T5 about 1e-18


@dataclass(frozen=True)
class Supports:
    """What a model can do besides scoring words in a blank that comes last."""

    text_after_blank: bool
    holes: bool  # guessing words anywhere in a template or a sentence
    layers: bool  # a word's vector after each layer, drawn from both sides of it
    estimates: bool  # for some prompts: see `Model.can_estimate`
    content_free: bool  # whether an empty text shows its bias well enough for tools to calibrate by that
    chat: bool
    instructions: bool  # whether it was tuned to answer a question with one of the options that the question lists


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    fingerprint: str
    tokenizer: PromptTokenizer
    encoder: Encoder
    other_fingerprints: tuple[str, ...] = ()  # of the same files with other line ends
    base_languages: tuple[str, ...] = ()  # of the listed model that this one was trained from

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
        if (reason := self.encoder.why_on_cpu) is None:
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
        return self.encoder.probe_pace(self.tokenizer.fill(_PROBE, "a film " * 150))

    @property
    def supports(self) -> Supports:
        """Report which features work with this model, such as text after the blank and the chat format."""
        is_masked = isinstance(self.tokenizer, MaskedTokenizer)
        return Supports(
            text_after_blank=self.tokenizer.reads_after_blank,
            holes=is_masked,
            layers=is_masked,
            estimates=self.encoder.can_estimate,
            content_free=is_masked,
            chat=self.tokenizer.has_chat,
            instructions=isinstance(self.tokenizer, EncoderDecoderTokenizer) and not self.tokenizer.reads_after_blank,
        )

    def can_estimate(self, prompt: Prompt) -> bool:
        """Return whether the prompt can be estimated. Demonstrations or learned vectors change the text too much."""
        return self.supports.estimates and not prompt.demonstrations and not self.soft_of(prompt)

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
            "torch": str(torch.__version__),
            "transformers": transformers.__version__,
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
        return StateShape(self.blank.masks, self.model.encoder.head.weight.shape[1], len(self._continued))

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
        head = self.model.encoder.head
        endings = [
            word_log_probabilities(states, head, np.array([ids[1:]]), self.blank.rows(ids)[1:])
            for ids in self._continued
        ]
        return replace(states, h=states.h[:, :1].copy(), z=states.z[:, :1].copy(), endings=np.hstack(endings))

    def log_probabilities(self, states: MaskStates) -> Floats:
        """Return the (n, words) log-probabilities, from reduced states."""
        in_blank = np.array([word.ids[: self.blank.masks] for word in self.words])
        found = word_log_probabilities(states, self.model.encoder.head, in_blank)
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


BUILDING = threading.Lock()  # transformers patches torch globally while it loads


def build_model(name: str, folder: Path) -> Model:
    """Load the model in `folder`, and put it on the best device. The caller must hold BUILDING."""
    fingerprint, *others = integrity.checked_fingerprints(name, folder)
    network, original = read_network(name, folder)
    tokenizer = _prompt_tokenizer(network, original)
    # Words of several tokens, so that a decoder's fast path is checked on word prefixes too.
    blank = tokenizer.blanks([(5,), (6, 7, 8), (7, 6)])[0]
    probe = replace(tokenizer.fill(_PROBE, "A film."), word_prefixes=blank.word_prefixes)
    device = best_device(has_fast_path=fast_path_class(network.config) is not None)
    try:
        encoder = Encoder(network, probe, device)
    except NoLinearHeadError as error:
        message = Message(
            "{model} does not end in one linear layer over its vocabulary, which promptlab needs. Choose another "
            "model.",
            code="no-linear-head",
            model=quoted(name),
        )
        raise PromptlabError(message, "model") from error
    languages = tuple(getattr(network.config, "promptlab_languages", ()))
    del network
    gc.collect()  # the fast path has its own copy of the weights
    return Model(name, fingerprint, tokenizer, encoder, tuple(others), languages)


def read_network(name: str, folder: Path) -> tuple[Any, Any]:
    """Return the frozen float32 network and its tokenizer, as transformers loads them."""
    config = read_config(name, folder)
    loader = loader_for(config)
    with reading_checkpoint(name, folder) as options:
        network, report = loader.from_pretrained(
            folder, config=config, dtype=torch.float32, output_loading_info=True, **options
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
    if report["missing_keys"] or (tokenizer.mask_token is None and loader is transformers.AutoModelForMaskedLM):
        raise no_head(name)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise PromptlabError(
            Message(
                "{model} has no fast tokenizer (tokenizer.json), which promptlab needs. Choose another model.",
                code="no-fast-tokenizer",
                model=quoted(name),
            ),
            "model",
        )
    network.config.use_cache = False
    return network.eval().requires_grad_(False), tokenizer


def _prompt_tokenizer(network: Any, tokenizer: Any) -> PromptTokenizer:
    """Return the tokenizer for the network's kind of model."""
    config, positions = network.config, _positions(network, tokenizer)
    if loader_for(config) is transformers.AutoModelForSeq2SeqLM:
        start_id = getattr(config, "decoder_start_token_id", None) or config.pad_token_id
        fills_blanks = _fills_blanks(network, tokenizer, start_id)
        return EncoderDecoderTokenizer(tokenizer, positions, start_id, fills_blanks=fills_blanks)
    return DecoderTokenizer(tokenizer, positions) if is_decoder(config) else MaskedTokenizer(tokenizer, positions)


@torch.inference_mode()
def _fills_blanks(network: Any, tokenizer: Any, start_id: int) -> bool:
    """Return whether a T5 may answer a text that has a sentinel with that sentinel. No configuration says so."""
    if SENTINEL not in tokenizer.all_special_tokens:
        return False
    ids = tokenizer(f"Thank you {SENTINEL} me to your party last week.", return_tensors="pt").input_ids
    p = network(input_ids=ids, decoder_input_ids=torch.tensor([[start_id]])).logits[0, 0].softmax(dim=0)
    return bool(p[tokenizer.convert_tokens_to_ids(SENTINEL)] > _MIN_SENTINEL_PROBABILITY)


def _positions(network: Any, tokenizer: Any) -> int:
    """Return how many tokens the model can read. RoBERTa starts counting after its padding index."""
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    positions = getattr(network.config.get_text_config(), "max_position_embeddings", 512)
    positions -= 0 if padding is None else padding + 1
    return int(min(positions, tokenizer.model_max_length))
