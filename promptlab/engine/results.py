"""The results of scoring one text and of evaluating a data set."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from pandas import DataFrame
from propcache import cached_property

from promptlab.datasets.dataset import NO_LABEL, Dataset, Mask
from promptlab.datasets.splits import Splits
from promptlab.engine.review import Review, plan_review
from promptlab.engine.shares import Share, estimate_shares
from promptlab.errors import PromptlabError
from promptlab.messages import Message, Plural
from promptlab.metrics import Metrics, measure
from promptlab.prompt import Prompt, held_out_accuracy
from promptlab.prompt.head import LearnedHead
from promptlab.prompt.labels import positive_place, spelled
from promptlab.reporting import export
from promptlab.reporting.formatting import interval, percent
from promptlab.scoring import Floats, Ints, softmax

if TYPE_CHECKING:  # Plotly is slow to import, so only the methods that draw import it
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class WordScore:
    word: str
    label: str
    probability: float  # the softmax over the label words, after calibration
    log_probability: float  # over the whole vocabulary, before calibration
    pieces: tuple[str, ...]


@dataclass(frozen=True)
class Score:
    """A prompt's prediction for one text."""

    label: str
    probabilities: dict[str, float]
    by_words: dict[str, float]  # the probabilities from the label words alone, which differ where a head answers
    words: tuple[WordScore, ...]
    tokens: int  # the text's length in tokens
    kept: int  # the tokens that remain after truncation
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

    def to_frame(self) -> DataFrame:
        return DataFrame(self.words)

    def chart(self, most: int = 30) -> "Figure":
        """Draw a bar for each label word, or only for the `most` words that lead."""
        from promptlab.reporting import charts

        bars = [charts.Bar(word.word, word.label, word.probability) for word in self.words]
        return charts.word_bars(bars, self.probabilities, most)

    def _ipython_display_(self) -> None:
        from promptlab.reporting import notebook

        notebook.show(self.label, f"({percent(self.probability)})", self.warnings, self.chart())


