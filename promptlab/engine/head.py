"""Learning a head for a prompt: run the models on a sample and on the labelled rows, then fit."""

import hashlib
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from propcache import cached_property

from promptlab.datasets.dataset import NO_LABEL, Dataset, Mask
from promptlab.datasets.language import language_of_texts
from promptlab.datasets.splits import Splits
from promptlab.engine.calibration import SAMPLE_SIZE
from promptlab.engine.engine import Engine
from promptlab.engine.guessing import MAX_NAMES_TRIED, entailment_scorer, guess_labels, is_catch_all, names_of
from promptlab.engine.head_fitting import Fitted, Inputs, fit_head
from promptlab.engine.measurement import Measurement
from promptlab.engine.work import Steps, Work
from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model import auxiliary
from promptlab.model.checkpoint import Listed
from promptlab.model.embeddings import embed, embeddings_for
from promptlab.model.entailment import HYPOTHESIS, NO_TOPIC_SCORES, entailment_for
from promptlab.prompt import Prompt, with_head
from promptlab.prompt.chosen import short_hash
from promptlab.prompt.head import LearnedHead, packed
from promptlab.scoring import Floats, Ints, softmax
from promptlab.states.vectors import VectorRun

MAX_LABELLED = 2_000  # the time to fit grows with the cube of the rows. Further labelled rows test the head
_ENOUGH_LABELS, _ENOUGH_FOR_EACH = 100, 10  # from here on, the entailment model's guesses add nothing
_PASSES_A_STEP = 48
_QUICK_ROWS, _QUICK_LABELLED = 4, 300  # rows that are still to be read, and rows to fit


def rows_to_learn_from(data: Dataset) -> Dataset:
    """Return a user's whole file, or only its tuning set if the split is fixed. `data` may be either."""
    splits = Splits(data.file)
    return splits.tuning if splits.is_fixed else splits.data


def auxiliary_models(data: Dataset, label_count: int) -> tuple[Listed | None, Listed | None]:
    """Return the embedding model and the entailment model that a head for this data uses, if any."""
    if data.task.has_pairs:  # a name such as “entailment” is no property of either text
        return None, None
    language, labelled = language_of_texts(data), int(((data.y_true != NO_LABEL) & (data.earlier_copies < 0)).sum())
    needs_guesses = labelled < max(_ENOUGH_LABELS, _ENOUGH_FOR_EACH * label_count)
    return embeddings_for(language), entailment_for(language) if needs_guesses else None


def source_of(data: Dataset) -> str:
    """Return the hash by which a head knows the file that it was fitted on."""
    return data.file.identity.hex()[:16]


def labelling_of(data: Dataset) -> str:
    """Return a hash that changes with any label of the data, and with its split."""
    return hashlib.sha256(data.identity + repr(data.labels).encode() + data.y_true.tobytes()).hexdigest()[:16]


def cross_validation(prompt: Prompt, data: Dataset) -> tuple[Ints, Mask]:
    """Return the rows that taught the prompt's head and may count towards its accuracy, and which were right."""
    rows, predicted, _ = (prompt.head or LearnedHead()).cross_validated(data.hashes)
    counts = Splits(data).scorable(prompt, cross_validated=True)[rows]
    return rows[counts], (predicted == data.y_true_as(prompt.labels)[rows])[counts]


