"""A file's own marks for its tuning rows and its test rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from promptlab.datasets.dataset import Dataset
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt.labels import list_labels

_SPELLINGS = {
    "train": "train training tune tuning 训练 训练集",
    "dev": "dev development val valid validation 验证 验证集 开发集",
    "test": "test testing eval evaluation holdout 测试 测试集",
    "": "",
}
_MEANING = {spelling: split for split, spellings in _SPELLINGS.items() for spelling in spellings.split(" ")}


def split_by_marks(data: Dataset, column: object, marks: Sequence[str]) -> Dataset:
    """The rows marked test, or else dev, with the other marked rows as their `tuning`. `marks` has one for each row."""
    if unknown := sorted({mark for mark in marks if mark.casefold() not in _MEANING}):
        problem = f"The split column {quoted(column)} holds {list_labels(unknown)}."
        raise PromptlabError(f"{problem} Mark each row train, dev or test.", "data")
    splits = np.array([_MEANING[mark.casefold()] for mark in marks])
    is_test = splits == ("test" if "test" in splits else "dev")
    if not is_test.any():
        raise PromptlabError(f"The split column {quoted(column)} marks no text as test or dev.", "data")
    tested = {data.hashes[row] for row in np.flatnonzero(is_test).tolist()}
    is_tuning = (splits != "") & np.array([text not in tested for text in data.hashes])
    if left_out := int((~is_test & ~is_tuning).sum()):
        note = f"Rows left out for having no mark in {quoted(column)}, or for repeating a test text: {left_out:,}."
        data = replace(data, notes=(*data.notes, note))
    return data.divided(np.flatnonzero(is_tuning), np.flatnonzero(is_test))
