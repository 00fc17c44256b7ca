"""A public task's splits, from the Hub or from a local copy."""

import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.task import SPLITS, Source, Task
from promptlab.errors import PromptlabError, quoted
from promptlab.host import hub
from promptlab.scoring import Ints

_reading = threading.Lock()


def source_of(task: Task) -> Source:
    if task.source is None:
        raise PromptlabError(f"{task.name} is not a public data set.", "data")
    return task.source


def split_name(task: Task, split: str) -> str:
    return f"{task.name} {split} set"


def on_disk(task: Task, split: str) -> bool:
    """Whether loading will do without a download. A tuning set also needs the test set, to leave its texts out."""
    source = source_of(task)
    files = [source.splits[name].file for name in ("test", split)]
    downloaded = all(hub.cached_folder(source.repo, file, source.revision, "dataset") for file in files)
    return downloaded or bool(os.environ.get(source.variable))


def load_split(task: Task, split: str) -> Dataset:
    """`test` is all the test rows; `tuning` is the first of the training rows that are not among them."""
    if split not in SPLITS:
        raise PromptlabError(f"The split must be test or tuning, not {quoted(split)}.", "data")
    with _reading:
        return _load(task, split, os.environ.get(source_of(task).variable, ""))


def texts_of(data: Dataset) -> Sequence[str]:
    """A data set's texts. One that was made from a pack's hashes and labels has none, so this downloads them."""
    if data.texts is not None:
        return data.texts
    real = load_split(data.task, data.split)
    if real.identity != data.identity or real.texts is None:
        message = f"This copy of {data.task.name} has other texts than the pack was made from. Start again."
        raise PromptlabError(message, "data")
    return real.texts


@lru_cache(maxsize=12)
def _load(task: Task, split: str, local: str) -> Dataset:
    texts, truth = _read_local(task, split, Path(local).expanduser()) if local else _read_from_hub(task, split)
    if split == "tuning":
        in_test = set(texts_of(_load(task, "test", local)))
        rows = [row for row, text in enumerate(texts) if text not in in_test]
        texts, truth = [texts[row] for row in rows], truth[rows]
    data = Dataset.from_rows(split_name(task, split), texts, truth, task.labels)
    size = len(data) if split == "test" else min(len(data), source_of(task).splits[split].rows)
    return data.take(np.arange(size), task=task, split=split)


def _advice(task: Task) -> str:
    source = source_of(task)
    files = " and ".join(f"{split.part}.parquet" for split in source.splits.values())
    return f"Set {source.variable} to a folder with {files}."


def _read_from_hub(task: Task, split: str) -> tuple[list[str], Ints]:
    source = source_of(task)
    file = source.splits[split].file
    try:
        folder = hub.cached_folder(source.repo, file, source.revision, "dataset")
        folder = folder or hub.download(source.repo, [file], source.revision, "dataset")
    except hub.HubError as error:
        raise PromptlabError(f"{task.name} could not be downloaded: {error}. {_advice(task)}", "data") from error
    return _read_parquet(task, folder / file)


def _read_local(task: Task, split: str, folder: Path) -> tuple[list[str], Ints]:
    """A Parquet file, or a file for each text in pos and neg folders, as in IMDB's own archive, aclImdb."""
    part = source_of(task).splits[split].part
    if (folder / f"{part}.parquet").is_file():
        return _read_parquet(task, folder / f"{part}.parquet")
    for root in (folder, folder / "aclImdb"):
        negative, positive = (sorted((root / part / side).glob("[0-9]*.txt")) for side in ("neg", "pos"))
        if negative and positive:
            return [_read_text(path) for path in negative + positive], np.repeat([0, 1], [len(negative), len(positive)])
    lack = f"The {task.name} folder holds neither {part}.parquet nor {part}/pos and {part}/neg."
    raise PromptlabError(f"{lack} {_advice(task)}", "data")


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise PromptlabError(f"{path.name} cannot be read as UTF-8 text. Unpack its archive again.", "data") from error


def _read_parquet(task: Task, path: Path) -> tuple[list[str], Ints]:
    source, numbers = source_of(task), range(len(task.labels))
    problem = (
        f"{path.name} is not {task.name}: it needs a column {source.text_column} and a column {source.label_column} "
        f"of {' and '.join(map(str, numbers))}, with no empty cell."
    )
    try:
        table = parquet.ParquetFile(path).read(columns=[source.text_column, source.label_column])
        texts, truth = table[source.text_column].to_pylist(), table[source.label_column].to_pylist()
    except KeyError as error:
        raise PromptlabError(problem, "data") from error
    except (OSError, pa.ArrowException) as error:
        message = f"{task.name}'s {path.name} is damaged, or is not a Parquet file. Copy or download it again."
        raise PromptlabError(message, "data") from error
    if not texts or not all(isinstance(text, str) for text in texts) or not all(label in numbers for label in truth):
        raise PromptlabError(problem, "data")
    return texts, np.array(truth, dtype=np.int64)
