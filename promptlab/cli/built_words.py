"""The cache remembers on which rows of a file words were built, so that those rows are not taken for test rows."""

import hashlib
import json
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from promptlab.datasets.dataset import DEFAULT_TUNING_PERCENT, Dataset
from promptlab.errors import PromptlabError
from promptlab.host.paths import cache_folder
from promptlab.host.writing import replacing
from promptlab.prompt import Prompt


def remember_origin(prompt: Prompt, tuning: Dataset, options: Namespace) -> str:
    """Returns advice on testing the prompt."""
    option = f"--tuning-share {options.tuning_share or DEFAULT_TUNING_PERCENT}"
    if options.split_column:
        option = f'--split-column "{options.split_column}"'
    advice = f"To test it on the other rows only, pass {option}."
    last = list(dict.fromkeys(tuning.hashes))[-1]  # any smaller share leaves this text among the test rows
    with suppress(OSError, PromptlabError):  # the run has already said so, if the cache cannot be written
        _record(prompt).parent.mkdir(parents=True, exist_ok=True)
        with replacing(_record(prompt)) as partial:
            partial.write_text(json.dumps({"version": 1, "text_hash": last.hex(), "advice": advice}))
    return advice


def noting_overlap(data: Dataset, prompt: Prompt) -> Dataset:
    """`data`, with a note if it is to test a prompt whose words were chosen on some of its rows."""
    with suppress(OSError, ValueError, LookupError, TypeError):  # most prompts have no record
        origin = json.loads(_record(prompt).read_bytes())
        if not data.is_tuning and bytes.fromhex(origin["text_hash"]) in data.hashes:
            note = f"Some of these rows chose this prompt's words, so the figures flatter it. {origin['advice']}"
            return replace(data, notes=(*data.notes, note))
    return data


def _record(prompt: Prompt) -> Path:
    words = hashlib.sha256(json.dumps(sorted(prompt.words.pairs)).encode()).hexdigest()
    return cache_folder() / "built-words" / f"{words[:32]}.json"