class Predictions(NamedTuple):
    predicted: Ints  # (rows,) indexes into the labels
    probability: Floats  # (rows,) of the predicted label


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A prompt's predictions for the first rows of a data set, in the fixed order."""

    prompt: Prompt = field(repr=False)
    data: Dataset = field(repr=False)
    labels: tuple[str, ...]
    words: tuple[str, ...] = field(repr=False)
    top_words: Ints = field(repr=False)  # (rows,) indexes into words
    label_scores: Floats = field(repr=False)  # (rows, c)
    y_true: Ints = field(repr=False)  # (rows,) indexes into labels, or NO_LABEL where no label counts
    truncated: Any = field(repr=False)  # (rows,) bool
    from_pack: int  # how many rows' hidden states were precomputed
    source: str  # where the hidden states came from, as a sentence
    warnings: tuple[str, ...] = ()
    encoded: int = 0
    encode_seconds: float = 0.0
    estimated: bool = False
    head: LearnedHead | None = field(default=None, repr=False)  # that gave `label_scores`

    @property
    def rows(self) -> int:
        return len(self.y_true)

    @cached_property
    def predicted(self) -> Ints:
        """The predictions, as indexes into `labels`. A tie goes to the first label."""
        return self.label_scores.argmax(axis=1)

    @cached_property
    def held_out(self) -> Predictions:
        """Each row's prediction, made without that row's label. Compare only these predictions with true labels."""
        predicted, probability = self.predicted.copy(), softmax(self.label_scores).max(axis=1)
        if self.head:
            rows, predicted_then, probability_then = self.head.cross_validated(self.data.hashes[: self.rows])
            predicted[rows], probability[rows] = predicted_then, probability_then
        return Predictions(predicted, probability)

    @cached_property
    def labelled(self) -> Ints:
        """The rows that have a true label."""
        return np.flatnonzero(self.y_true != NO_LABEL)

    @cached_property
    def right(self) -> Any:
        """Whether each row with a true label was predicted correctly."""
        return (self.held_out.predicted == self.y_true)[self.labelled]

    @cached_property
    def metrics(self) -> Metrics | None:
        """The metrics of the rows that have a true label, or None if there are no such rows."""
        rows, predicted = self.labelled, self.held_out.predicted
        return measure(self.y_true[rows], predicted[rows], len(self.labels), self.positive) if len(rows) else None

    @cached_property
    def shares(self) -> dict[str, Share] | None:
        """Each label's share of the whole file, or None if no row was labelled at random."""
        file = self.data.file
        known, is_sample = file.y_true_as(self.labels), Splits(file).labelled_at_random
        if not is_sample.any() and NO_LABEL in known:
            return None
        # A prompt is right too often on the rows that tuned it, so their labels must then give the shares alone.
        is_predicted = file is self.data and self.rows == len(file)
        predicted = self.held_out.predicted if is_predicted and NO_LABEL not in self.y_true[is_sample] else None
        return dict(zip(self.labels, estimate_shares(known, is_sample, predicted, len(self.labels)), strict=True))

    @cached_property
    def review(self) -> Review:
        """The probability under which a prediction is in doubt, with the test results of the other predictions."""
        return plan_review(self.held_out.probability, self.labelled, self.right)

    @cached_property
    def needs_review(self) -> Mask:
        """Whether a person should check each row: its prediction is in doubt, and the user gave it no label."""
        return (self.held_out.probability < self.review.threshold) & (self.data.y_true[: self.rows] == NO_LABEL)

    @property
    def positive(self) -> int:
        """The index of the label whose precision and recall are given, if there are two labels."""
        return positive_place(self.labels)

    @property
    def n(self) -> int:
        """The number of rows that the accuracy counts, or else the number of predictions."""
        if self.metrics:
            return self.metrics.n
        chosen = self.prompt.chosen
        return chosen.n if chosen and chosen.n and self.held_out_accuracy is not None else self.rows

    @property
    def accuracy(self) -> float | None:
        return self.metrics.accuracy if self.metrics else self.held_out_accuracy

    @property
    def demonstrated(self) -> int:
        """The number of labelled rows that the metrics exclude because they are the prompt's demonstrations."""
        return int((self._excluded & Splits(self.data).demonstrations(self.prompt)[: self.rows]).sum())

    @property
    def chose_prompt(self) -> int:
        """The number of rows that the metrics exclude because they tuned the prompt or were not labelled at random."""
        return int(self._excluded.sum()) - self.demonstrated

    @property
    def _excluded(self) -> Mask:
        """The labelled rows that do not count, apart from those that the user's own split keeps out of the test set."""
        data, rows = self.data, self.rows
        is_reserved = Splits(data).reserved[:rows] & (not data.is_tuning)
        return (data.y_true[:rows] != NO_LABEL) & (self.y_true == NO_LABEL) & ~is_reserved

    def with_all_labels(self) -> "Evaluation":
        """Return a copy that also counts the rows that tuned the prompt. It can fit words; its accuracy is biased."""
        return replace(self, y_true=Splits(self.data).labels_to_fit(self.prompt)[: self.rows])

    @property
    def held_out_accuracy(self) -> float | None:
        """The accuracy recorded during tuning, if every labelled row tuned the prompt."""
        return held_out_accuracy(self.prompt) if self.chose_prompt and not self.metrics else None

    @property
    def distribution(self) -> dict[str, int]:
        """How often each label was predicted."""
        return dict(zip(self.labels, np.bincount(self.predicted, minlength=len(self.labels)).tolist(), strict=True))

    def to_dict(self) -> dict[str, Any]:
        metrics = self.metrics
        names = ("interval", "precision", "recall", "f1", "majority")
        return {
            "n": self.n,
            "accuracy": self.accuracy,
            **{name: getattr(metrics, name, None) for name in names},
            "labels": list(self.labels),
            "confusion": metrics and metrics.confusion.tolist(),
            "per_label": metrics
            and [dict(zip(("precision", "recall", "f1"), row, strict=True)) for row in metrics.per_label.tolist()],
            "distribution": self.distribution,
            "shares": self.shares and {label: share._asdict() for label, share in self.shares.items()},
            "needs_review": int(self.needs_review.sum()),
            "rest": self.review.to_dict(),
            "no_text": len(self.data.empty_rows),
            "no_label": int((self.data.y_true[: self.rows] == NO_LABEL).sum()),
            "chose_prompt": self.chose_prompt,
            "demonstrated": self.demonstrated,
            "from_pack": self.from_pack,
            "encoded": self.encoded,
            "encode_seconds": self.encode_seconds,
            "warnings": list(self.warnings),
        }

    def check_exact(self) -> None:
        """Refuse an estimate. Call this before the result is saved or exported."""
        if self.estimated:
            raise PromptlabError(
                Message("This result is an estimate. Only an exact result can be saved.", code="estimate-not-saved")
            )

    def to_frame(self, *, probabilities: bool = False) -> DataFrame:
        """Return the data's table with its predictions. `probabilities` adds a column for each label."""
        self.check_exact()
        names = spelled(self.labels, [*self.data.spellings, *self.prompt.words.spellings])
        name_of = np.array([*names, None])  # NO_LABEL is the last index
        known, rows = self.data.y_true_as(self.labels)[: self.rows], np.arange(self.rows)
        by_label = softmax(self.label_scores).round(6)
        second = np.argsort(-self.label_scores, axis=1, kind="stable")[:, 1]
        columns = {
            "prediction": name_of[self.predicted],
            "probability": by_label[rows, self.predicted],
            "top_word": np.array(self.words)[self.top_words],
            "truncated": self.truncated,
            **({"true_label": name_of[known]} if self.data.labels else {}),
            "second_prediction": name_of[second],
            "second_probability": by_label[rows, second],
            "needs_review": self.needs_review,
            "final_label": name_of[np.where(known == NO_LABEL, self.predicted, known)],
        }
        if probabilities:
            columns |= {f"probability_{name}": column for name, column in zip(names, by_label.T, strict=True)}
        return export.predictions(self.data, columns)

    def chart(self) -> "Figure":
        """Draw the confusion matrix, or the distribution of predictions if there are no true labels."""
        from promptlab.reporting import charts

        return charts.outcome(self.metrics, self.distribution)

    def _ipython_display_(self) -> None:
        from promptlab.reporting import notebook

        answer = Message("Predictions")
        detail = Plural("for {n:,} row of {data}", "for {n:,} rows of {data}", self.rows, data=self.data.name)
        if self.metrics:
            answer = Message("{accuracy} accuracy", accuracy=percent(self.metrics.accuracy))
            detail = Plural(
                "on {n:,} row of {data} (95% interval {interval})",
                "on {n:,} rows of {data} (95% interval {interval})",
                self.n,
                data=self.data.name,
                interval=interval(self.metrics.interval),
            )
        notebook.show(answer, detail, self.warnings, self.chart())
