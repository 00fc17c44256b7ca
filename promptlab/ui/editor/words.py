"""The table of label words."""

import json

from pydantic import TypeAdapter

from promptlab.prompt import Prompt
from promptlab.reporting.charts import colours
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Words, Workspace
from promptlab.ui.framework.components import fixed, panel, read_asset
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.part import Part

_WORDS: TypeAdapter[Words] = TypeAdapter(Words)


def _layout() -> None:
    fixed(read_asset(__file__, "words.html"), "words", read_asset(__file__, "words.js"))
    panel("table-line", "words-note")


def _type(visit: Visit, table: str) -> Workspace:
    return visit.workspace.edit(words=_WORDS.validate_json(table), burst=visit.burst)


def add_rows(visit: Visit, rows: object) -> Workspace:
    filled = [row for row in visit.draft.words if any(row)]
    new = [row for row in _WORDS.validate_python(rows) if row not in filled]
    return visit.workspace.edit(words=(*filled, *new))


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing.fields["words"] = json.dumps(visit.draft.words, ensure_ascii=False, separators=(",", ":"))
    palette, notes = {}, {}
    if visit.prompt:
        by_label = colours(visit.prompt.labels)
        by_word = {word: by_label[label] for word, label in visit.prompt.words.pairs}
        rows = [(word.strip(), label.strip().lower()) for word, label in visit.draft.words]
        palette = {label: by_word[word] for word, label in rows if label and word in by_word}
        notes = _long_words(visit, visit.prompt)
    drawing.fields["marks"] = json.dumps({"colours": list(palette.items()), "notes": list(notes.items())})


def _long_words(visit: Visit, prompt: Prompt) -> dict[str, dict[str, str]]:
    """A note for the row of each word that has more tokens than the shortest."""
    words = visit.engine.resolve(prompt)[1]
    shortest = min(len(word.ids) for word in words)
    long = [word for word in words if len(word.ids) > shortest]
    return {word.text: {"text": f"{len(word.ids)} tokens: {' '.join(word.pieces)}."} for word in long}


WORDS = Part(
    "Label words",
    _layout,
    _draw,
    {
        "table-line": {
            "words": _type,
            "add-word": lambda visit, pair: add_rows(visit, [json.loads(pair)]) if pair else visit.workspace,
        }
    },
)
