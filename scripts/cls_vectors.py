"""python -m scripts.cls_vectors: BERT's last-layer [CLS] vector for the reviews of the lesson on paradigms."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
from tqdm import tqdm

from promptlab.datasets.public import load_split, texts_of
from promptlab.datasets.task import default_task
from promptlab.host.machine import processor_name
from promptlab.model.forward.masked import MaskedPath
from promptlab.model.model import Model
from promptlab.model.model_cache import load_model
from promptlab.model.scheduler import SCHEDULER
from promptlab.prompt import DEFAULT_MODEL, Prompt
from promptlab.scoring import CONTENT_FREE, MaskStates
from promptlab.states.shard import Shard, write_shard
from scripts.paradigms import CLS_FOLDER, ROWS, SPLITS

# Only to tokenise and truncate a review. The mask is taken out again, which leaves [CLS] review [SEP].
_REVIEW_ONLY = Prompt("[X][MASK]", {"yes": 1, "no": 0})
_BATCH = 5


def cls_states(model: Model, texts: Sequence[str]) -> MaskStates:
    """Return the [CLS] vectors as MaskStates with Z set to zero, so that a pack's file can hold them."""
    path, batch = model.encoder.path, []
    if not isinstance(path, MaskedPath):
        raise SystemExit("This script computes on the CPU. Hide the GPU with CUDA_VISIBLE_DEVICES=''.")
    for text in texts:
        tokens = model.tokenizer.fill(_REVIEW_ONLY, text)
        ids = [id_ for place, id_ in enumerate(tokens.ids) if place not in tokens.blank]
        batch.append(replace(tokens, ids=ids, blank=range(1)))
    h = np.stack([rows.numpy() for rows in path.before_head(batch, mixed=True)])
    lengths = np.array([(tokens.text_tokens, len(tokens.text)) for tokens in batch])
    return MaskStates.of(h, np.zeros((len(batch), 1), np.float32), *lengths.T)


def main() -> None:
    model = load_model(DEFAULT_MODEL)
    empty = cls_states(model, CONTENT_FREE)
    recipe = model.describe(_REVIEW_ONLY, 0) | {"template": "[X]", "key": f"cls:{model.fingerprint}"}
    recipe["precision"] = "mixed"
    CLS_FOLDER.mkdir(exist_ok=True)
    for split in SPLITS:
        data = load_split(default_task(), split)
        batches = [texts_of(data)[start : start + _BATCH] for start in range(0, ROWS, _BATCH)]
        states = SCHEDULER.map(lambda texts: cls_states(model, texts), batches)
        joined = MaskStates.join(list(tqdm(states, data.name, len(batches))))
        about = {"split": split, "start": 0, "rows": ROWS, "processor": processor_name(), "date": str(date.today())}
        shard = Shard(recipe | about, list(data.hashes[:ROWS]), data.y_true[:ROWS], joined, empty)
        write_shard(CLS_FOLDER / f"{split}.safetensors", shard)


if __name__ == "__main__":
    main()
