"""Classifiers without a prompt, on the same labels and rows: the most common label, TF-IDF and embeddings."""

import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from promptlab.datasets.dataset import NO_LABEL, Dataset, Mask
from promptlab.datasets.language import language_of_texts
from promptlab.datasets.public import texts_of
from promptlab.engine.guessing import names_of
from promptlab.engine.training_rows import with_labels_of, without
from promptlab.engine.work import Steps, Work
from promptlab.errors import PromptlabError
from promptlab.messages import Message, Plural
from promptlab.metrics import MIN_ROWS_TO_TELL, SIGNIFICANCE_LEVEL, disagreements, mcnemar
from promptlab.model.batching import slices
from promptlab.model.embeddings import embed, embeddings_for
from promptlab.prompt import Prompt
from promptlab.prompt.text import single_text
from promptlab.reporting.formatting import percent
from promptlab.scoring import Ints
from promptlab.workbench.suggest import folds_of

TITLES = {
    "majority": Message("Most common label"),
    "tfidf": Message("TF-IDF"),
    "embeddings": Message("Sentence embeddings"),
}
_TEXTS_A_STEP = 64


def tfidf(texts: Sequence[str], language: str) -> TfidfVectorizer:
    """Fit a TF-IDF vectoriser: on words for English, or else on character n-grams, which need no spaces.

    One extra word keeps the vocabulary from being empty.
    """
    terms = (
        {} if language == "english" else {"analyzer": "char_wb", "ngram_range": (1, 2 if language == "chinese" else 4)}
    )
    return TfidfVectorizer(sublinear_tf=True, **terms).fit([*texts, "none"])


def regression(features: Any, y_true: Ints, scored: Any) -> Ints:
    """Fit a logistic regression, and return its predictions for the `scored` features."""
    if len(set(y_true)) == 1:
        return np.full(scored.shape[0], y_true[0])
    with warnings.catch_warnings():  # one row a label looks like a regression to scikit-learn
        warnings.filterwarnings("ignore", "The number of unique classes")
        return LogisticRegression(C=10, max_iter=1_000).fit(features, y_true).predict(scored)


@dataclass
class BaselineResults:
    labelled: int  # rows trained on
    n: int  # rows scored
    cross_validated: bool
    correct: dict[str, Mask] = field(default_factory=dict)  # for each scored row, by the names in TITLES
    problem: Message | None = None  # why a baseline is missing

    @property
    def accuracy(self) -> dict[str, float]:
        return {name: float(correct.mean()) for name, correct in self.correct.items()}

    def verdict(self, own: Sequence[bool] | Mask) -> Message:
        """Compare the prompt with the best baseline by McNemar's test. `own` marks the prompt's correct rows."""
        if self.n < MIN_ROWS_TO_TELL:
            return Plural(
                "{n} row is too few to tell which classifier is best. A comparison needs {minimum} rows.",
                "{n} rows are too few to tell which classifier is best. A comparison needs {minimum} rows.",
                self.n,
                code="baselines-too-few-rows",
                minimum=MIN_ROWS_TO_TELL,
            )
        name = max(self.accuracy, key=self.accuracy.__getitem__)
        gained, lost = disagreements(own, self.correct[name])
        best: dict[str, Any] = {"baseline": TITLES[name], "accuracy": percent(self.accuracy[name])}
        if mcnemar(gained, lost) >= SIGNIFICANCE_LEVEL:
            return Message(
                "The difference between the prompt and the best baseline ({baseline}, {accuracy}) is not significant.",
                code="baseline-not-significant",
                **best,
            )
        if gained > lost:
            return Message(
                "The prompt is significantly better than the best baseline ({baseline}, {accuracy}).",
                code="better-than-baseline",
                **best,
            )
        return Message(
            "The prompt is significantly worse than the best baseline ({baseline}, {accuracy}).",
            code="worse-than-baseline",
            **best,
        )

    def to_dict(self) -> dict[str, Any]:
        accuracies = {name: self.accuracy.get(name) for name in TITLES}
        return {**accuracies, "n": self.n, "labelled": self.labelled, "cross_validated": self.cross_validated}


