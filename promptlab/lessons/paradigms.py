"""Three trained classifiers, to set beside a prompt: their accuracy against the number of labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.public import load_split, texts_of
from promptlab.datasets.task import default_task
from promptlab.engine.engine import Engine
from promptlab.errors import PromptlabError
from promptlab.host.paths import DATA
from promptlab.prompt.presets import preset
from promptlab.scoring import Floats, Ints
from promptlab.states.shard import DamagedShardError, Shard, read_shard

ROWS = 1_000
SIZES = (0, 10, 30, 100, 300, 1_000)
CLS_FOLDER = DATA / "cls"
SPLITS = ("tuning", "test")
_DRAWS = 5


@dataclass(frozen=True)
class Curve:
    paradigm: str
    method: str
    parameters: int  # trained, with all the labels
    accuracy: tuple[float, ...]  # at each of SIZES


def fit_curves(engine: Engine) -> tuple[list[Curve], str | None]:
    """The curves, and why two are missing, if they are: they need the reviews' texts, and only [CLS] vectors ship."""
    train, test = (_cls_vectors(split) for split in SPLITS)
    vectors = train.states.h[:, 0], test.states.h[:, 0]
    frozen = _curve("Linear probe", "a linear head on BERT's frozen [CLS]", _dense, vectors, train.truth, test.truth)
    try:
        texts = [
            _texts(load_split(default_task(), split), shard) for split, shard in zip(SPLITS, (train, test), strict=True)
        ]
        means = [static_means(engine, part) for part in texts]
    except PromptlabError as error:
        return [frozen], str(error)
    arrays = [np.array(part, dtype=object) for part in texts]
    return [
        _curve("Features", "TF-IDF and logistic regression", _sparse, arrays, train.truth, test.truth),
        _curve("Static vectors", "logistic regression on their average", _dense, means, train.truth, test.truth),
        frozen,
    ], None


def static_means(engine: Engine, texts: Sequence[str]) -> Floats:
    """Each text's mean row of BERT's embedding table, which is also its last layer's weight."""
    baseline = preset("baseline").prompt
    model = engine.models.load(baseline.model)
    filled = (model.tokenizer.fill(baseline, text) for text in texts)
    return np.stack([model.encoder.head.weight[one.ids[one.text.start : one.text.stop]].mean(axis=0) for one in filled])


def _cls_vectors(split: str) -> Shard:
    try:
        return read_shard(CLS_FOLDER / f"{split}.safetensors")
    except DamagedShardError as error:
        raise PromptlabError(f"The file cls/{split}.safetensors cannot be used: {error}.") from error


def _texts(data: Dataset, shard: Shard) -> Sequence[str]:
    if list(data.hashes[: len(shard.hashes)]) != shard.hashes:
        raise PromptlabError(f"This copy of {data.task.name} has other texts than the [CLS] vectors were made from.")
    return texts_of(data)[: len(shard.hashes)]


def _sparse() -> Pipeline:
    return make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10, class_weight="balanced"))


def _dense() -> Pipeline:
    return make_pipeline(StandardScaler(), LogisticRegression(C=0.01, class_weight="balanced"))


def _curve(
    paradigm: str, method: str, head: Callable[[], Pipeline], inputs: Sequence[Any], known: Ints, truth: Ints
) -> Curve:
    """`inputs` are the training rows' and the test rows'. A point is the mean over separate draws of the labels."""
    accuracy = [float(np.mean(truth == 0))]  # with no labels, a head can only give everything the same one
    for size in SIZES[1:]:
        draws = [slice(start, start + size) for start in range(0, len(known) - size + 1, size)]
        mixed = [rows for rows in draws if len(set(known[rows])) > 1][:_DRAWS]
        fitted = [head().fit(inputs[0][rows], known[rows]) for rows in mixed]
        accuracy.append(float(np.mean([one.score(inputs[1], truth) for one in fitted])))
    return Curve(paradigm, method, fitted[0][-1].coef_.size + 1, tuple(accuracy))
