"""Estimating a mask state without reading the text again.

A text's tokens barely depend on the template. So each text is read once, in a reference template, and its tokens' keys
and values are kept for every layer. For a new template only the template's tokens and a few beside them are run. They
attend to each other and to what was kept.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from promptlab.model.forward.base import Pause
from promptlab.model.forward.masked import MaskedPath
from promptlab.model.kv_cache import KVCache, reusable
from promptlab.model.tokens import Tokens


def size_of(path: MaskedPath, tokens: int) -> int:
    """Return the bytes that the KVCache of a text with so many tokens will take."""
    numbers = len(path.blocks) * 2 * path.network.config.hidden_size
    return 4 * tokens + numbers * tokens + 4 * numbers


@torch.inference_mode()
def keys_and_values(path: MaskedPath, tokens: Tokens, pause: Pause = None) -> KVCache:
    """Read a filled reference template exactly, and keep the text's keys and values at every layer."""
    text = slice(tokens.text.start, tokens.text.stop)
    rows, steps, scales = [path.first_input(tokens.ids)], [], []
    for layer in path.blocks:
        if pause:
            pause()
        attended = layer.project(rows)
        both = torch.cat(attended[0], dim=1)
        scale = both.abs().amax(dim=0).clamp(min=1e-6) / 127
        steps.append((both[text] / scale).round().to(torch.int8))
        scales.append(scale)
        if layer is not path.blocks[-1]:
            rows = layer.advance(rows, attended)
    return KVCache(np.array(tokens.ids[text], np.int32), torch.stack(steps).numpy(), torch.stack(scales).numpy())


@torch.inference_mode()
def estimate_hidden(path: MaskedPath, batch: Sequence[tuple[Tokens, KVCache]], pause: Pause = None) -> list[Tensor]:
    """Approximate `MaskedPath.hidden` for filled templates whose texts have been read before."""
    rows, blanks, reused = [], [], []
    for tokens, kept in batch:
        sources = reusable(tokens, kept.ids.tolist())
        fresh = [position for position in range(len(tokens.ids)) if position not in sources]
        rows.append(path.first_input(tokens.ids)[fresh])
        blanks.append([fresh.index(position) for position in tokens.blank])
        reused.append(torch.tensor(list(sources.values()), dtype=torch.long))
    for depth, layer in enumerate(path.blocks):
        if pause:
            pause()
        projected = layer.project(rows)
        if layer is path.blocks[-1]:
            rows = [own[blank] for own, blank in zip(rows, blanks, strict=True)]
        # A generator, so that one text's keys and values are unpacked at a time and stay in the processor's cache.
        attended = (
            _joined(kept, depth, places, keys, values)
            for (_, kept), places, (keys, values) in zip(batch, reused, projected, strict=True)
        )
        rows = layer.advance(rows, attended)
    return [path.head(own) for own in rows]


def _joined(kept: KVCache, depth: int, places: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """Return one layer's keys and values: those of the kept tokens, then those of the tokens that are run."""
    count, width = len(places), keys.shape[1]
    both = torch.empty(count + len(keys), 2 * width)
    both[:count] = torch.from_numpy(kept.steps[depth]).index_select(0, places)
    both[:count] *= torch.from_numpy(kept.scales[depth])
    both[count:, :width], both[count:, width:] = keys, values
    return both[:, :width], both[:, width:]
