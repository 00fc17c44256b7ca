"""Trials: saved results that stand on their own, with no need for states or a model."""

import base64
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from promptlab.datasets.dataset import Dataset
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.metrics import wilson
from promptlab.prompt import Prompt, from_document, to_document

FORMAT = "promptlab-trials"
VERSION = 1
MOST_TRIALS = 200


def data_id(data: Dataset) -> str:
    """Equal for data sets with the same texts and true labels."""
    return hashlib.sha256(
        data.identity + json.dumps(data.labels).encode() + data.truth.astype("<i2").tobytes()
    ).hexdigest()[:32]


@dataclass(frozen=True)
class Trial:
    number: int = field(compare=False)
    prompt: Prompt
    data: str
    data_id: str
    tuning: bool
    n: int
    accuracy: float
    precision: float
    recall: float
    f1: float
    outcomes: str  # a bit for each labelled row in the fixed order, set where it was right; base64

    @classmethod
    def of(cls, result: Evaluation, number: int) -> "Trial":
        metrics, data = result.metrics, result.data
        if metrics is None:
            raise PromptlabError("A trial needs data with true labels.", "data")
        bits = base64.b64encode(np.packbits((result.predicted == result.truth)[result.labelled]).tobytes()).decode()
        figures = metrics.n, metrics.accuracy, metrics.precision, metrics.recall, metrics.f1
        return cls(number, result.prompt, data.name, data_id(data), data.is_tuning, *figures, bits)

    @property
    def right(self) -> Any:
        return np.unpackbits(np.frombuffer(base64.b64decode(self.outcomes), np.uint8), count=self.n).astype(bool)

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.accuracy, self.n)


def with_results(trials: Sequence[Trial], results: Sequence[Evaluation]) -> list[Trial]:
    """Add a trial for each result that is not there yet."""
    trials = list(trials)
    for result in results:
        trial = Trial.of(result, max((old.number for old in trials), default=0) + 1)
        if trial not in trials:
            trials.append(trial)
    if len(trials) > MOST_TRIALS:
        raise PromptlabError(f"The limit is {MOST_TRIALS} trials. Download them as CSV, and delete some.")
    return trials


def dump_trials(trials: Sequence[Trial]) -> str:
    entries = [vars(trial) | {"prompt": to_document(trial.prompt)} for trial in trials]
    return json.dumps({"format": FORMAT, "version": VERSION, "trials": entries})


def load_trials(stored: str) -> list[Trial]:
    """Refuses what it cannot read, so that nothing is saved over it."""
    try:
        document = json.loads(stored or dump_trials([]))
        if document["version"] == VERSION:
            return [Trial(**entry | {"prompt": from_document(entry["prompt"])}) for entry in document["trials"]]
    except (ValueError, KeyError, TypeError) as error:
        raise PromptlabError(
            "The trials in this browser are damaged. Clear this site's data to start again."
        ) from error
    raise PromptlabError("The trials in this browser come from a newer promptlab. Upgrade to see them.")


def describe(prompt: Prompt) -> dict[str, Any]:
    return vars(prompt) | {"template": str(prompt.template), "words": ", ".join(map("=".join, prompt.words.pairs))}


def trials_table(trials: Sequence[Trial]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "trial": trial.number,
            **describe(trial.prompt),
            **{name: getattr(trial, name) for name in ("data", "tuning", "n", "accuracy", "precision", "recall", "f1")},
            "accuracy_low": trial.interval[0],
            "accuracy_high": trial.interval[1],
        }
        for trial in trials
    )
