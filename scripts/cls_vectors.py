"""python -m scripts.cls_vectors: BERT's last-layer [CLS] vector for the reviews of the lesson on paradigms."""

from datetime import date

import numpy as np
from tqdm import tqdm

from promptlab.datasets.imdb import load_imdb, texts_of
from promptlab.lessons.paradigms import CLS_FOLDER, ROWS, SPLITS
from promptlab.machine import processor_name
from promptlab.model.loading import Model, load_model
from promptlab.model.streams import STREAMS
from promptlab.prompt import DEFAULT_MODEL, Prompt
from promptlab.scoring import CONTENT_FREE, MaskStates
from promptlab.states.shard import Shard, write_shard

# Only to tokenise and cut a review. The mask is taken out again, which leaves [CLS] review [SEP].
_CARRIER = Prompt("[X][MASK]", {"yes": 1, "no": 0})


def cls_state(model: Model, text: str) -> MaskStates:
    """In the shape of a mask state, so that a pack's file can hold it. It has no use for Z."""
    tokens = model.reader.fill(_CARRIER, text)
    ids = [id_ for place, id_ in enumerate(tokens.ids) if place not in tokens.blank]
    h = model.encoder.path.layers(ids)[-1][0].cpu().numpy()
    lengths = np.array([tokens.text_tokens]), np.array([len(tokens.text)])
    return MaskStates(h[None, None].copy(), np.zeros((1, 1), np.float32), *lengths)


def main() -> None:
    model = load_model(DEFAULT_MODEL)
    empty = MaskStates.join([cls_state(model, text) for text in CONTENT_FREE])
    recipe = model.describe(_CARRIER, 0) | {"template": "[X]", "key": f"cls:{model.fingerprint}"}
    CLS_FOLDER.mkdir(exist_ok=True)
    for split in SPLITS:
        data = load_imdb(split)
        states = STREAMS.map(lambda text: cls_state(model, text), texts_of(data)[:ROWS])
        joined = MaskStates.join(list(tqdm(states, data.name, ROWS)))
        about = {"split": split, "start": 0, "rows": ROWS, "processor": processor_name(), "date": str(date.today())}
        shard = Shard(recipe | about, list(data.hashes[:ROWS]), data.truth[:ROWS], joined, empty)
        write_shard(CLS_FOLDER / f"{split}.safetensors", shard)


if __name__ == "__main__":
    main()
