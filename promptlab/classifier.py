"""A prompt as a scikit-learn estimator."""

import os
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import exceptions
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score

from promptlab.datasets.arrays import labels_of, texts_in
from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.datasets.splits import Splits
from promptlab.engine.calibration import carried_priors
from promptlab.engine.engine import Engine
from promptlab.engine.head import HeadFit
from promptlab.engine.measurement import Measurement
from promptlab.engine.trained import TemporaryModel
from promptlab.engine.training import Training
from promptlab.engine.training_rows import TrainingRows
from promptlab.errors import PromptlabError
from promptlab.host.paths import cache_folder
from promptlab.messages import Message, Plural
from promptlab.metrics import better_order
from promptlab.prompt import DEFAULT_MODEL, Prompt, changed_settings, with_head
from promptlab.prompt.class_names import ClassNames, name_classes
from promptlab.prompt.head import LearnedHead, packed
from promptlab.prompt.labels import clean_label
from promptlab.prompt.presets import preset
from promptlab.prompt.text import Text
from promptlab.prompt.verbalizer import written_rows
from promptlab.scoring import Floats, Ints, softmax

_ORDER_CHECK_ROWS_PER_LABEL = 25


class NotFittedError(PromptlabError, exceptions.NotFittedError):
    """The classifier has not been trained yet, or its sample calibration has no priors."""


@cache
def _engine(folder: Path) -> Engine:
    """Return the engine that all estimators share, so that clones reuse hidden states and none pickles a model."""
    return Engine(folder)


