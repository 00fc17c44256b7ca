"""A second copy of a model, for a forked process that has a GPU which its parent lacks, as on ZeroGPU."""

import time

from cachetools import LRUCache

from promptlab.model import checkpoint
from promptlab.model.encoder import Encoder
from promptlab.model.loading import BUILDING, read_network
from promptlab.model.tokens import Tokens
from promptlab.scoring import MaskStates

_spares: LRUCache[str, Encoder] = LRUCache(2)


def load_spare(name: str, probe: Tokens) -> None:
    """Call this in the parent, so that the forked process inherits the copy and spends no GPU time on loading."""
    with BUILDING:
        _spare(name, probe)


def encode_elsewhere(name: str, texts: list[Tokens], device: str, seconds: float) -> MaskStates:
    """The states of as many of the first texts as `seconds` allow."""
    ends, parts = time.monotonic() + seconds, []
    encoder = _spare(name, texts[0])  # with no lock, which a thread of the parent may have held at the fork
    if encoder.device != device:
        encoder.move_to(device, texts[0])
    for states in encoder.batched(texts):
        parts.append(states)
        if time.monotonic() >= ends:
            break
    return MaskStates.join(parts)


def _spare(name: str, probe: Tokens) -> Encoder:
    if name not in _spares:
        _spares[name] = Encoder(read_network(name, checkpoint.locate(name))[0], probe, None)
    return _spares[name]
