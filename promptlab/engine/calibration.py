"""Calibration: each label word's prior, taken from the prompt, from empty texts or from a sample of real texts."""

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import chisquare

from promptlab import scoring
from promptlab.datasets.dataset import NO_LABEL, Dataset, Role
from promptlab.datasets.splits import Splits
from promptlab.datasets.task import Task, tasks
from promptlab.engine.scorer import Scorer, States, log_probabilities
from promptlab.engine.work import Steps, Work
from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.metrics import SIGNIFICANCE_LEVEL
from promptlab.model import checkpoint
from promptlab.model.model import Model
from promptlab.model.words import Word
from promptlab.prompt import Prompt
from promptlab.prompt.file import IN_FOLDER, with_repair_advice
from promptlab.prompt.labels import labels_fit, list_labels, match_labels
from promptlab.scoring import Floats, Ints
from promptlab.states.passes import EncodingRun, advance

SAMPLE_SIZE = 200
MIN_TEXTS = 16  # in a sample, and two for each label


@dataclass(frozen=True, eq=False)
class Calibration(Work):
    """The priors of a prompt's label words. For sample calibration, its steps run the model on the sample."""

    model: Model
    prompt: Prompt
    words: tuple[Word, ...]
    content_free: States
    sample: Mapping[int, EncodingRun]  # by number of masks
    known: Floats | None = None  # the priors, if the prompt carries them
    max_rows: int = SAMPLE_SIZE  # rows of the sample
    shares: Floats | None = None  # of each label in the sample, if labels show that they are unequal

    @property
    def key(self) -> Hashable:
        return tuple((one.key, rows) for one, rows in self.needs())

    @property
    def size(self) -> int:
        return min((min(self.max_rows, len(one.data)) for one in self.sample.values()), default=0)

    @property
    def progress(self) -> tuple[int, int]:
        return min([self.size, *(one.done for one in self.sample.values())]), self.size

    @property
    def ready(self) -> bool:
        return self.progress[0] == self.size

    def first(self, rows: int) -> "Calibration":
        """Return a copy that calibrates on at most the first `rows` texts."""
        return replace(self, max_rows=min(rows, self.max_rows))

    def prior(self) -> Floats:
        """Return each word's prior, (w,). Without calibration, the prior only evens out words of unequal length."""
        lengths = np.array([len(word.ids) for word in self.words])
        if self.known is not None:
            return self.known
        if self.prompt.calibration == "none" and len(set(lengths)) == 1:
            return np.zeros(len(lengths), np.float32)
        states = (lambda one: self.sample[one.blank.masks].states(self.size)) if self.sample else self.content_free
        prior = scoring.prior(log_probabilities(self.model, self.prompt, self.words, states))
        if self.prompt.calibration == "none":
            return scoring.length_prior(prior, lengths)
        if self.shares is None or not self.sample:
            return prior
        scorer = Scorer(self.model, self.prompt, self.words, prior)
        offsets = scoring.share_offsets(scorer.score(states).labels, self.shares)
        return (prior - offsets[scorer.word_labels]).astype(np.float32)

    def scorer(self) -> Scorer:
        return Scorer(self.model, self.prompt, self.words, self.prior())

    def calibrated(self) -> Prompt:
        """Return the prompt to save. It carries its words' priors only after a complete sample calibration."""
        is_partial = any(self.max_rows < min(SAMPLE_SIZE, len(one.data)) for one in self.sample.values())
        if self.prompt.calibration != "sample" or is_partial:
            return self.prompt.replace(priors=())
        priors = [round(prior, 6) for prior in self.prior().tolist()]
        return self.prompt.replace(priors=zip(fingerprints(self.model, self.prompt, self.words), priors, strict=True))

    def seconds_left(self) -> float:
        return sum(one.seconds_for(self.size) for one in self.sample.values())

    def needs(self) -> list[tuple[EncodingRun, int]]:
        """List the model runs that the calibration needs, each with its number of rows."""
        return [(one, self.size) for one in self.sample.values()]

    def steps(self) -> Steps:
        """Run the model on the calibration texts, yielding between batches."""
        return advance(list(self.sample.values()), self.size)


def fingerprints(model: Model, prompt: Prompt, words: Sequence[Word]) -> list[str]:
    """Return a hash for each word of what its prior depends on: the hidden states' key and the word's tokens."""
    key = model.state_key(prompt, 1)
    return [hashlib.sha256(f"{key}{word.ids}".encode()).hexdigest()[:12] for word in words]


