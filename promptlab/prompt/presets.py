"""The shipped prompts, each with a sentence about it."""

from dataclasses import dataclass
from functools import cache

from promptlab.messages import from_data
from promptlab.prompt import Prompt, from_document
from promptlab.prompt.file import preset_path, read_document


@dataclass(frozen=True)
class Preset:
    prompt: Prompt
    description: str


@cache
def preset(name: str) -> Preset:
    document = read_document(preset_path(name))
    return Preset(from_document(document), from_data(document["description"]))