class Baselines(Work):
    """The baselines, trained on the labelled rows of `known`, and tested on `scored` or else cross-validated.

    With no labels to learn from, the embeddings give each text the nearest label name, and TF-IDF is skipped.
    """

    outcome: BaselineResults

    def __init__(self, prompt: Prompt, known: Dataset | None, scored: Dataset | None = None) -> None:
        sets = [_labelled(with_labels_of(prompt, data)) for data in (known, scored) if data is not None]
        if len(sets) == 2:
            sets[0] = without(sets[0], sets[1])
        self._names = names_of(prompt)
        self._language = language_of_texts(sets[-1])
        self.embedder = embeddings_for(self._language)
        self._texts = [single_text(text) for data in sets for text in texts_of(data)]
        self._hashes = [text for data in sets for text in data.hashes]
        self._y_true = np.concatenate([data.y_true for data in sets])
        self.outcome = BaselineResults(0 if known is None else len(sets[0]), len(sets[-1]), scored is None)
        self._folds = folds_of(self._y_true, self._hashes)
        if not self.outcome.n or (scored is None and len(set(self._folds)) < 2):
            raise PromptlabError(
                Message("The baselines need labelled rows. Label some rows first.", code="baselines-need-labels"),
                "data",
            )
        self._embedded = 0

    @property
    def key(self) -> Hashable:
        return tuple(self._names), b"".join(self._hashes), self._y_true.tobytes(), self.outcome.labelled

    @property
    def progress(self) -> tuple[int, int]:
        return self._embedded, len(self._texts) + len(self._names)

    def steps(self) -> Steps:
        """Evaluate the majority-label, TF-IDF and sentence-embedding baselines, yielding so that other jobs can run."""
        results = self.outcome
        tested = self._y_true[-results.n :]
        results.correct["majority"] = tested == np.bincount(tested).argmax()  # as in `Metrics.majority`
        if results.labelled:
            results.correct["tfidf"] = self._correct_by_regression(
                tfidf(self._texts, self._language).transform(self._texts)
            )
        yield
        found = []
        try:
            for part in slices([*self._texts, *self._names], _TEXTS_A_STEP):
                found.append(embed(self.embedder, part))
                self._embedded += len(part)
                yield
        except PromptlabError as error:
            results.problem = Message(
                "The baselines do not include sentence embeddings. {cause}",
                code="baseline-embeddings-missing",
                cause=error.message,
            )
        else:
            vectors, names = np.split(np.concatenate(found), [len(self._texts)])
            if results.labelled:
                results.correct["embeddings"] = self._correct_by_regression(vectors)
            else:
                results.correct["embeddings"] = self._correct(lambda _, rows: (vectors[rows] @ names.T).argmax(axis=1))
        self._embedded = self.progress[1]
        yield

    def _correct_by_regression(self, features: Any) -> Mask:
        return self._correct(lambda known, scored: regression(features[known], self._y_true[known], features[scored]))

    def _correct(self, answers: Callable[[Ints, Ints], Ints]) -> Mask:
        """Mark the test rows that `answers(training_rows, test_rows)` predicts correctly, over all splits."""
        correct = np.zeros(len(self._y_true), bool)
        for known, scored in self._splits():
            correct[scored] = answers(known, scored) == self._y_true[scored]
        return correct[-self.outcome.n :]

    def _splits(self) -> Iterator[tuple[Ints, Ints]]:
        """Yield the training rows and the test rows of each split. The folds are made like the prompt's own."""
        rows = np.arange(len(self._y_true))
        if not self.outcome.cross_validated:
            yield rows[: self.outcome.labelled], rows[self.outcome.labelled :]
            return
        for fold in np.unique(self._folds):
            yield rows[self._folds != fold], rows[self._folds == fold]


def _labelled(data: Dataset) -> Dataset:
    return data.take(np.flatnonzero(data.y_true != NO_LABEL))
