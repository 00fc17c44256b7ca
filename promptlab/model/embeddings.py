"""Sentence embeddings: the mean of MiniLM's last layer, scaled to length 1."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import transformers

from promptlab.model import auxiliary
from promptlab.model.checkpoint import Listed
from promptlab.prompt.head import LearnedHead, damaged_head
from promptlab.scoring import Floats

if TYPE_CHECKING:
    from torch import Tensor

    from promptlab.model.auxiliary_network import Auxiliary

ENGLISH = Listed("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 90)
MULTILINGUAL = Listed(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", 480, ()
)
EMBEDDINGS = {listed.name: listed for listed in (ENGLISH, MULTILINGUAL)}
_MAX_TOKENS = 256  # as sentence-transformers runs the English model


def embeddings_for(language: str) -> Listed:
    return ENGLISH if language == "english" else MULTILINGUAL


def embedder_of(head: LearnedHead) -> Listed:
    """Return the embedding model that a head names. No other model can be named, so a prompt downloads no other."""
    if head.embeddings not in EMBEDDINGS:
        raise damaged_head()
    return EMBEDDINGS[head.embeddings]


def _load(listed: Listed) -> "Auxiliary":
    return _kept_in_memory(listed.repo, auxiliary.locate(listed))


@lru_cache(maxsize=len(EMBEDDINGS))  # a head needs an embedding of every new text
def _kept_in_memory(name: str, folder: Path) -> "Auxiliary":
    from promptlab.model.auxiliary_network import load  # here, because it imports torch

    return load(name, folder, transformers.AutoModel)


def embedding_width(listed: Listed) -> int:
    """Return the number of units in the model's embeddings."""
    return _load(listed).network.config.hidden_size


def embed(listed: Listed, texts: Sequence[str]) -> Floats:
    """Return the texts' embeddings, (n, e)."""
    from torch.nn.functional import normalize  # here, because scoring from a pack needs no torch

    model = _load(listed)

    def mean_state(ids: "Tensor", mask: "Tensor") -> "Tensor":
        states = model.network(input_ids=ids, attention_mask=mask).last_hidden_state
        return normalize((states * mask[..., None]).sum(dim=1))

    return model.run(mean_state, model.tokenize(texts, limit=_MAX_TOKENS))
