"""A prompt as a scikit-learn estimator."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from promptlab.datasets.dataset import NO_LABEL, Dataset, fixed_order
from promptlab.engine.plan import SAMPLE_SIZE
from promptlab.errors import PromptlabError
from promptlab.host.paths import cache_folder
from promptlab.lab import Lab
from promptlab.prompt import DEFAULT_MODEL, Prompt
from promptlab.prompt.checks import MAX_TEXT, check_text
from promptlab.prompt.labels import clean_label, match_labels
from promptlab.prompt.presets import preset
from promptlab.prompt.text import text_of
from promptlab.scoring import Floats, softmax


@cache
def _lab(folder: Path) -> Lab:
    """Shared by all estimators, so that clones reuse states and none has to pickle a model."""
    return Lab(cache=folder)


class PromptClassifier(ClassifierMixin, BaseEstimator):
    """The arguments are those of Prompt; `template` and `words` default to the baseline's.

    Nothing is trained, so it predicts without `fit`. Fitting only notes how `y` spells the labels and,
    for sample calibration, keeps the first 200 texts in the fixed order. An X of two columns holds pairs.
    """

    as_clause = False  # for pickles from before this argument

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

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803 - scikit-learn's name
        texts = _texts(X)
        self.sample_ = (
            [texts[row] for row in fixed_order(texts)[:SAMPLE_SIZE]] if self.calibration == "sample" else None
        )
        self.seen_labels_ = None if y is None else np.unique(y).tolist()
        self._classes()
        return self

    @property
    def classes_(self) -> NDArray[Any]:
        return np.unique(self._classes())

    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        """One column for each of `classes_`."""
        return softmax(self._label_scores(X))[:, np.argsort(self._classes())]

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        return self._classes()[self._label_scores(X).argmax(axis=1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.string, tags.input_tags.two_d_array = False, True, False
        return tags

    def _prompt(self) -> Prompt:
        baseline = preset("baseline").prompt
        settings = {
            name: getattr(baseline, name) if value is None else value for name, value in self.get_params().items()
        }
        return Prompt(**settings)

    def _classes(self) -> NDArray[Any]:
        """The prompt's labels in its own order, spelled as in `y`, or else as in `words`."""
        labels = self._prompt().labels
        given = (
            self.words.values()
            if isinstance(self.words, dict)
            else [row[-1] for row in getattr(self.words, "pairs", self.words or ()) if row]
        )
        spelled = {clean_label(label): label for label in given}
        classes = [spelled.get(label, label) for label in labels]
        seen = getattr(self, "seen_labels_", None) or []
        for value, index in zip(seen, match_labels(labels, [clean_label(value) for value in seen], "y"), strict=True):
            classes[index] = value
        return np.array(classes)

    def _label_scores(self, texts: Any) -> Floats:
        sample = getattr(self, "sample_", None)
        if self.calibration == "sample" and not sample:
            raise PromptlabError("Sample calibration needs texts: call fit first. Labels are not needed.")
        data = _unlabelled(_texts(texts), sample)
        scores = _lab(cache_folder()).evaluate(self._prompt(), data).label_scores
        return scores[np.argsort(data.rows)]


def _texts(given: Any) -> list[Any]:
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


def _unlabelled(texts: list[str], sample: list[str] | None = None) -> Dataset:
    data = Dataset.from_rows("X", texts, np.full(len(texts), NO_LABEL), ())
    return data.take(np.arange(len(data)), tuning=_unlabelled(sample)) if sample else data
