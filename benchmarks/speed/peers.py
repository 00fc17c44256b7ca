"""The seconds that other tools need for the same work. A large input is timed on its first rows, and scaled up."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
import transformers
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report
from sklearn.model_selection import cross_val_predict

from benchmarks.speed.interfaces import python, seconds
from promptlab import Prompt
from promptlab.engine.training import BATCH
from promptlab.model import auxiliary, checkpoint, entailment
from promptlab.model.learner import unfreeze

PROMPT = Prompt.preset("baseline")
_FILLED_ROWS, _ENTAILED_ROWS, _STEPS = 192, 24, 4


@cache
def _pipeline(kind: str) -> Any:
    folder = checkpoint.locate(PROMPT.model) if kind == "fill-mask" else auxiliary.locate(entailment.ENGLISH)
    return transformers.pipeline(kind, str(folder), dtype="float32")


def _filled(texts: Sequence[str]) -> list[str]:
    return [str(PROMPT.template).replace("[X]", text) for text in texts]


def fill_mask(texts: Sequence[str]) -> float:
    """Time the `fill-mask` pipeline with the prompt's words as its targets, in batches of 32."""
    pipeline, first = _pipeline("fill-mask"), _filled(texts[:_FILLED_ROWS])
    words = [word for word, _ in PROMPT.words.pairs]
    pipeline(first[0], targets=words)  # the first call is slow
    return seconds(lambda: pipeline(first, targets=words, batch_size=32)) * len(texts) / len(first)


@cache
def zero_shot_each(texts: tuple[str, ...], names: tuple[str, ...]) -> float:
    """Time the `zero-shot-classification` pipeline for one text, at the better of two batch sizes."""
    pipeline, first = _pipeline("zero-shot-classification"), list(texts[:_ENTAILED_ROWS])

    def classify(batch_size: int) -> None:
        pipeline(first, list(names), hypothesis_template=entailment.HYPOTHESIS, batch_size=batch_size)

    return min(seconds(classify, size) for size in (10, 40)) / len(first)


@cache
def import_bert() -> float:
    return min(seconds(python, "-c", "from transformers import BertForMaskedLM") for _ in range(2))


def training_step(texts: Sequence[str]) -> float:
    """Time a step of a plain PyTorch loop on BERT's own loss, with the same weights frozen."""
    folder = checkpoint.locate(PROMPT.model)
    network = transformers.AutoModelForMaskedLM.from_pretrained(folder).train()
    batch = transformers.AutoTokenizer.from_pretrained(folder)(
        _filled(texts[:BATCH]), padding=True, return_tensors="pt"
    )
    optimiser = torch.optim.AdamW(unfreeze(network), fused=True)

    def step() -> None:
        network(**batch, labels=batch.input_ids).loss.backward()
        optimiser.step()
        optimiser.zero_grad()

    return min(seconds(step) for _ in range(_STEPS))


def metrics_from_states(rows: int) -> float:
    """Time one product of the hidden states with six words, and scikit-learn's metrics."""
    generator = np.random.default_rng(0)
    h, words = generator.random((rows, 768), np.float32), generator.random((768, 6), np.float32)
    y_true = np.arange(rows) % 2
    return min(seconds(lambda: classification_report(y_true, (h @ words).argmax(axis=1) % 2)) for _ in range(3))


def cross_validated_regression(labels: int) -> float:
    """Time scikit-learn's logistic regression in five folds, on as many inputs as a head has."""
    inputs, y_true = np.random.default_rng(0).normal(size=(labels, 1152)), np.arange(labels) % 4
    return min(seconds(cross_val_predict, LogisticRegression(), inputs, y_true) for _ in range(3))
