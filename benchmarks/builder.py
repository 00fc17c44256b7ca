"""The accuracy of `build` on files like a user's own, from names alone and with labels, beside three other methods.

python -m benchmarks.builder [promptlab] [embeddings] [pipeline] [setfit]. The files are in PROMPTLAB_DATA:
own-files/NAME-unlabelled.csv, -labelled.csv and -test.csv; and banking77/SET-labelled.csv and -test.csv.
SetFit needs an older transformers, so SETFIT_PYTHON names the Python of an environment that has it.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import transformers
from sklearn.metrics import accuracy_score, f1_score
from tabulate import tabulate

from promptlab import Lab
from promptlab.datasets.language import language_of_texts
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.starting import as_words
from promptlab.model import auxiliary
from promptlab.model.embeddings import embed, embeddings_for
from promptlab.model.entailment import HYPOTHESIS, entailment_for
from promptlab.workbench.baselines import regression

FOLDER = Path(os.environ.get("PROMPTLAB_DATA", "."))
OWN_FILES = ("spam", "finance", "questions", "complaints", "german", "chinese")


class Case(NamedTuple):
    """Three tables with the columns text and label."""

    unlabelled: pd.DataFrame
    labelled: pd.DataFrame
    test: pd.DataFrame

    @property
    def names(self) -> list[str]:
        return sorted(set(self.test.label))

    @property
    def language(self) -> str:
        return language_of_texts(own_dataset(self.test.text))


def read(folder: str, name: str, part: str) -> pd.DataFrame:
    return pd.read_csv(FOLDER / folder / f"{name}-{part}.csv").rename(columns={"category": "label"})


def own_file(name: str, labels: int) -> Case:
    unlabelled, labelled, test = (read("own-files", name, part) for part in ("unlabelled", "labelled", "test"))
    return Case(unlabelled, labelled.head(labels), test)


def banking(name: str, labels: int) -> Case:
    """From names alone, a method sees the test texts without their labels. With labels, it sees only those rows."""
    labelled, test = (read("banking77", name, part) for part in ("labelled", "test"))
    return Case(test[["text"]].head(0 if labels else len(test)), labelled.head(labels), test)


def by_promptlab(case: Case) -> Sequence[str]:
    lab, file = Lab(), pd.concat([case.unlabelled, case.labelled], ignore_index=True)
    column = "label" if len(case.labelled) else "none"
    prompt = lab.build(file, case.names, label_column=column, minutes=120).prompt  # so that a busy machine ends too
    assert prompt
    return lab.evaluate(prompt, case.test.text).to_frame().prediction.tolist()


def by_embeddings(case: Case) -> Sequence[str]:
    """Predict the nearest name, or with labels by logistic regression."""
    embedder = embeddings_for(case.language)
    test = embed(embedder, case.test.text.tolist())
    if len(case.labelled):
        return regression(embed(embedder, case.labelled.text.tolist()), case.labelled.label.to_numpy(), test).tolist()
    nearest = (test @ embed(embedder, list(map(as_words, case.names))).T).argmax(axis=1)
    return [case.names[label] for label in nearest]


def by_pipeline(case: Case) -> Sequence[str]:
    """Predict with transformers' zero-shot pipeline, on the entailment model that promptlab uses for this language."""
    folder = auxiliary.locate(entailment_for(case.language))
    pipeline = transformers.pipeline("zero-shot-classification", str(folder), dtype="float32", batch_size=32)
    names = {as_words(name): name for name in case.names}
    answers = pipeline(case.test.text.tolist(), list(names), hypothesis_template=HYPOTHESIS)
    return [names[answer["labels"][0]] for answer in answers]


def by_setfit(case: Case) -> Sequence[str]:
    """Predict with SetFit, which fine-tunes the embedding model that promptlab uses for this language."""
    request = {"model": embeddings_for(case.language).repo, "test": case.test.text.tolist()}
    request |= {"train": case.labelled.to_dict("list")}
    command = [os.environ["SETFIT_PYTHON"], "-P", str(Path(__file__).with_name("setfit_peer.py"))]
    printed = subprocess.run(command, input=json.dumps(request), stdout=subprocess.PIPE, text=True, check=True).stdout
    return json.loads(printed.splitlines()[-1])


Method = Callable[[Case], Sequence[str]]
METHODS: dict[str, tuple[Method, tuple[int, ...]]] = {  # each with the numbers of labels that it is given
    "promptlab": (by_promptlab, (0, 30, 100)),
    "embeddings": (by_embeddings, (0, 30, 100)),
    "pipeline": (by_pipeline, (0,)),
    "setfit": (by_setfit, (100,)),
}


def report(title: str, method: Method, cases: dict[str, Case]) -> None:
    """Print the accuracy and the macro-F1 for each case, and their means."""
    results = {}
    for name, case in cases.items():
        predicted = method(case)
        results[name] = (
            accuracy_score(case.test.label, predicted),
            f1_score(case.test.label, predicted, average="macro"),
        )
    results["mean"] = tuple(np.mean(list(results.values()), axis=0))
    cells = [f"{accuracy:.1%} / {f1:.1%}" for accuracy, f1 in results.values()]
    print(tabulate([[title, *cells]], ["accuracy / macro-F1", *results]), flush=True)


if __name__ == "__main__":
    for chosen in sys.argv[1:] or [name for name in METHODS if name != "setfit" or "SETFIT_PYTHON" in os.environ]:
        predict, label_counts = METHODS[chosen]
        for count in label_counts:
            report(f"{chosen}, {count} labels", predict, {name: own_file(name, count) for name in OWN_FILES})
            if count != 30:
                title = f"{chosen}, Banking77, {'ten labels a class' if count else 'names alone'}"
                report(title, predict, {name: banking(name, count) for name in "abcd"})
