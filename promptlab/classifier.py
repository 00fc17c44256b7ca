"""A prompt as a scikit-learn estimator."""

import warnings
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score

from promptlab.datasets.dataset import NO_LABEL, Dataset, fixed_order
from promptlab.engine.correction import Standardiser, fit_correction
from promptlab.engine.engine import Engine
from promptlab.engine.plan import SAMPLE_SIZE
from promptlab.errors import PromptlabError
from promptlab.host.paths import cache_folder
from promptlab.prompt import DEFAULT_MODEL, Prompt
from promptlab.prompt.checks import MAX_TEXT, check_text
from promptlab.prompt.class_names import ClassNames, name_classes
from promptlab.prompt.labels import clean_label
from promptlab.prompt.presets import preset
from promptlab.prompt.text import Text, text_of
from promptlab.prompt.verbalizer import written_rows
from promptlab.scoring import Floats, softmax


@cache
def _engine(folder: Path) -> Engine:
    """Shared by all estimators, so that clones reuse states and none has to pickle a model."""
    return Engine(folder)


class PromptClassifier(ClassifierMixin, BaseEstimator):
    """The arguments are those of Prompt; `template` and `words` default to the baseline's.

    Nothing is trained, so it predicts without `fit`. Fitting only notes how `y` spells the labels and,
    for sample calibration, keeps the first 200 texts in the fixed order. An X of two columns holds pairs.
    With `adapt`, fitting also learns a correction to the prompt's scores from `y`.
    """

    as_clause = adapt = False  # for pickles from before these arguments

    def __init__(
        self,
        template: str | None = None,
        words: Any = None,
        *,
        model: str = DEFAULT_MODEL,
        rule: str = "top-word",
        calibration: str = "none",
        max_tokens: int = 512,
        keep: str = "start",
        strip_markup: bool = False,
        as_clause: bool = False,
        adapt: bool = False,
    ) -> None:
        self.template = template
        self.words = words
        self.model = model
        self.rule = rule
        self.calibration = calibration
        self.max_tokens = max_tokens
        self.keep = keep
        self.strip_markup = strip_markup
        self.as_clause = as_clause
        self.adapt = adapt

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803 - scikit-learn's name
        texts = _texts(X)
        self.sample_ = (
            [texts[row] for row in fixed_order(texts)[:SAMPLE_SIZE]] if self.calibration == "sample" else None
        )
        self.seen_labels_ = None if y is None else np.unique(y).tolist()
        places = self._announced(self.seen_labels_ or []).places
        self.correction_: tuple[Floats, Floats] | None = None  # weights and a bias, as plain arrays for pickles
        if self.adapt and y is not None:
            truth = np.array(places)[np.unique(np.ravel(y), return_inverse=True)[1]]
            if len(truth) != len(texts):
                raise PromptlabError(f"X has {len(texts):,} rows and y has {len(truth):,}. Give a label a row.", "data")
            scores, h = self._scores_and_vectors(X)
            standardised = Standardiser.of(h)
            weights = fit_correction(scores, standardised(h), truth) / standardised.spread[:, None]
            self.correction_ = weights, -standardised.centre @ weights
        return self

    @property
    def classes_(self) -> NDArray[Any]:
        return np.unique(self._classes())

    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        """One column for each of `classes_`."""
        return softmax(self._label_scores(X))[:, np.argsort(self._classes())]

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        return self._classes()[self._label_scores(X).argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:  # noqa: N803
        """The accuracy, however `y` spells the labels."""
        values, rows = np.unique(np.ravel(y), return_inverse=True)
        seen, classes = values.tolist(), self._classes().tolist()
        places = [classes.index(value) if value in classes else NO_LABEL for value in seen]
        if NO_LABEL in places:
            try:
                places = self._announced(seen).places
            except PromptlabError:
                if max(places) == NO_LABEL:  # else y has a further label, whose rows count as wrong
                    raise
        predicted = self._label_scores(X).argmax(axis=1)
        return float(accuracy_score(np.array(places)[rows], predicted, sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.string, tags.input_tags.two_d_array = False, True, False
        return tags

    def _prompt(self) -> Prompt:
        baseline = preset("baseline").prompt
        given = {name: value for name, value in self.get_params().items() if name != "adapt"}
        settings = {name: getattr(baseline, name) if value is None else value for name, value in given.items()}
        return Prompt(**settings)

    def _classes(self) -> NDArray[Any]:
        """The prompt's labels in its own order, spelled as in `y`, or else as in `words`."""
        return np.array(name_classes(self._written_labels(), getattr(self, "seen_labels_", None) or []).classes)

    def _written_labels(self) -> list[Any]:
        labels = self._prompt().labels
        rows = written_rows(getattr(self.words, "pairs", self.words or ()))
        spelled = {clean_label(label): label for _, label in rows}
        return [spelled.get(label, label) for label in labels]

    def _announced(self, seen: list[Any]) -> ClassNames:
        """The classes for these values of y, with a warning if they had to be taken by position."""
        written = self._written_labels()
        names = name_classes(written, seen)
        if names.by_position:
            pairs = sorted(zip(names.classes, written, strict=True))
            mapping = ", ".join(f"{number} = {label}" for number, label in pairs)
            message = f"The numbers in y name no label, so they are taken in sorted label order: {mapping}."
            warnings.warn(message, stacklevel=3)
        return names

    def _label_scores(self, texts: Any) -> Floats:
        scores, h = self._scores_and_vectors(texts)
        correction = getattr(self, "correction_", None) if self.adapt else None
        return scores if correction is None else scores + h @ correction[0] + correction[1]

    def _scores_and_vectors(self, texts: Any) -> tuple[Floats, Floats]:
        """The prompt's own, in the order of the texts."""
        sample = getattr(self, "sample_", None)
        if self.calibration == "sample" and not sample:
            raise PromptlabError("Sample calibration needs texts: call fit first. Labels are not needed.")
        data = _unlabelled(_texts(texts), sample)
        engine = _engine(cache_folder())
        plan = engine.plan(self._prompt(), data)
        result = engine.complete(plan, None)
        for message in result.warnings:
            warnings.warn(message, stacklevel=4)
        order = np.argsort(data.rows)
        return result.label_scores[order], plan.vectors(len(data))[order]


def _texts(given: Any) -> list[Text]:
    cells = np.asarray(
        given if hasattr(given, "shape") or not isinstance(given, Iterable) or isinstance(given, str) else list(given),
        dtype=object,
    )
    if cells.ndim == 0 or cells.shape[1:] not in ((), (1,), (2,)) or not cells.size:
        raise PromptlabError("X must be a list or Series of texts, or a table with one or two columns of them.", "data")
    return [
        text_of([check_text(text, f"Row {row} of X", MAX_TEXT, "data") for text in texts])
        for row, texts in enumerate(cells.reshape(len(cells), -1).tolist())
    ]


def _unlabelled(texts: list[Text], sample: list[Text] | None = None) -> Dataset:
    data = Dataset.from_rows("X", texts, np.full(len(texts), NO_LABEL), ())
    return data.take(np.arange(len(data)), tuning=_unlabelled(sample)) if sample else data
