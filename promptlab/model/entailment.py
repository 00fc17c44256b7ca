"""Zero-shot classification by entailment (Yin, Hay and Roth 2019): does the text imply “This example is NAME.”?"""

from collections.abc import Sequence
from copy import deepcopy
from math import ceil
from typing import TYPE_CHECKING, Any

import transformers

from promptlab.model import auxiliary
from promptlab.model.checkpoint import Listed
from promptlab.scoring import Floats

if TYPE_CHECKING:
    from torch import Tensor

ENGLISH = Listed("MoritzLaurer/deberta-v3-base-zeroshot-v2.0", "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8", 380, ())
MULTILINGUAL = Listed(
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7", "b5113eb38ab63efdd7f280f8c144ea8b13f978ce", 570, ()
)
NO_TOPIC_SCORES = {ENGLISH: -3.0, MULTILINGUAL: 1.5}  # a text whose best name scores less seldom fits any name
HYPOTHESIS = "This example is {}."
_MAX_TOKENS = 160  # each text is read once for every name, so a long text is truncated early
_DISTANCE_STEP = 16


def entailment_for(language: str) -> Listed:
    return ENGLISH if language == "english" else MULTILINGUAL


class Entailment:
    def __init__(self, listed: Listed) -> None:
        from promptlab.model.auxiliary_network import load  # here, because it imports torch

        self._model = load(listed.repo, auxiliary.locate(listed), transformers.AutoModelForSequenceClassification)

    def scores(self, texts: Sequence[str], names: Sequence[str]) -> Floats:
        """Return how strongly each text implies the name beside it, (n,). The scale is that of log-odds."""
        hypotheses = [HYPOTHESIS.format(name) for name in names]
        logits = self._model.run(self._logits, self._model.tokenize(texts, hypotheses, limit=_MAX_TOKENS))
        entailment = self._model.network.config.label2id["entailment"]
        return 2 * (logits[:, entailment] - logits.mean(axis=1))

    def _logits(self, ids: "Tensor", mask: "Tensor") -> "Tensor":
        distance, variants = _DISTANCE_STEP * ceil(ids.shape[1] / _DISTANCE_STEP), self._model.variants
        if distance not in variants:
            variants[distance] = _for_short_inputs(self._model.network, distance)
        return variants[distance](input_ids=ids, attention_mask=mask).logits


def _for_short_inputs(network: Any, distance: int) -> Any:
    """Return a DeBERTa that knows only the relative positions up to `distance`, and shares the network's weights.

    Every layer projects the whole table of 512 positions, which for a batch of short texts is as much work as the
    texts themselves. An input of up to `distance` tokens uses only the middle of the table, so its result is the same.
    """
    from torch import nn

    layers_with_weights = {id(module): module for module in network.modules() if not list(module.children())}
    short = deepcopy(network, memo=layers_with_weights)
    encoder = short.base_model.encoder
    table = encoder.rel_embeddings.weight
    middle = len(table) // 2
    distance = min(distance, middle)
    encoder.rel_embeddings = nn.Embedding.from_pretrained(table[middle - distance : middle + distance])
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = distance
    return short
