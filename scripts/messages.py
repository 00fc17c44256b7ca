"""python -m scripts.messages: update the Chinese catalogue from the source, and list what is not translated yet."""

import ast
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from babel.messages import Catalog, Message, pofile
from babel.messages.extract import extract_from_file

from promptlab.messages import CHINESE_CATALOGUE, from_data

ROOT = Path(__file__).parent.parent
_ENGLISH_ONLY = ("promptlab/cli/", "promptlab/ui/notebook")

Entry = tuple[str | tuple[str, ...], str | None]  # a text, or its singular and plural; and its context

# The texts in data/ that the page passes through `from_data`. In a field's path, * is every item, and KEY every key.
_DATA_FIELDS = {
    "lessons.json": ["glossary.*.name", "glossary.*.meaning"],
    "presets/*.json": ["description"],
    "tasks/*.json": ["credit", "noun", "parts.*", "examples.*.KEY", "templates.*.name", "templates.*.lesson"],
}


def _texts_at(value: Any, path: list[str]) -> Iterator[str]:
    """Yield the texts that a field's path leads to in a JSON value."""
    if not path:
        yield value
    elif path[0] == "KEY":
        yield from value
    elif path[0] == "*":
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_at(item, path[1:])
    elif path[0] in value:
        yield from _texts_at(value[path[0]], path[1:])


def _in_python(file: Path) -> Iterator[Entry]:
    """Yield a module's messages. Babel's own extractor misses some that stand inside another message's values."""
    calls = [node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        name = getattr(call.func, "id", "")
        if name == "Plural":
            yield (ast.literal_eval(call.args[0]), ast.literal_eval(call.args[1])), None
        elif name in ("Message", "Verb"):
            yield ast.literal_eval(call.args[0]), "verb" if name == "Verb" else None


def _in_html(file: Path) -> Iterator[Entry]:
    for _, text, _, context in extract_from_file("jinja2", file, options={"trimmed": "true", "silent": "false"}):
        yield text, context


def _in_json(file: Path) -> Iterator[Entry]:
    document = json.loads(file.read_bytes())
    fields = (field for pattern, own in _DATA_FIELDS.items() if file.match(pattern) for field in own)
    for field in fields:
        for text in _texts_at(document, field.split(".")):
            yield from_data(text).templates[0], None


def extracted() -> Catalog:
    """Return every text that the page can show, in the order of the files."""
    found = Catalog()
    readers = {"promptlab/**/*.py": _in_python, "promptlab/**/*.html": _in_html, "data/**/*.json": _in_json}
    for pattern, read in readers.items():
        for name in sorted(file.relative_to(ROOT).as_posix() for file in ROOT.glob(pattern)):
            if not name.startswith(_ENGLISH_ONLY):
                for text, context in read(ROOT / name):
                    found.add(text, locations=[(name, 0)], context=context)
    return found


def stored() -> Catalog:
    with CHINESE_CATALOGUE.open("rb") as file:
        return pofile.read_po(file, abort_invalid=True)


def updated() -> Catalog:
    """Return the catalogue with an entry for each text in the source."""
    catalogue = stored()
    catalogue.update(extracted(), no_fuzzy_matching=True, update_creation_date=False)
    return catalogue


def untranslated(catalogue: Catalog) -> list[Message]:
    return [one for one in catalogue if one.id and (one.fuzzy or not translation_of(one))]


def translation_of(entry: Message) -> str:
    """Return an entry's translation. Chinese has one form for every count."""
    return entry.string[0] if isinstance(entry.string, tuple | list) else entry.string or ""


def main() -> None:
    catalogue = updated()
    with CHINESE_CATALOGUE.open("wb") as file:
        pofile.write_po(file, catalogue, width=0, ignore_obsolete=True, include_lineno=False)
    missing = untranslated(catalogue)
    for entry in missing:
        print(f"{entry.locations[0][0]}: {entry.id!r}")
    print(f"{len(missing):,} of {len(catalogue):,} entries in {CHINESE_CATALOGUE.relative_to(ROOT)} are untranslated.")


if __name__ == "__main__":
    main()
