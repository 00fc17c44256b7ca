"""Building a pack, and checking one against freshly computed states."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.public import load_split, texts_of
from promptlab.datasets.task import find_task
from promptlab.errors import PromptlabError
from promptlab.host.machine import processor_name
from promptlab.host.paths import cache_folder
from promptlab.host.version import __version__
from promptlab.messages import Message
from promptlab.model.model import InputPlan, Model
from promptlab.model.model_cache import load_model
from promptlab.prompt import Prompt, to_document
from promptlab.prompt.settings import SETTINGS
from promptlab.prompt.text import content_free_texts
from promptlab.scoring import Floats, MaskStates
from promptlab.states.cache import StateCache
from promptlab.states.memory import StateStore
from promptlab.states.passes import EncodingRun
from promptlab.states.shard import DamagedShardError, Shard, read_shard, write_shard

SHARD_ROWS = 5_000
# The limit on a text's mean error in log-probability. A valid pack averages a tenth of it; a wrong state is far above.
TOLERANCE = 0.1


def build_pack(prompt: Prompt, data: Dataset, limit: int, folder: Path, *, mixed: bool = False) -> Iterator[int]:
    """Write the shards that `folder` lacks, yielding the rows done. States are saved as they come."""
    model = load_model(prompt.model)
    plan = InputPlan(model, prompt)
    key = plan.key
    # States of mixed precision are not exact, so they go into a separate file that no run uses.
    store = StateStore(StateCache(cache_folder() / ("mixed-states.sqlite" if mixed else "states.sqlite")))
    table = store.table(key, data, plan.shape)
    empty_texts = content_free_texts(texts_of(data)[0])
    content_free = MaskStates.join([model.encoder.now(plan.fill(text)) for text in empty_texts])
    about = {
        **plan.describe(),
        "precision": "mixed" if mixed else "float32",
        "promptlab": __version__,
        "processor": processor_name(),
        "date": date.today().isoformat(),
        "key": key,
        "task": data.task.id,
        "split": data.split,
        "labels": data.labels,
    }
    if prompt.demonstrations:  # verifying needs them, and the words that fill their blanks
        about |= {name: to_document(prompt)[name] for name in ("words", "demonstrations")}
    folder.mkdir(parents=True, exist_ok=True)
    intact = [contents for path in folder.glob("*.safetensors") if (contents := _contents(path))]
    if any(contents.about["key"] != key for contents in intact):
        raise PromptlabError(
            Message(
                "{folder} holds a pack for another model or template. Choose another name.",
                code="pack-name-taken",
                folder=str(folder),
            )
        )
    missing, done = _missing_rows(intact, data, limit), np.ones(limit, bool)
    for rows in missing:
        done[rows] = table.have[rows]
    yield int(done.sum())
    for rows in missing:
        for _ in EncodingRun(plan, data, table, store, packed=rows.start, mixed=mixed).run(rows.stop):
            yield int((done | table.have[:limit]).sum())
        hashes, place = list(data.hashes[rows]), {"start": rows.start, "rows": rows.stop - rows.start}
        shard = Shard(about | place, hashes, data.y_true[rows], table.states[rows], content_free)
        write_shard(folder / f"{data.split}-{rows.start:05d}.safetensors", shard)


@dataclass(frozen=True)
class _Contents:
    """The rows that a shard holds, without their states."""

    about: dict[str, Any]
    hashes: list[bytes]


def _contents(path: Path) -> _Contents | None:
    """Return a shard file's header and text hashes, or None if the file is unusable."""
    try:
        shard = read_shard(path)
    except DamagedShardError:
        return None
    return _Contents(shard.about, shard.hashes)


def _missing_rows(shards: list[_Contents], data: Dataset, limit: int) -> list[slice]:
    """Return the rows of each shard to write. A short shard is kept, and the next one starts where it ends."""
    ends = {}
    for shard in shards:
        start, stop = shard.about["start"], shard.about["start"] + len(shard.hashes)
        if shard.about["split"] == data.split and shard.hashes == list(data.hashes[start:stop]):
            ends[start] = stop
    boundaries = [*range(0, limit, SHARD_ROWS), *ends, limit]
    missing, start = [], 0
    while start < limit:
        if start not in ends:
            ends[start] = min(boundary for boundary in boundaries if boundary > start)
            missing.append(slice(start, ends[start]))
        start = ends[start]
    return missing


@dataclass(frozen=True)
class PackCheck:
    """The result of checking a pack: each sampled text's mean error in log-probability, over its 100 top tokens."""

    errors: Floats
    rows: int

    @property
    def sound(self) -> bool:
        """Return whether the stored hidden states agree with freshly computed ones, within the tolerance."""
        return bool(self.errors.max() < TOLERANCE)


def verify_pack(folder: Path, count: int, seed: int | None = None) -> PackCheck:
    """Check every shard's checksum, key, texts and labels, then encode `count` random rows exactly."""
    shards = [_read_or_refuse(path) for path in sorted(folder.glob("*.safetensors"))]
    if not shards:
        raise PromptlabError(Message("{folder} holds no pack.", code="no-pack", folder=str(folder)))
    places = [(shard, row) for shard in shards for row in range(len(shard.hashes))]
    about = shards[0].about
    settings = {name: about[name] for name in SETTINGS if name in about}
    prompt = Prompt(about["template"], about.get("words", {"yes": 1, "no": 0}), **settings)
    model = load_model(prompt.model)
    for shard in shards:
        data, start = _data_of(shard), shard.about["start"]
        rows = slice(start, start + len(shard.hashes))
        if shard.about["key"] != model.state_key(prompt, 1):
            raise PromptlabError(
                Message(
                    "The pack {pack} was built with other model files than this computer's copy of {model}.",
                    code="pack-model-differs",
                    pack=folder.name,
                    model=model.name,
                )
            )
        if shard.hashes != list(data.hashes[rows]) or not np.array_equal(shard.y_true, data.y_true[rows]):
            raise PromptlabError(
                Message(
                    "The pack {pack} was built from other texts or labels than this computer's copy of {data}.",
                    code="pack-data-differs",
                    pack=folder.name,
                    data=data.name,
                )
            )
    chosen = [places[index] for index in np.random.default_rng(seed).permutation(len(places))[:count]]
    texts = [texts_of(_data_of(shard))[shard.about["start"] + row] for shard, row in chosen]
    stored = MaskStates.join([shard.states[row : row + 1] for shard, row in chosen])
    fresh = model.encoder.stream(map(InputPlan(model, prompt).fill, texts))
    return PackCheck(_errors(model, stored, MaskStates.join(list(fresh))), len(places))


def _data_of(shard: Shard) -> Dataset:
    return load_split(find_task(shard.about["task"]), shard.about["split"])


def _read_or_refuse(path: Path) -> Shard:
    try:
        return read_shard(path)
    except DamagedShardError as error:
        raise PromptlabError(
            Message("{file} cannot be used. {reason}", code="unusable-pack-file", file=str(path), reason=error.message)
        ) from error


def _errors(model: Model, stored: MaskStates, fresh: MaskStates) -> Floats:
    """Return each text's mean error in log-probability, over the 100 most likely tokens."""
    errors = []
    for row in range(len(fresh)):
        ours, exact = (model.head.logits(states.h[row, 0]) - states.z[row, 0] for states in (stored, fresh))
        errors.append(np.abs(ours - exact)[np.argsort(exact)[-100:]].mean())
    return np.array(errors)
