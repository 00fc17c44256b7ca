"""The Large Movie Review Dataset (Maas et al. 2011), from the Hub or from PROMPTLAB_IMDB."""

import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from promptlab import hub
from promptlab.datasets.dataset import Dataset
from promptlab.errors import PromptlabError, quoted
from promptlab.labels import SENTIMENT
from promptlab.scoring import Ints

REPO = "stanfordnlp/imdb"
REVISION = "e6281661ce1c48d982bc483cf8a173c1bbeb5d31"
NAMES = {"test": "IMDB test set", "tuning": "IMDB tuning set"}
SIZES = {"test": 25_000, "tuning": 1_000}

_HUB_FILE = "plain_text/{}-00000-of-00001.parquet"
_ADVICE = "Set PROMPTLAB_IMDB to a folder with test.parquet and train.parquet, or to an unpacked aclImdb."
_reading = threading.Lock()


class NoImdbError(PromptlabError):
    """No copy of IMDB is on this machine, and none could be downloaded."""


def on_disk(split: str | None) -> bool:
    """Whether loading will do without a download."""
    parts = (_HUB_FILE.format(part) for part in (["test"] if split == "test" else ["test", "train"]))
    return bool(os.environ.get("PROMPTLAB_IMDB")) or all(hub.cached_folder(REPO, f, REVISION, "dataset") for f in parts)


def load_imdb(split: str = "test") -> Dataset:
    """`test` is all 25,000 test reviews; `tuning` is 1,000 training reviews that are not among them."""
    if split not in NAMES:
        raise PromptlabError(f"The split must be test or tuning, not {quoted(split)}.", "data")
    with _reading:
        return _load(split, os.environ.get("PROMPTLAB_IMDB", ""))


def texts_of(data: Dataset) -> Sequence[str]:
    """A data set's texts. Where a pack stood in for IMDB, this is the moment to download it."""
    if data.texts is not None:
        return data.texts
    real = load_imdb(str(data.pack_split))
    if real.identity != data.identity or real.texts is None:
        raise PromptlabError("This copy of IMDB has other texts than the pack was made from. Start again.", "data")
    return real.texts


@lru_cache(maxsize=2)
def _load(split: str, local: str) -> Dataset:
    texts, truth = _read("test" if split == "test" else "train", local)
    if split == "tuning":
        in_test = set(_load("test", local).texts or ())
        rows = [row for row, text in enumerate(texts) if text not in in_test]
        texts, truth = [texts[row] for row in rows], truth[rows]
    data = Dataset.from_rows(NAMES[split], texts, truth, SENTIMENT)
    size = len(data) if split == "test" else min(len(data), SIZES[split])
    return data.take(np.arange(size), pack_split=split, is_tuning=split == "tuning")


def _read(part: str, local: str) -> tuple[list[str], Ints]:
    if not local:
        return _read_parquet(_from_hub(_HUB_FILE.format(part)))
    folder = Path(local).expanduser()
    if (folder / f"{part}.parquet").is_file():
        return _read_parquet(folder / f"{part}.parquet")
    for root in (folder, folder / "aclImdb"):
        negative, positive = (sorted((root / part / side).glob("[0-9]*.txt")) for side in ("neg", "pos"))
        if negative and positive:
            return [_read_text(path) for path in negative + positive], np.repeat([0, 1], [len(negative), len(positive)])
    raise NoImdbError(f"The IMDB folder holds neither {part}.parquet nor {part}/pos and {part}/neg. {_ADVICE}", "data")


def _from_hub(file: str) -> Path:
    try:
        return (
            hub.cached_folder(REPO, file, REVISION, "dataset") or hub.download(REPO, [file], REVISION, "dataset")
        ) / file
    except hub.HubError as error:
        raise NoImdbError(f"IMDB could not be downloaded: {error}. {_ADVICE}", "data") from error


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise PromptlabError(
            f"IMDB's {path.name} cannot be read as UTF-8 text. Unpack aclImdb again.", "data"
        ) from error


def _read_parquet(path: Path) -> tuple[list[str], Ints]:
    problem = f"{path.name} is not IMDB: it needs a column text and a column label of 0 and 1, with no empty cell."
    try:
        table = parquet.ParquetFile(path).read(columns=["text", "label"])
        texts, truth = table["text"].to_pylist(), table["label"].to_pylist()
    except KeyError as error:
        raise PromptlabError(problem, "data") from error
    except (OSError, pa.ArrowException) as error:
        raise PromptlabError(
            f"IMDB's {path.name} is damaged, or is not a Parquet file. Copy or download it again.", "data"
        ) from error
    if not texts or not all(isinstance(text, str) for text in texts) or not all(label in (0, 1) for label in truth):
        raise PromptlabError(problem, "data")
    return texts, np.array(truth, dtype=np.int64)
