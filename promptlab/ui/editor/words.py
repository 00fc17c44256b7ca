"""The verbalizer's table. An action carries only its own change, so it cannot cancel one that is on its way."""

import json
from typing import Any

from pydantic import TypeAdapter

from promptlab.errors import PromptlabError
from promptlab.messages import Plural, translated
from promptlab.prompt.labels import clean_label, sort_labels, split_list
from promptlab.reporting.charts import colours
from promptlab.ui.app.part import Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Words, Workspace
from promptlab.ui.framework.components import fixed, panel, read_asset
from promptlab.ui.framework.drawing import Drawing

_WORDS: TypeAdapter[Words] = TypeAdapter(Words)


def _layout() -> None:
    fixed(read_asset(__file__, "words.html"), "words", read_asset(__file__, "words.js"))
    panel("table-line", "words-note")


def _rows(words: Words) -> dict[str, list[str]]:
    """Group the words by label, in order. A pair with an empty word stands for a label with no words yet."""
    rows: dict[str, list[str]] = {}
    for word, label in words:
        if word.strip() or label.strip():
            rows.setdefault(clean_label(label), []).extend([word.strip()] if word.strip() else [])
    return rows


def _with_rows(visit: Visit, rows: dict[str, list[str]], **changes: Any) -> Workspace:
    """Return the workspace with its label words replaced by `rows`, which maps each label to its words."""
    pairs = tuple((word, label) for label, words in rows.items() for word in words or [""])
    return visit.workspace.edit(words=pairs, **changes)


def add_words(visit: Visit, pairs: object) -> Workspace:
    rows = _rows((*visit.draft.words, *_WORDS.validate_python(pairs)))
    return _with_rows(visit, {label: list(dict.fromkeys(words)) for label, words in rows.items()})


def _typed_words(typed: str) -> list[str]:
    """Split what was typed into a chip at its commas. A comma that stands alone is a word."""
    return split_list(typed) or typed.split()


def _add_typed_words(visit: Visit, change: str) -> Workspace:
    typed, label = json.loads(change)
    return add_words(visit, [(word, label) for word in _typed_words(typed)])


def _change_word(visit: Visit, change: str) -> Workspace:
    """Replace a word by the typed words, which may be none. If the old word is gone, add the typed ones.

    A half-typed word can equal another word of its row, so the change may end with its chip's place in the row.
    """
    old, label, typed, *rest = json.loads(change)
    chip = rest[0] if rest else 0
    rows = _rows(visit.draft.words)
    words = rows.setdefault(clean_label(label), [])
    places = [place for place, word in enumerate(words) if word == old]
    nearest = min(places, key=lambda place: abs(place - chip), default=len(words))
    words[nearest : nearest + 1] = _typed_words(typed)
    return _with_rows(visit, rows)


def _change_label(visit: Visit, change: str) -> Workspace:
    """Rename a label. An empty new name removes the label, its words and its demonstrations."""
    old, new = map(clean_label, json.loads(change))
    renamed = visit.draft.with_label_renamed(old, new)
    rows = {label: words for label, words in _rows(renamed["words"]).items() if label or new}
    return _with_rows(visit, rows, demonstrations=tuple(one for one in renamed["demonstrations"] if one.label))


def _faulty_words(error: PromptlabError | None) -> set[str]:
    if error is None or error.field != "words":
        return set()
    return {error.values["word"]} if "word" in error.values else set(error.values.get("words", ()))


def _tokens_hint(pieces: tuple[str, ...]) -> str:
    return translated(Plural("{n} token: {pieces}", "{n} tokens: {pieces}", len(pieces), pieces=" ".join(pieces)))


def _draw(visit: Visit, drawing: Drawing) -> None:
    rows, faulty = _rows(visit.draft.words), _faulty_words(visit.checked.error)
    palette = colours(sort_labels(label for label, words in rows.items() if label and words))
    remarks = {}
    if visit.prompt:
        words, by_label = visit.engine.resolve(visit.prompt)[1], colours(visit.prompt.labels)
        remarks = {one.text: _tokens_hint(one.pieces) for one in words if len(one.ids) > 1}
        read_as = dict(visit.prompt.words.pairs)  # the prompt reads the label 1 beside "negative" as "positive"
        palette = {label: by_label[read_as[rows[label][0]]] for label in palette}
    table = [
        {
            "label": label,
            "colour": palette.get(label, "gray"),
            "words": [{"text": one, "remark": remarks.get(one, ""), "is_faulty": one in faulty} for one in own],
        }
        for label, own in rows.items()
    ]
    drawing.fields["verbalizer"] = json.dumps(table, ensure_ascii=False)


WORDS = Part(
    "Verbalizer",
    _layout,
    _draw,
    {
        "table-line": {
            "add-word": lambda visit, pair: add_words(visit, [json.loads(pair)]) if pair else visit.workspace,
            "add-typed-words": _add_typed_words,
            "change-word": _change_word,
            "change-label": _change_label,
        }
    },
)
