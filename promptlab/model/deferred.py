"""Opening a listed model without its network, which is loaded only when a text has to go through it.

Scoring states from a pack or the cache takes only the tokenizer and the head. Both can be read from the model's files
without torch, whose import would take longer than the rest of such a command.
"""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import transformers
from safetensors import safe_open

from promptlab.model import integrity
from promptlab.model.kinds import MaskedTokenizer
from promptlab.model.model import Model
from promptlab.model.pretrained import BUILDING, reading_checkpoint
from promptlab.scoring import Head

if TYPE_CHECKING:
    from promptlab.model.encoder import Encoder


class Layout(NamedTuple):
    """The names of a model's tokenizer class in transformers, and of its head's tensors in its weights file."""

    tokenizer: str
    weight: str
    bias: str


_BERT = Layout("BertTokenizer", "bert.embeddings.word_embeddings.weight", "cls.predictions.bias")
_ROBERTA = Layout("RobertaTokenizer", "roberta.embeddings.word_embeddings.weight", "lm_head.bias")
# The masked models that have packs. Their revisions are pinned, so their layouts cannot change.
LAYOUTS = {"bert-base-uncased": _BERT, "bert-base-chinese": _BERT, "roberta-base": _ROBERTA, "roberta-large": _ROBERTA}


def open_deferred(name: str, folder: Path) -> Model:
    """Read the tokenizer and the head of a model in LAYOUTS."""
    layout = LAYOUTS[name]
    fingerprint, *others = integrity.checked_fingerprints(name, folder)
    with reading_checkpoint(name, folder) as options, safe_open(folder / "model.safetensors", "numpy") as weights:
        head = Head(weights.get_tensor(layout.weight), weights.get_tensor(layout.bias))
        original = getattr(transformers, layout.tokenizer).from_pretrained(folder, **options)
    tokenizer = MaskedTokenizer(original, original.model_max_length)

    @cache
    def build_encoder() -> "Encoder":
        from promptlab.model.loading import encoder_of, read_network

        return encoder_of(name, read_network(name, folder)[0], tokenizer)

    def load_encoder() -> "Encoder":
        with BUILDING:  # so that two threads that ask at once get one copy
            return build_encoder()

    return Model(name, fingerprint, tokenizer, head, load_encoder, tuple(others))
