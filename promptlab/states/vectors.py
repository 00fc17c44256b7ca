"""One vector for each text, from a model other than the prompt's. The vectors are cached like hidden states."""

import hashlib
import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.public import texts_of
from promptlab.prompt.text import single_text
from promptlab.scoring import Floats, Ints, MaskStates, StateShape
from promptlab.states.memory import StateStore


class VectorRun:
    def __init__(
        self,
        store: StateStore,
        data: Dataset,
        recipe: list[Any],
        compute: Callable[[list[str]], Floats],
        *,
        width: int,
        texts_a_step: int,
    ) -> None:
        """Plan the run. `recipe` lists what the vectors depend on, the model's name first."""
        self.key = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()
        self._table = store.table(self.key, data, StateShape(1, width))
        self._store, self._data, self._about = store, data, {"model": recipe[0]}
        self._compute, self._texts_a_step = compute, texts_a_step

    @property
    def done(self) -> int:
        """The number of first rows that have a vector."""
        return self._table.first_gap()

    def known(self, rows: Ints) -> Ints:
        """Return those of the rows that have a vector."""
        return rows[self._table.have[rows]]

    def vectors(self, rows: Ints | slice) -> Floats:
        return self._table.states.h[rows, 0]

    def run(self, limit: int) -> Iterator[None]:
        """Compute the vectors of the first rows."""
        return self.encode(np.arange(limit))

    def encode(self, rows: Ints) -> Iterator[None]:
        """Compute the missing vectors of these rows, in order, and yield after each save."""
        while len(part := rows[~self._table.have[rows]][: self._texts_a_step]):
            texts = texts_of(self._data)
            vectors, zeros = self._compute([single_text(texts[row]) for row in part]), np.zeros(len(part), np.int32)
            states = MaskStates.of(vectors[:, None], np.zeros((len(part), 1)), zeros, zeros)
            self._table.add(self._about, [self._data.hashes[row] for row in part], states)
            self._store.remember(self._table)
            yield
