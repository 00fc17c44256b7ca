"""Predictions as a table, and tables as files that are safe to open in a spreadsheet."""

from pathlib import Path

import numpy as np
import pandas as pd

from promptlab.datasets.imdb import texts_of
from promptlab.results import Evaluation
from promptlab.scoring import softmax


def predictions(evaluation: Evaluation) -> pd.DataFrame:
    """The data's own columns and row order, then the prediction."""
    data, n = evaluation.data, evaluation.n
    table = pd.DataFrame(
        {
            "text": texts_of(data)[:n],
            "label": data.truth[:n],
            "prediction": np.array(evaluation.labels)[evaluation.predicted],
            "probability": softmax(evaluation.label_scores).max(axis=1).round(6),
            "top_word": np.array(evaluation.words)[evaluation.word_scores.argmax(axis=1)],
            "truncated": evaluation.truncated,
        },
        index=data.rows[:n],
    )
    return table.sort_index()


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """UTF-8 with a byte-order mark, which Excel needs to read any script."""
    table.map(_inert).rename(columns=_inert).to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def _inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
