"""python -m scripts.paradigms: three trained classifiers and a prompt, by the number of labels that they get."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from promptlab.datasets.public import load_split, texts_of
from promptlab.datasets.task import default_task
from promptlab.engine.engine import Engine
from promptlab.host.paths import DATA
from promptlab.prompt.presets import preset
from promptlab.scoring import Floats, Ints
from promptlab.states.shard import read_shard

ROWS = 1_000
SIZES = (0, 10, 30, 100, 300, 1_000)
CLS_FOLDER = DATA / "cls"
SPLITS = ("tuning", "test")
_DRAWS = 5


def measure_paradigms(engine: Engine) -> dict[str, Any]:
    """Return the content of paradigms.json. Train on ROWS reviews of the tuning set, and test on ROWS test reviews."""
    shards = [read_shard(CLS_FOLDER / f"{split}.safetensors") for split in SPLITS]
    splits = [load_split(default_task(), split) for split in SPLITS]
    if [list(data.hashes[:ROWS]) for data in splits] != [shard.hashes for shard in shards]:
        raise SystemExit("This copy of IMDB has other texts than the [CLS] vectors were made from.")
    texts = [texts_of(data)[:ROWS] for data in splits]
    inputs = {
        "Features": (_sparse, [np.array(part, dtype=object) for part in texts]),
        "Static vectors": (_dense, [static_means(engine, part) for part in texts]),
        "Linear probe": (_dense, [shard.states.h[:, 0] for shard in shards]),
    }
    curves = {name: _curve(head, rows, shards[0].y_true, shards[1].y_true) for name, (head, rows) in inputs.items()}
    prompt = engine.complete(engine.measure(preset("calibrated").prompt, splits[1], ROWS)).accuracy
    return {"version": 1, "test_rows": ROWS, "sizes": list(SIZES), "curves": curves, "calibrated": prompt}


def static_means(engine: Engine, texts: Sequence[str]) -> Floats:
    """Return each text's mean static vector. BERT's output weights are tied to its embedding table."""
    baseline = preset("baseline").prompt
    model = engine.models.load(baseline.model)
    filled = (model.tokenizer.fill(baseline, text) for text in texts)
    return np.stack([model.head.weight[one.ids[one.text.start : one.text.stop]].mean(axis=0) for one in filled])


def _sparse() -> Pipeline:
    return make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=10, class_weight="balanced"))


def _dense() -> Pipeline:
    return make_pipeline(StandardScaler(), LogisticRegression(C=0.01, class_weight="balanced"))


def _curve(head: Callable[[], Pipeline], inputs: Sequence[Any], y_train: Ints, y_true: Ints) -> list[float]:
    """Return the mean test accuracy for each training size. `inputs` holds the training and the test features."""
    accuracy = [float(np.mean(y_true == 0))]  # with no labels, a head can only give everything the same one
    for size in SIZES[1:]:
        draws = [slice(start, start + size) for start in range(0, len(y_train) - size + 1, size)]
        mixed = [rows for rows in draws if len(set(y_train[rows])) > 1][:_DRAWS]
        fitted = [head().fit(inputs[0][rows], y_train[rows]) for rows in mixed]
        accuracy.append(float(np.mean([one.score(inputs[1], y_true) for one in fitted])))
    return [round(one, 4) for one in accuracy]


if __name__ == "__main__":
    (DATA / "paradigms.json").write_text(json.dumps(measure_paradigms(Engine()), indent=2) + "\n", encoding="utf-8")
