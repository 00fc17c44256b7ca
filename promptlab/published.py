"""The tutorial's published result, which stands beside ours where the prompt and the data are the same."""

import json

from promptlab.datasets.dataset import Dataset
from promptlab.paths import DATA
from promptlab.prompt import Prompt
from promptlab.prompt_file import preset

_RECORD = json.loads((DATA / "published.json").read_bytes())
SOURCE: str = _RECORD["source"]
ROWS: int = _RECORD["n"]


def published_figures(prompt: Prompt, data: Dataset) -> dict[str, float] | None:
    same = data.pack_split == "test" and prompt.same_as(preset(_RECORD["preset"]).prompt)
    return _RECORD["figures"] if same else None