class HeadFit(Work):
    """Fits a head to all the labels of `data`."""

    outcome: tuple[Prompt, list[Message]] | None  # the prompt with its priors and its head, and notes for the user

    def __init__(self, engine: Engine, prompt: Prompt, data: Dataset, *, with_entailment: bool = True) -> None:
        """Plan the work. This loads the prompt's model, and runs nothing."""
        self.data, self._engine, self._names = data, engine, names_of(prompt)
        self.measurement = engine.measure(prompt.replace(head=None), data)
        self.notes: list[Message] = []
        self._embedder, teacher = auxiliary_models(data, len(prompt.labels))
        self._teacher = teacher if with_entailment else None
        self._embeddings: VectorRun | None = None
        self._entailment: VectorRun | None = None
        self._y_true, is_first_copy = Splits(data).labels_to_fit(prompt), data.earlier_copies < 0
        self._sample: Ints = np.flatnonzero(is_first_copy)[:SAMPLE_SIZE]
        labelled = np.flatnonzero(self._y_true != NO_LABEL)
        first_of_text = {data.hashes[row]: row for row in reversed(labelled.tolist())}
        self.labelled = np.array(sorted(first_of_text.values())[:MAX_LABELLED], int)
        self._rows = np.union1d(self._sample, self.labelled)

    @property
    def key(self) -> Hashable:
        return self.measurement.prompt, labelling_of(self.data), self._teacher

    @property
    def progress(self) -> tuple[int, int]:
        """The progress, counted in passes through a model."""
        passes = min(len(self._names), MAX_NAMES_TRIED) if self._teacher else 0
        read = min(int(run.table.have[self._rows].sum()) for run in self.measurement.passes.values())
        guessed = len(self._entailment.known(self._sample)) if self._entailment else 0
        return read + passes * guessed + bool(self.outcome), len(self._rows) + passes * len(self._sample) + 1

    @property
    def is_quick(self) -> bool:
        """Whether the models' outputs are nearly all cached and the labels are few, so that a person can wait."""
        is_on_disk = all(auxiliary.on_disk(listed) for listed in (self._embedder, self._teacher) if listed)
        if len(self.labelled) > _QUICK_LABELLED or not (is_on_disk and self.measurement.calibration.ready):
            return False
        self._plan_embeddings()
        self._plan_entailment()
        embedded = len(self._embeddings.known(self._rows) if self._embeddings else self._rows)
        done, total = self.progress
        return max(total - done, len(self._rows) - embedded) <= _QUICK_ROWS

    def steps(self) -> Steps:
        """Run the models where their outputs are not cached, and fit the head."""
        yield from self.read()
        yield from self.guess()
        self.outcome = self.fit(), self.notes
        yield

    def read(self) -> Steps:
        """Compute the hidden states and the sentence embeddings."""
        yield from self.measurement.calibration.steps()
        for run in self.measurement.passes.values():
            yield from run.encode(self._rows.tolist())
        if embeddings := self._plan_embeddings():
            yield from embeddings.encode(self._rows)

    def guess(self) -> Steps:
        """Let the entailment model score every name for the sample."""
        if entailment := self._plan_entailment():
            yield from entailment.encode(self._sample)

    def _plan_embeddings(self) -> VectorRun | None:
        if self._embedder and self._is_available(self._embedder):
            self._embeddings = self._engine.embeddings(self._embedder, self.data)
        return self._embeddings

    def _plan_entailment(self) -> VectorRun | None:
        if self._teacher and self._is_available(self._teacher):
            embedder, names = self._embedder if self._embeddings else None, self._names
            how = HYPOTHESIS, NO_TOPIC_SCORES[self._teacher], embedder and embedder.repo
            self._entailment = VectorRun(
                self._engine.store,
                self.data,
                [self._teacher.repo, self._teacher.revision, *how, *names],
                entailment_scorer(self._teacher, embedder, names),
                width=len(names),
                texts_a_step=_PASSES_A_STEP // min(len(names), MAX_NAMES_TRIED),
            )
        return self._entailment

    def guesses(self) -> tuple[Ints, Floats]:
        """Return the rows of the sample that have been guessed so far, and their label probabilities."""
        rows, entailment = self._sample, None
        if self._entailment and len(known := self._entailment.known(rows)) >= len(rows) / 4:  # else too few to learn
            rows, entailment = known, self._entailment.vectors(known)
        inputs = self._inputs(rows)
        return rows, guess_labels(inputs.scores, inputs.similarities, entailment, is_catch_all(self._names))

    def fit(self) -> Prompt:
        """Fit the head to the guesses so far and to the labels. `read` must have ended."""
        guessed, guesses = self.guesses()
        hashes = self.data.hashes
        # A text that is both guessed and labelled must be one row, though its label may stand at a later copy.
        place_of = {hashes[row]: row for row in [*guessed.tolist(), *self.labelled.tolist()]}
        rows = np.array(list(place_of.values()))
        y_true = np.where(np.isin(rows, self.labelled), self._y_true[rows], NO_LABEL)
        fitted = fit_head(self._inputs(rows), guesses, y_true)
        best = softmax(fitted.held_out)
        head = replace(
            head_of(fitted, self.measurement),
            embeddings=self._embedder.name if self._embedder and self._embeddings else "",
            source=source_of(self.data),
            labelling="" if self._is_guessing else labelling_of(self.data),
            rows="".join(short_hash(hashes[row]) for row in rows[y_true != NO_LABEL]),
            held_out=packed(np.column_stack([best.argmax(axis=1), best.max(axis=1)])),
        )
        return with_head(self.measurement.calibration.calibrated(), head)

    @property
    def _is_guessing(self) -> bool:
        """Whether the entailment model has texts left to score. A head that is fitted now will be fitted again."""
        if self._entailment:
            return len(self._entailment.known(self._sample)) < len(self._sample)
        return bool(self._teacher and auxiliary.on_disk(self._teacher))

    def word_predictions(self, rows: Ints) -> Ints:
        """Return what the label words alone predict for these rows, which have been read."""
        return self.measurement.head_inputs(rows)[0].argmax(axis=1) if len(rows) else rows

    def _inputs(self, rows: Ints) -> Inputs:
        scores, h = self.measurement.head_inputs(rows)
        if not (self._embedder and self._embeddings):
            return without_embeddings(scores, h)
        return Inputs(scores, h, self._embeddings.vectors(rows), self._name_embeddings)

    @cached_property
    def _name_embeddings(self) -> Floats:
        assert self._embedder
        return embed(self._embedder, self._names)

    def _is_available(self, listed: Listed) -> bool:
        """Download an auxiliary model if need be. If that fails, the head does without it, and a note says so."""
        try:
            auxiliary.locate(listed)
        except PromptlabError as error:
            note = Message(
                "The head was fitted without one of its models, so it may be much less accurate. {cause}",
                code="head-without-model",
                cause=error.message,
            )
            self.notes.append(note)
            return False
        return True


def without_embeddings(scores: Floats, h: Floats) -> Inputs:
    return Inputs(scores, h, np.empty((len(h), 0)), np.empty((scores.shape[1], 0)))


def fit_on_own_guesses(inputs: Inputs, y_true: Ints) -> Fitted:
    """Fit a head with no entailment model, starting from what the prompt and the embeddings guess."""
    scores, similarities = inputs.scores[:SAMPLE_SIZE], inputs.similarities[:SAMPLE_SIZE]
    return fit_head(inputs, guess_labels(scores, similarities, None, np.zeros(scores.shape[1], bool)), y_true)


def head_of(fitted: Fitted, measurement: Measurement) -> LearnedHead:
    return LearnedHead(packed(fitted.weights), model=measurement.model.fingerprint)
