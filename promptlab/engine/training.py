"""Prompt-based fine-tuning, as in PET (Schick and Schütze 2021) and LM-BFF (Gao et al. 2021).

It minimises the cross-entropy of the prompt's own calibrated label scores, and writes a model folder.
A soft prompt is trained in the same way, but only the template's vectors learn, and they are saved in the prompt.
"""

import shutil
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from promptlab import scoring
from promptlab.datasets.dataset import Dataset
from promptlab.datasets.public import texts_of
from promptlab.engine.calibration import SAMPLE_SIZE, fingerprints
from promptlab.engine.destination import Destination
from promptlab.engine.engine import Engine
from promptlab.engine.scorer import apply_rule
from promptlab.engine.training_rows import TrainingRows, without
from promptlab.engine.work import Steps, Work
from promptlab.host.memory import check_memory
from promptlab.messages import Message
from promptlab.model import integrity
from promptlab.model.model import Model
from promptlab.prompt import Prompt, chosen_on, with_held_out_accuracy, with_model_name
from promptlab.prompt.file import IN_FOLDER
from promptlab.prompt.text import Text
from promptlab.scoring import Floats, Ints
from promptlab.states.passes import text_prefix

if TYPE_CHECKING:
    from promptlab.model.learner import Learner

BATCH = 8
MIN_STEPS = 60
MIN_EPOCHS = 3
WARM_UP_STEPS = 5
RATE = 3e-5
SOFT_RATE = 0.075  # relative to the size of the template's embeddings
_PRIOR_ROWS_PER_LABEL = 16  # labelled rows on which the priors are measured
_LEARNING_COST = 3  # of a text's forward and backward pass, in forward passes
_SOFT_COST = 2  # the same for a soft prompt, which needs no gradients for the weights
_UPDATE_TOKENS = 150  # an update of the weights takes as long as a forward pass over this many tokens


@dataclass(frozen=True)
class Trained:
    prompt: Prompt  # after fine-tuning, its model is the folder
    folder: Path | None  # a soft prompt needs none
    rows: int
    losses: tuple[float, ...]  # of each step's batch
    seconds: float  # without the time spent on other jobs
    data: Dataset
    test: Dataset | None  # the rows of `data` that were held out at first
    correct: tuple[bool, ...]  # for each row of `test`, whether the model was correct before training on it


def steps_for(rows: int) -> int:
    """Return the number of optimiser steps for training on this many rows."""
    return max(MIN_STEPS, ceil(MIN_EPOCHS * rows / BATCH))


def memory_to_train(model: Model, *, soft: bool = False) -> int:
    """Return the bytes that training adds: a copy of the model, and a gradient and AdamW's two means for each weight
    that learns. The embeddings do not learn. On a GPU, only the copy passes through the machine's own memory."""
    encoder = model.encoder
    learning = encoder.bytes - encoder.head.weight.nbytes
    return encoder.bytes + (3 * learning if encoder.device == "cpu" and not soft else 0)


def rate_at(step: int, steps: int) -> float:
    """Return the learning rate's factor at a step. It rises during the warm-up, then falls linearly.

    >>> [rate_at(step, 15) for step in (0, 4, 5, 14)]
    [0.2, 1.0, 1.0, 0.1]
    """
    return (step + 1) / WARM_UP_STEPS if step < WARM_UP_STEPS else (steps - step) / (steps - WARM_UP_STEPS)


def batches(rows: int, seed: int) -> Iterator[Ints]:
    """Yield batches of row indexes without end, from one shuffled epoch after another."""
    generator = np.random.default_rng(seed)
    order = chain.from_iterable(generator.permutation(rows) for _ in count())
    while True:
        yield np.array(list(islice(order, min(BATCH, rows))))


def balanced_prior(log_probabilities: Floats, labels: Ints) -> Floats:
    """Return the sample prior (w,) of log-probabilities (n, w), with equal weight for each of the labels (n,).

    Otherwise the prior would penalise the most common label for a trained model's confident answers.

    >>> balanced_prior(np.array([[0.0, -8.0], [0.0, -8.0], [-8.0, 0.0]]), np.array([0, 0, 1]))
    array([-4., -4.])
    """
    return scoring.prior(np.stack([scoring.prior(log_probabilities[labels == one]) for one in np.unique(labels)]))


