"""Which rows a prompt got right: enough for its accuracy and for a comparison, and small enough to store."""

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np

from promptlab.engine.results import Evaluation
from promptlab.metrics import wilson
from promptlab.scoring import Ints


@dataclass(frozen=True)
class Tally:
    n: int
    outcomes: str  # a bit for each labelled row in the fixed order, set where it was right; base64
    skipped: tuple[int, ...] = ()  # the places among the labelled rows that have no bit, being demonstrations

    def __post_init__(self) -> None:
        if not 0 < self.n <= 8 * len(base64.b64decode(self.outcomes)):
            raise ValueError("A tally needs a bit for each of its rows.")
        vars(self).update(skipped=tuple(map(int, self.skipped)))  # JSON gives a list

    @classmethod
    def of(cls, result: Evaluation) -> "Tally":
        outcomes = base64.b64encode(np.packbits(result.right).tobytes()).decode()
        return cls(len(result.right), outcomes, tuple(result.skipped))

    @property
    def right(self) -> Any:
        return np.unpackbits(np.frombuffer(base64.b64decode(self.outcomes), np.uint8), count=self.n).astype(bool)

    @property
    def places(self) -> Ints:
        """Of its rows, among the labelled ones."""
        return np.setdiff1d(np.arange(self.n + len(self.skipped)), self.skipped)[: self.n]

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.accuracy, self.n)
