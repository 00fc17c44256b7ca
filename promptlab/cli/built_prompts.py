"""The cache remembers which rows of a file chose a prompt's words or template, so that they are not tested on."""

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


def remember_origin(prompt: Prompt, part: str, tuning: Dataset, options: Namespace) -> str:
    """`part` is "words" or "template". Returns advice on testing the prompt."""
    option = f"--tuning-share {options.tuning_share or DEFAULT_TUNING_PERCENT}"
    if options.split_column:
        option = f'--split-column "{options.split_column}"'
    advice = f"To test it on the other rows only, pass {option}."
    last = list(dict.fromkeys(tuning.hashes))[-1]  # any smaller share leaves this text among the test rows
    with suppress(OSError, PromptlabError):  # the run has already said so, if the cache cannot be written
        _record(prompt, part).parent.mkdir(parents=True, exist_ok=True)
        with replacing(_record(prompt, part)) as partial:
            partial.write_text(json.dumps({"version": 1, "text_hash": last.hex(), "advice": advice}))
    return advice


def noting_overlap(data: Dataset, prompt: Prompt) -> Dataset:
    """`data`, with a note if it is to test a prompt whose words or template were chosen on some of its rows."""
    for part in ("words", "template"):
        with suppress(OSError, ValueError, LookupError, TypeError):  # most prompts have no record
            origin = json.loads(_record(prompt, part).read_bytes())
            if not data.is_tuning and bytes.fromhex(origin["text_hash"]) in data.hashes:
                note = f"Some of these rows chose this prompt's {part}, so the figures flatter it. {origin['advice']}"
                data = replace(data, notes=(*data.notes, note))
    return data


def _record(prompt: Prompt, part: str) -> Path:
    chosen = sorted(prompt.words.pairs) if part == "words" else prompt.template.parts
    digest = hashlib.sha256(json.dumps(chosen).encode()).hexdigest()
    return cache_folder() / f"built-{part}" / f"{digest[:32]}.json"