class Training(Work):
    """One training run. It checks its inputs first, and writes the folder and `outcome` only in its last step.

    It fine-tunes the model, or with `soft` trains only the template's vectors. Only then may `folder` be None.
    """

    outcome: Trained | None
    is_long = True

    def __init__(
        self,
        engine: Engine,
        prompt: Prompt,
        rows: TrainingRows,
        folder: Path | None,
        seed: int = 0,
        *,
        force: bool = False,
        soft: bool = False,
    ) -> None:
        prompt.template.check(pairs=rows.labelled.task.has_pairs)
        self.model, self._words = engine.resolve(prompt)
        self.is_soft, self._destination = soft, Destination(folder, force=force) if folder else None
        if self._destination:
            self._destination.check(0 if soft else self.model.encoder.bytes)
        if soft:
            from promptlab.model.soft import learnable_tokens  # here, because it imports torch

            learnable_tokens(self.model, prompt)  # it refuses a template that has none
        advice = Message("Close other programs, or train a smaller model.")
        check_memory(memory_to_train(self.model, soft=soft), Message("Training {model}", model=self.model.name), advice)
        self._prompt, self._seed = prompt.replace(calibration="sample", soft=None, head=None), seed  # as it was written
        self._rows, self._labelled = rows, rows.labelled
        self._first_rows = without(rows.labelled, rows.test) if rows.test else rows.labelled  # learned before the test
        self.step_count, y_true = steps_for(len(rows.labelled)), self._first_rows.y_true
        firsts = [np.flatnonzero(y_true == label)[:_PRIOR_ROWS_PER_LABEL] for label in np.unique(y_true)]
        self._prior_rows = self._first_rows.take(np.concatenate(firsts))
        self._others = list(texts_of(rows.others)[:SAMPLE_SIZE])
        self._learned = self._scored = 0  # texts
        self._first_steps = self.step_count * len(self._first_rows) // len(self._labelled)
        last_batch = min(BATCH, len(self._last_rows(rows.test))) if rows.test else 0
        self._to_learn = (
            self._first_steps * min(BATCH, len(y_true)) + (self.step_count - self._first_steps) * last_batch
        )
        self._to_score = 2 * len(self._prior_rows) + len(self._others)
        self._to_score += len(self._prior_rows) + len(rows.test) if rows.test else 0
        self._losses: list[float] = []
        self._seconds = 0.0

    @property
    def progress(self) -> tuple[int, int]:
        """The progress, counted in texts that have gone through the model, plus one for saving."""
        return self._learned + self._scored + bool(self.outcome), self._to_learn + self._to_score + 1

    def seconds_left(self) -> float:
        """Estimate the time left from the model's usual speed, or from the measured speed once a tenth is done."""
        limit, input_plans = self.model.tokenizer.limit(self._prompt), self.model.input_plans(self._prompt, self._words)
        sample = [text_prefix(text, limit) for text in texts_of(self._labelled)[:40]]
        tokens = sum(plan.fill(text).own for plan in input_plans for text in sample) / len(sample)
        fine_tuning = _LEARNING_COST * tokens + _UPDATE_TOKENS * self.step_count / self._to_learn
        learning = _SOFT_COST * tokens if self.is_soft else fine_tuning
        done, total = (
            self._learned * learning + self._scored * tokens,
            self._to_learn * learning + self._to_score * tokens,
        )
        return (total - done) * (self._seconds / done if done > total / 10 else self.model.seconds_per_token)

    def steps(self) -> Steps:
        """Train, and save the result in the destination folder, yielding often so that other jobs can run."""
        began = time.perf_counter()
        with self._destination.reserved() if self._destination else nullcontext() as scratch:
            for _ in self._train(scratch):
                self._seconds += time.perf_counter() - began
                yield
                began = time.perf_counter()

    def _train(self, scratch: Path | None) -> Steps:
        """Train, test on any held-out rows and then learn those too at half the rate, save, and set `outcome`."""
        from promptlab.model.learner import Learner  # here, because both modules import torch
        from promptlab.model.soft import SoftLearner

        kind, rate = (SoftLearner, SOFT_RATE) if self.is_soft else (Learner, RATE)
        learner = kind(self.model, self._prompt, self._words, self._seed)
        yield
        known, test = list(texts_of(self._prior_rows)), self._rows.test
        prior = balanced_prior((yield from self._log_probabilities(learner, known)), self._prior_rows.y_true)

        yield from self._learn(learner, self._first_rows, prior, self._first_steps, rate)
        correct: tuple[bool, ...] = ()
        if test:
            logs = yield from self._log_probabilities(learner, [*known, *texts_of(test)])
            answers = self._predictions(logs[len(known) :], balanced_prior(logs[: len(known)], self._prior_rows.y_true))
            correct = tuple((answers == test.y_true).tolist())
            last_steps = self.step_count - self._first_steps
            yield from self._learn(learner, self._last_rows(test), prior, last_steps, rate / 2)

        logs = yield from self._log_probabilities(learner, known + self._others)
        labels = self._predictions(logs, prior)
        labels[: len(known)] = self._prior_rows.y_true
        prior, folder = balanced_prior(logs, labels), self._destination.folder if self._destination else None
        if isinstance(learner, SoftLearner):
            prompt = self._with_records(self._prompt.replace(soft=learner.soft()), self.model, prior, correct)
            if scratch:
                prompt.save(scratch / IN_FOLDER)
        else:
            assert scratch
            prompt = with_model_name(self._save(learner, prior, correct, scratch), str(folder))
        if self._destination and scratch:
            self._destination.move_in(scratch)
        about = len(self._labelled), tuple(self._losses), self._seconds
        self.outcome = Trained(prompt, folder, *about, self._rows.data, test, correct)

    def _last_rows(self, test: Dataset) -> Dataset:
        """Return the held-out rows with as many earlier rows, so that the model does not forget the earlier ones."""
        again = np.random.default_rng(self._seed).permutation(self._labelled.places_of(self._first_rows))[: len(test)]
        return self._labelled.take(np.concatenate([self._labelled.places_of(test), again]))

    def _learn(self, learner: "Learner", data: Dataset, prior: Floats, steps: int, rate: float) -> Steps:
        """Take `steps` optimiser steps on batches of `data`, with a peak learning rate of `rate`."""
        texts = texts_of(data)
        for step, rows in zip(range(steps), batches(len(texts), self._seed), strict=False):
            batch, y_true = [texts[row] for row in rows], data.y_true[rows]
            self._losses.append(0.0)
            for part in learner.parts(batch):
                self._losses[-1] += learner.add_gradient(batch[part], y_true[part], prior, len(batch))
                self._learned += len(batch[part])
                yield
            learner.update(rate * rate_at(step, steps))

    def _predictions(self, log_probabilities: Floats, prior: Floats) -> Ints:
        word_labels = np.array([self._prompt.labels.index(word.label) for word in self._words])
        return apply_rule(self._prompt, log_probabilities - prior, word_labels).argmax(axis=1)

    def _log_probabilities(self, learner: "Learner", texts: Sequence[Text]) -> Generator[None, None, Floats]:
        found = []
        for part in learner.parts(texts):
            found.append(learner.log_probabilities(texts[part]))
            self._scored += len(found[-1])
            yield
        return np.concatenate(found)

    def _with_records(self, prompt: Prompt, model: Model, prior: Floats, correct: Sequence[bool]) -> Prompt:
        """Give the trained prompt its priors, the rows that it was trained on, and its accuracy."""
        priors = zip(fingerprints(model, prompt, self._words), prior.astype(float).round(6), strict=True)
        prompt = prompt.replace(priors=priors, task=self._labelled.task.id or None)
        return with_held_out_accuracy(chosen_on(prompt, self._labelled.hashes), correct)

    def _save(self, learner: "Learner", prior: Floats, correct: Sequence[bool], folder: Path) -> Prompt:
        learner.save(folder)
        model = replace(self.model, fingerprint=integrity.fingerprints(folder)[0])
        prompt = self._with_records(self._prompt.replace(model=str(folder)), model, prior, correct)
        prompt.save(folder / IN_FOLDER)
        for weights in folder.glob("*.safetensors"):  # safetensors makes its files readable by their owner alone
            shutil.copymode(folder / IN_FOLDER, weights)
        integrity.write_checksum(folder, model.fingerprint)
        return prompt
