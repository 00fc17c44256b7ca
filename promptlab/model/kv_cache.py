"""What an estimate keeps of a text, and which of its tokens a new template can reuse."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray

from promptlab.model.tokens import Tokens
from promptlab.scoring import Floats, Ints

SEAM = 4  # so many of the text's tokens are run again on each side where it meets the template


@dataclass(frozen=True)
class KVCache:
    """The keys and values of a text's t tokens, side by side, quantised as `steps` times `scales`."""

    ids: Ints  # (t,)
    steps: NDArray[np.int8]  # (layers, t, 2d)
    scales: Floats  # (layers, 2d)

    @property
    def size(self) -> int:
        """Return the size in bytes."""
        return self.ids.nbytes + self.steps.nbytes + self.scales.nbytes


def reusable(tokens: Tokens, kept_ids: list[int]) -> dict[int, int]:
    """Map each position of the text that need not be run again to its place among the kept tokens.

    The two can differ: another template truncates a long text elsewhere, and may change the tokens at its ends.
    """
    start, stop = tokens.text.start, tokens.text.stop
    if start > 1:  # more than the model's own opening token stands before the text
        start += SEAM
    if stop < len(tokens.ids) - 1:
        stop -= SEAM
    matcher = SequenceMatcher(None, tokens.ids[start : max(start, stop)], kept_ids)
    return {
        start + ours + step: theirs + step
        for ours, theirs, size in matcher.get_matching_blocks()
        for step in range(size)
    }