def carried_priors(model: Model, prompt: Prompt, words: Sequence[Word]) -> Floats | None:
    """Return the priors saved in the prompt, or None if any is missing. Priors from two samples do not mix."""
    if prompt.calibration != "sample":
        return None
    by_fingerprint = dict(prompt.priors)
    for files in model.all_fingerprints if by_fingerprint else ():
        measured_with = replace(model, fingerprint=files)
        if fingerprints(measured_with, prompt, words[:1])[0] in by_fingerprint:
            priors = [by_fingerprint.get(one) for one in fingerprints(measured_with, prompt, words)]
            return None if None in priors else np.array(priors, np.float32)
    return None


def check_trained_priors(model: Model, prompt: Prompt, words: Sequence[Word]) -> None:
    """Refuse a trained folder's prompt if its priors do not fit. Without a checksum, only this reveals damage."""
    folder = checkpoint.on_disk(prompt.model) if prompt.priors else None
    if folder is None or not (folder / IN_FOLDER).exists() or (folder / checkpoint.CHECKSUM_FILE).exists():
        return
    fits_a_word = any(carried_priors(model, prompt, [word]) is not None for word in words)
    if not fits_a_word and Prompt.load(folder).replace(model=prompt.model) == prompt:
        message = Message(
            """This prompt's priors do not fit its model. If you edited {file}, delete "priors" from that file.""",
            code="trained-priors-mismatch",
            file=IN_FOLDER,
        )
        raise PromptlabError(with_repair_advice(message, folder), "model")


def unequal_shares(y_true: Ints, label_count: int) -> Floats | None:
    """Return each label's share of the labelled rows, or None if a chi-squared test finds the labels equally common."""
    counts = np.bincount(y_true[y_true != NO_LABEL], minlength=label_count)
    if not counts.any() or chisquare(counts).pvalue >= SIGNIFICANCE_LEVEL:
        return None
    return (counts + 0.5) / (counts + 0.5).sum()


def sample_shares(prompt: Prompt, sample: Dataset) -> Floats | None:
    """Return the unequal shares that the sample's labels show, in the order of the prompt's labels, or else None."""
    if not labels_fit(prompt.labels, sample.labels):
        return None
    return unequal_shares(sample.y_true_as(prompt.labels)[sample.roles != Role.PICKED], len(prompt.labels))


def own_task(prompt: Prompt) -> Task:
    """Return the task whose texts calibrate a prompt that has neither priors nor data."""
    task = tasks().get(prompt.task or "")
    if task is not None and labels_fit(prompt.labels, task.labels, both_ways=True):
        return task
    if prompt.priors:
        message = Message(
            "This prompt has sample calibration, but its priors are for another template, model or label words. "
            "Measure new priors on texts of all its labels with “promptlab evaluate --save OUT.json --data FILE”, "
            "or use content-free calibration.",
            code="priors-outdated",
        )
    else:
        message = Message(
            "This prompt has sample calibration, but no priors and no task with its labels. Measure the priors on "
            "texts of all its labels with “promptlab evaluate --save OUT.json --data FILE”, or use "
            "content-free calibration.",
            code="priors-missing",
        )
    raise PromptlabError(message, "options")


def own_sample(prompt: Prompt, data: Dataset) -> Dataset:
    """Return the texts that calibrate a prompt on a user's data: all of them, or a fixed tuning set if that will do."""
    whole = data.file
    splits = Splits(whole)
    if splits.is_fixed and splits.reserved.any():
        with suppress(PromptlabError):  # no row is marked for tuning
            if not _sample_problem(prompt, splits.tuning):
                return splits.tuning
    if problem := _sample_problem(prompt, whole):
        raise PromptlabError(problem, "data")
    return whole


def _sample_problem(prompt: Prompt, data: Dataset) -> Message | None:
    """Say why the data cannot be a calibration sample, or return None if it can.

    A sample that lacks a label cannot show where that label begins.
    """
    minimum = max(MIN_TEXTS, 2 * len(prompt.labels))
    if (count := len(data.rows_by_hash)) < minimum:
        return Message(
            "Sample calibration needs at least {minimum} different texts, and {data} has {count}. "
            "Add more texts, or choose another calibration.",
            code="sample-too-small",
            minimum=minimum,
            data=data.name,
            count=count,
        )
    if NO_LABEL not in data.y_true and labels_fit(prompt.labels, data.labels):
        present = np.array(match_labels(prompt.labels, data.labels, data.name))[data.y_true]
        if missing := [label for place, label in enumerate(prompt.labels) if place not in present]:
            return Message(
                "Sample calibration needs texts of every label, and {data} has none of {labels}. "
                "Add more texts, or choose another calibration.",
                code="sample-lacks-labels",
                data=data.name,
                labels=list_labels(missing),
            )
    return None
