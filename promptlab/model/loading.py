"""Loading a masked language model, and refusing anything else."""

import gc
import hashlib
import json
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from propcache import cached_property

from promptlab.errors import PromptlabError, quoted
from promptlab.model import checkpoint
from promptlab.model.device import best_device
from promptlab.model.encoder import Encoder
from promptlab.model.plain import NoLinearHeadError
from promptlab.model.tokens import ENCODING_VERSION, PromptTokenizer
from promptlab.prompt import Prompt
from promptlab.prompt.settings import SETTINGS

_PROBE = Prompt("It was [MASK]. [X]", {"good": 1, "bad": 0})


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    fingerprint: str
    tokenizer: PromptTokenizer
    encoder: Encoder

    @property
    def problem(self) -> str | None:
        """For the user, if a GPU was tried in vain."""
        reason = self.encoder.why_on_cpu
        return reason and f"{self.name} runs on the CPU, because {reason}. Set PROMPTLAB_DEVICE=cpu to skip the GPU."

    @property
    def seconds_per_token(self) -> float:
        """The pace of the latest runs, or of a probe until there has been one."""
        return self.encoder.pace.seconds_per_token or self._probed_pace

    @cached_property
    def _probed_pace(self) -> float:
        return self.encoder.probe_pace(self.tokenizer.fill(_PROBE, "a film " * 150))

    def state_key(self, prompt: Prompt, masks: int) -> str:
        """Covers all that a mask state depends on, except the text."""
        recipe = [ENCODING_VERSION, self.fingerprint, *self.tokenizer.recipe(prompt), masks]
        return hashlib.sha256(json.dumps(recipe).encode()).hexdigest()

    def describe(self, prompt: Prompt, masks: int) -> dict[str, Any]:
        """What is recorded beside a key, for people. None of it decides whether a state is used."""
        return {
            "model": self.name,
            "fingerprint": self.fingerprint,
            "template": str(prompt.template),
            **{name: getattr(prompt, name) for name, setting in SETTINGS.items() if setting.in_key},
            "masks": masks,
            "device": self.encoder.device,
            "precision": "float32",
            "torch": str(torch.__version__),
            "transformers": transformers.__version__,
        }


BUILDING = threading.Lock()  # transformers patches torch globally while it loads


def build_model(name: str, folder: Path) -> Model:
    """Call it under BUILDING."""
    network, original = read_network(name, folder)
    tokenizer = PromptTokenizer(original, _positions(network, original))
    try:
        encoder = Encoder(network, tokenizer.fill(_PROBE, "A film."), best_device())
    except NoLinearHeadError as error:
        message = f"{quoted(name)} does not end in one linear layer over its vocabulary, which promptlab needs."
        raise PromptlabError(message, "model") from error
    del network
    gc.collect()  # the fast path has its own copy of the weights
    return Model(name, checkpoint.fingerprint(folder), tokenizer, encoder)


def read_network(name: str, folder: Path) -> tuple[Any, Any]:
    options: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(folder, **options)
        if type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
            raise checkpoint.no_head(name)
        network, report = transformers.AutoModelForMaskedLM.from_pretrained(
            folder, config=config, dtype=torch.float32, output_loading_info=True, **options
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
    except PromptlabError:
        raise
    except Exception as error:  # a damaged checkpoint fails in any of several libraries
        remote = "trust_remote_code" in str(error)
        cause = "it needs its own code, which promptlab never runs" if remote else str(error).partition("\n")[0]
        cause = cause.replace(str(folder), name).rstrip(".")
        raise PromptlabError(f"{quoted(name)} could not be loaded: {cause}.", "model") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    if report["missing_keys"] or tokenizer.mask_token is None:
        raise checkpoint.no_head(name)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise PromptlabError(f"{quoted(name)} has no fast tokenizer (tokenizer.json), which promptlab needs.", "model")
    return network.eval().requires_grad_(False), tokenizer


def _positions(network: Any, tokenizer: Any) -> int:
    """How many tokens the model can read. RoBERTa starts counting after its padding index."""
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    positions = getattr(network.config, "max_position_embeddings", 512) - (0 if padding is None else padding + 1)
    return int(min(positions, tokenizer.model_max_length))
