"""What scoring one text and evaluating a data set give back."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from promptlab.datasets.dataset import Dataset
from promptlab.metrics import Metrics, measure
from promptlab.prompt import Prompt
from promptlab.scoring import Floats, Ints


@dataclass(frozen=True)
class WordScore:
    word: str
    label: str
    probability: float  # its bar: the softmax over the table's words, after calibration
    log_probability: float  # over the whole vocabulary, before calibration
    pieces: tuple[str, ...]


@dataclass(frozen=True)
class Score:
    """One text under one prompt."""

    label: str
    probabilities: dict[str, float]
    words: tuple[WordScore, ...]
    tokens: int  # the text's length
    kept: int  # how much of it the model read
    warnings: tuple[str, ...]

    @property
    def probability(self) -> float:
        return self.probabilities[self.label]

    @property
    def truncated(self) -> bool:
        return self.kept < self.tokens

    def to_dict(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "probability": self.probability,
            "truncated": self.truncated,
            "words": [{**vars(word), "pieces": list(word.pieces)} for word in self.words],
            "warnings": list(self.warnings),
        }


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A prompt's predictions for the first n rows of a data set, in the fixed order."""

    prompt: Prompt
    data: Dataset = field(repr=False)
    labels: tuple[str, ...]
    words: tuple[str, ...] = field(repr=False)
    word_labels: Ints = field(repr=False)  # (w,)
    word_scores: Floats = field(repr=False)  # (n, w), after calibration
    label_scores: Floats = field(repr=False)  # (n, c)
    truth: Ints = field(repr=False)  # (n,)
    truncated: Any = field(repr=False)  # (n,) bool
    from_pack: int  # how many rows' states were precomputed
    source: str  # where the states came from, as a sentence
    warnings: tuple[str, ...] = ()
    encoded: int = 0
    encode_seconds: float = 0.0

    @property
    def n(self) -> int:
        return len(self.truth)

    @cached_property
    def predicted(self) -> Ints:
        """Indexes into `labels`. A tie goes to the first."""
        return self.label_scores.argmax(axis=1)

    @cached_property
    def metrics(self) -> Metrics:
        return measure(self.truth, self.predicted, len(self.labels))

    def to_dict(self) -> dict[str, Any]:
        metrics = self.metrics
        return {
            "n": metrics.n,
            "accuracy": metrics.accuracy,
            "interval": list(metrics.interval),
            "precision": metrics.precision,
            "recall": metrics.recall,
            "f1": metrics.f1,
            "labels": list(self.labels),
            "confusion": metrics.confusion.tolist(),
            "from_pack": self.from_pack,
            "encoded": self.encoded,
            "encode_seconds": self.encode_seconds,
        }
