"""The prompt file: one versioned JSON object. Presets are such files in data/presets."""

import json
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

from promptlab.errors import PromptlabError, quoted
from promptlab.paths import DATA
from promptlab.prompt import Prompt

FORMAT = "promptlab-prompt"
VERSION = 1
MAX_BYTES = 5_000_000
_SETTINGS = [field.name for field in fields(Prompt)]
_NOTES = ["format", "version", "description", "examples"]


def to_document(prompt: Prompt) -> dict[str, Any]:
    words = [list(pair) for pair in prompt.words.pairs]
    return {"format": FORMAT, "version": VERSION, **vars(prompt), "template": str(prompt.template), "words": words}


def from_document(document: object) -> Prompt:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise PromptlabError(f'This is not a prompt: it lacks "format": "{FORMAT}".')
    if document.get("version") != VERSION:
        raise PromptlabError(
            f"This prompt has format version {quoted(document.get('version'))}, and this promptlab reads "
            f"version {VERSION}. If it comes from a newer promptlab, upgrade."
        )
    for name in document:
        if name not in _SETTINGS + _NOTES:
            raise PromptlabError(f"Unknown setting {quoted(name)}. The settings are {', '.join(_SETTINGS)}.")
    for name in ("template", "words"):
        if name not in document:
            raise PromptlabError(f'The prompt lacks "{name}".')
    return Prompt(**{name: document[name] for name in _SETTINGS if name in document})


def write_prompt(prompt: Prompt, path: Path) -> None:
    """One setting a line, and one word a line."""
    document = to_document(prompt)
    lines = {name: json.dumps(value, ensure_ascii=False) for name, value in document.items()}
    rows = ",\n".join(f"    {json.dumps(pair, ensure_ascii=False)}" for pair in document["words"])
    lines["words"] = f"[\n{rows}\n  ]"
    body = ",\n".join(f'  "{name}": {line}' for name, line in lines.items())
    path.write_text(f"{{\n{body}\n}}\n", encoding="utf-8")


def read_prompt(path: Path) -> Prompt:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise PromptlabError(f"A prompt file may have {MAX_BYTES // 1_000_000} MB at most.")
        return from_document(json.loads(path.read_bytes()))
    except OSError as error:
        raise PromptlabError(f"Cannot read {path.name}: {error.strerror}.") from error
    except PromptlabError as error:
        raise PromptlabError(f"{path.name}: {error}") from error
    except UnicodeDecodeError as error:
        raise PromptlabError(f"{path.name} is not UTF-8 text. Save it again as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise PromptlabError(f"{path.name} is not valid JSON: {error}.") from error


@dataclass(frozen=True)
class Preset:
    prompt: Prompt
    description: str
    examples: dict[str, str]


@cache
def presets() -> dict[str, Preset]:
    found = {}
    for path in sorted((DATA / "presets").glob("*.json"), key=lambda path: path.stem):
        document = json.loads(path.read_bytes())
        examples = json.loads((DATA / "examples" / f"{document['examples']}.json").read_bytes())["examples"]
        found[path.stem] = Preset(from_document(document), document["description"], examples)
    return found


def preset(name: str) -> Preset:
    if name not in presets():
        raise PromptlabError(f"There is no preset {quoted(name)}. The presets are {', '.join(presets())}.")
    return presets()[name]