class PromptClassifier(ClassifierMixin, BaseEstimator):
    """A prompt as a classifier. The arguments are Prompt's, and `template` and `words` default to the tutorial's.

    By default the classifier predicts without `fit`. Fitting only notes how `y` spells the labels and, for sample
    calibration, measures the priors. An X of two columns holds pairs of texts.
    With `adapt`, fitting also learns a head from `y`.
    With `train`, fitting fine-tunes a copy of the model, which a pickle then holds.
    """

    seen_labels_: list[Any]
    head_: LearnedHead | None
    _levels_words = True  # whether the length prior applies. Pickles store this name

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
        demonstrations: Any = None,
        chat: bool = False,
        soft: Any = None,
        priors: Any = None,
        chosen: Any = None,
        head: Any = None,
        adapt: bool = False,
        train: bool = False,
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
        self.demonstrations = demonstrations
        self.chat = chat
        self.soft = soft
        self.priors = priors
        self.chosen = chosen
        self.head = head
        self.adapt = adapt
        self.train = train

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Build an estimator from a prompt file. It gives the saved prompt's answers without `fit`."""
        prompt = Prompt.load(path)
        if prompt.calibration == "sample":
            prompt = _engine(cache_folder()).calibrated(prompt)
        return cls(str(prompt.template), list(prompt.words.pairs), **changed_settings(prompt.replace(task=None)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Load a pickle of any release. An older one lacks the newer arguments, and perhaps `priors_`."""
        sample, correction = state.pop("sample_", None), state.pop("correction_", None)
        super().__setstate__(type(self)().get_params() | state)
        if "seen_labels_" in state and "priors_" not in state:
            self._upgrade_fit(sample, has_correction=correction is not None)
        if correction is not None:  # it added h·W + b to the prompt's scores, so it is a linear head already
            weights = np.vstack([np.eye(len(correction[1])), *correction])
            self.head_ = LearnedHead(packed(weights))

    def _upgrade_fit(self, sample: list[Text] | None, *, has_correction: bool) -> None:
        """Convert what `fit` stored before it kept priors, so that the answers stay the same."""
        self.priors_ = _priors_on(self._prompt(), sample) if sample and self.calibration == "sample" else ()
        # Such an old estimator predicted every label, even those that y lacked.
        if 1 < len(self.seen_labels_ or ()) < len(self._classes()):
            self.seen_labels_ = np.sort(self._classes()).tolist()
        # An old correction was fitted to scores without the length prior.
        self._levels_words = not has_correction or self.calibration != "none"

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803 - scikit-learn's name
        texts = texts_in(X)
        rows, seen, values = labels_of([], 0) if y is None else labels_of(y, len(texts))
        names, prompt = self._match_classes(seen), self._prompt()
        y_true = np.full(len(texts), NO_LABEL)
        y_true[rows] = np.array(names.places, dtype=int)[values]
        data = Dataset.from_rows("X", texts, y_true, prompt.labels)
        if self.train:  # training measures priors of its own
            prompt = prompt.replace(calibration="content-free") if prompt.calibration == "sample" else prompt
        elif prompt.calibration == "sample":
            prompt = _engine(cache_folder()).calibrated(prompt, data)
        if names.by_order:
            self._check_order(prompt, data, names)
        if 1 < len(seen) < len(prompt.labels):
            message = Message(
                "y has only {count} of the prompt's labels, so the other labels are never predicted.",
                code="y-lacks-labels",
                count=len(seen),
            )
            warnings.warn(message, stacklevel=2)
        head = trained = None
        if self.train:
            trained, labelled = TemporaryModel(), TrainingRows.of(prompt, data, every_label=False)
            Training(_engine(cache_folder()), prompt, labelled, trained.folder).finish()
            trained.hold_files()
            prompt = trained.prompt
        if self.adapt and len(rows):
            head = _fitted_head(prompt, data)
        self.priors_, self.seen_labels_, self.head_ = prompt.priors, seen, head
        self.trained_, self._levels_words = trained, True
        return self

    @property
    def classes_(self) -> NDArray[Any]:
        return np.sort(self._classes()[self._predictable_labels()])

    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        """Return each text's label probabilities, with one column for each of `classes_`."""
        predictable = self._predictable_labels()
        return softmax(self._label_scores(X)[:, predictable])[:, np.argsort(self._classes()[predictable])]

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        return self._classes()[self._predicted(X)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:  # noqa: N803
        """Return the accuracy, excluding demonstrations and the rows that the prompt was tuned on."""
        texts = texts_in(X)
        rows, seen, values = labels_of(y, len(texts))
        classes = self._classes().tolist()
        places = [classes.index(value) if value in classes else NO_LABEL for value in seen]
        if NO_LABEL in places:
            try:
                places = self._match_classes(seen).places
            except PromptlabError:
                if max(places) == NO_LABEL:  # else y has a further label, whose rows count as wrong
                    raise
        is_scorable = self._scorable_rows([texts[row] for row in rows])
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows][is_scorable]
        predicted = self._predicted(X)[rows]
        return float(
            accuracy_score(np.array(places)[values][is_scorable], predicted[is_scorable], sample_weight=weights)
        )

    def __sklearn_is_fitted__(self) -> bool:
        return not self._requires_fit() or hasattr(self, "seen_labels_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self._requires_fit()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _requires_fit(self) -> bool:
        return self.train or (self.calibration == "sample" and not self.priors)

    def _prompt(self) -> Prompt:
        settings, baseline = self.get_params(), preset("baseline").prompt
        del settings["adapt"], settings["train"]
        defaults = {name: getattr(baseline, name) for name in ("template", "words") if settings[name] is None}
        return Prompt(**settings | defaults)

    def _classes(self) -> NDArray[Any]:
        """Return the prompt's labels in the prompt's order, spelled as in `y`, or else as in `words`."""
        return np.array(self._names().classes)

    def _predictable_labels(self) -> Ints:
        """Return the indices of the labels that can be predicted: those in `y` if it had two or more, or else all."""
        places = sorted(set(self._names().places))
        return np.array(places) if len(places) > 1 else np.arange(len(self._classes()))

    def _names(self) -> ClassNames:
        """Match the prompt's labels to the values of `y` that `fit` saw."""
        return name_classes(self._written_labels(), getattr(self, "seen_labels_", None) or [])

    def _written_labels(self) -> list[Any]:
        """Return the prompt's labels, spelled as the user wrote them in `words`."""
        labels = self._prompt().labels
        rows = written_rows(getattr(self.words, "pairs", self.words or ()))
        spelled = {clean_label(label): label for _, label in rows}
        return [spelled.get(label, label) for label in labels]

    def _match_classes(self, seen: list[Any]) -> ClassNames:
        """Match these values of y to the labels, and warn if they had to be matched by position."""
        written = self._written_labels()
        names = name_classes(written, seen)
        if names.by_position:
            message = Message(
                "The numbers in y name no label, so they are taken in sorted label order: {order}.",
                code="y-taken-in-sorted-order",
                order=names.of(written),
            )
            warnings.warn(message, stacklevel=3)
        return names

    def _check_order(self, prompt: Prompt, data: Dataset, names: ClassNames) -> None:
        """Refuse y's numbers if the texts show that they stand for other labels."""
        labelled = data.take(np.flatnonzero(data.y_true != NO_LABEL))
        engine = _engine(cache_folder())
        rows = _ORDER_CHECK_ROWS_PER_LABEL * len(prompt.labels)
        result = engine.complete(engine.measure(prompt.replace(chosen=None), labelled, rows))
        if order := better_order(result.y_true, result.label_scores):
            written = self._written_labels()
            raise PromptlabError(
                Message(
                    "The numbers in y are taken in sorted label order ({order}), but the texts look like {likely}. In "
                    "`words`, spell the labels as y does: as y's numbers or, inside an ensemble, as the names that "
                    "the ensemble was given, with their capitals.",
                    code="y-order-looks-wrong",
                    order=names.of(written),
                    likely=names.of([written[place] for place in order]),
                ),
                "words",
            )

    def _scorable_rows(self, texts: list[Text]) -> NDArray[np.bool_]:
        """Mark the texts that count towards accuracy, and warn about the others."""
        data = Dataset.from_rows("X", texts, np.zeros(len(texts), int), ())
        prompt = self._prompt()
        is_scorable = Splits(data).scorable(prompt)[np.argsort(data.rows)]
        if not is_scorable.any():
            raise PromptlabError(
                Message(
                    "No row is left to score. Each row has no label, is a demonstration, or was used to tune this "
                    "prompt. Score other labelled rows.",
                    code="no-rows-to-score",
                ),
                "data",
            )
        if not is_scorable.all():
            excluded = int((~is_scorable).sum())
            if prompt.demonstrations:
                message = Plural(
                    "Accuracy excludes {n:,} row that is a demonstration or that the prompt was tuned on.",
                    "Accuracy excludes {n:,} rows that are demonstrations or that the prompt was tuned on.",
                    excluded,
                    code="score-excludes-demonstrations",
                )
            else:
                message = Plural(
                    "Accuracy excludes {n:,} row that the prompt was tuned on.",
                    "Accuracy excludes {n:,} rows that the prompt was tuned on.",
                    excluded,
                    code="score-excludes-tuned-rows",
                )
            warnings.warn(message, stacklevel=3)
        return is_scorable

    def _predicted(self, texts: Any) -> Ints:
        """Return the index of each text's predicted label."""
        predictable = self._predictable_labels()
        return predictable[self._label_scores(texts)[:, predictable].argmax(axis=1)]

    def _label_scores(self, texts: Any) -> Floats:
        prompt, head = self._calibrated_prompt(), getattr(self, "head_", None)
        measurement = _measure(with_head(prompt, head) if self.adapt and head else prompt, texts_in(texts))
        if not self._levels_words:
            no_priors = np.zeros(len(measurement.words), np.float32)
            measurement = replace(measurement, calibration=replace(measurement.calibration, known=no_priors))
        result = _engine(cache_folder()).complete(measurement)
        for message in result.warnings:
            warnings.warn(message, stacklevel=3)
        return result.label_scores[np.argsort(measurement.data.rows)]

    def _calibrated_prompt(self) -> Prompt:
        """Return the prompt with its priors. The texts to predict are never used for calibration."""
        if self.train:
            if trained := getattr(self, "trained_", None):
                return trained.prompt
            raise NotFittedError(
                Message(
                    "With train=True, the classifier must be trained first. Call fit with texts and their labels.",
                    code="classifier-not-trained",
                )
            )
        prompt, engine = self._prompt(), _engine(cache_folder())
        if prompt.calibration != "sample":
            return prompt
        if hasattr(self, "priors_"):
            prompt = prompt.replace(priors=self.priors_)
        model, words = engine.resolve(prompt)
        if carried_priors(model, prompt, words) is None:
            raise NotFittedError(
                Message(
                    "Sample calibration needs texts. Call fit first; labels are not needed.",
                    code="classifier-not-calibrated",
                )
            )
        return prompt


def _measure(prompt: Prompt, texts: list[Text]) -> Measurement:
    """Plan a run of the prompt on unlabelled texts, without starting the run."""
    return _engine(cache_folder()).measure(prompt, _unlabelled(texts))


def _priors_on(prompt: Prompt, sample: list[Text]) -> tuple[tuple[str, float], ...]:
    """Measure the priors on exactly these texts, however few they are."""
    measurement = _measure(prompt.replace(calibration="none"), sample)
    calibration = replace(measurement.calibration, prompt=prompt, sample=measurement.passes)
    calibration.finish()
    return calibration.calibrated().priors


def _fitted_head(prompt: Prompt, data: Dataset) -> LearnedHead | None:
    """Fit a head to the data's labels. Cross-validation fits many, so no entailment model guesses labels first."""
    fit = HeadFit(_engine(cache_folder()), prompt, data, with_entailment=False)
    fit.finish()
    for message in fit.notes:
        warnings.warn(message, stacklevel=3)
    return fit.outcome[0].head if fit.outcome else None


def _unlabelled(texts: list[Text]) -> Dataset:
    return Dataset.from_rows("X", texts, np.full(len(texts), NO_LABEL), ())
