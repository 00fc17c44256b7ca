"""The table of texts with their predictions, which a cell of the matrix or a search filters."""

import json
from math import ceil

import gradio as gr
from markupsafe import Markup
from pydantic import TypeAdapter

from promptlab.datasets.dataset import NO_LABEL
from promptlab.datasets.public import load_split, texts_of
from promptlab.engine.results import Evaluation
from promptlab.messages import Message, Plural
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import excerpt, percent
from promptlab.ui.app.part import Part, choosing
from promptlab.ui.app.remarks import label_tag
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Cell, Workspace
from promptlab.ui.framework.components import panel, text_field
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, html, note, row, select, table, when
from promptlab.ui.improve.label import label_menu
from promptlab.ui.playground.pins import pin_row
from promptlab.ui.playground.text import open_row
from promptlab.workbench.failures import cell_rows

_ROWS_PER_PAGE = 8
_ALL = ("", "")


def _layout() -> None:
    with gr.Row(elem_id="cell-row"):
        panel("cell")
        text_field("search", "search", Message("Search"), rows=0, placeholder=Message("Search these texts"))
    panel("cell-line", "cell-texts")


def _choose_cell(visit: Visit, labels: str) -> Workspace:
    """Filter the listed texts. `labels` is a `Cell` as JSON."""
    return visit.workspace.choose(cell=TypeAdapter(Cell).validate_json(labels), page=0)


def _open_cell(visit: Visit, labels: str) -> Workspace:
    """List the texts of a confusion matrix cell, clear the search, and move the focus to the list."""
    visit.outbox.focus = "cell-texts"
    return _choose_cell(visit, labels).choose(search="")


def _download_texts(visit: Visit, _value: str) -> Workspace:
    load_split(visit.task, visit.choices.split)
    return visit.workspace


def _draw(visit: Visit, drawing: Drawing) -> None:
    result, choices = visit.evaluation, visit.choices
    drawing.fields["search"] = choices.search
    drawing.clear("cell", "cell-texts")
    if result is None:
        return
    if result.data.texts is None:
        missing = Message("The texts themselves are not on this machine.", code="texts-not-downloaded")
        download = button(Message("Download {task}", task=visit.task.name), "fetch-texts")
        drawing["cell-texts"] = note(missing, "info", download)
        return
    offered: dict[Cell, object] = {"review": result.needs_review.any(), "mistakes": result.metrics, _ALL: True}
    cells = [one for one, has_rows in offered.items() if has_rows]
    is_pair = isinstance(choices.cell, tuple) and set(choices.cell) <= {"", *result.labels}
    cell = choices.cell if choices.cell and (is_pair or choices.cell in cells) else cells[0]
    options = [(_cell_title(one), json.dumps(one)) for one in dict.fromkeys([*cells, cell])]
    orders = [(Message("most confident first"), False), (Message("least confident first"), True)]
    drawing["cell"] = row(
        select(Message("Show"), "choose-cell", options, json.dumps(cell)),
        when(cell != "review", select(Message("Order"), "least_sure", orders, choices.least_sure)),
    )
    drawing["cell-texts"] = _listing(visit, result, cell)


def _cell_title(cell: Cell) -> str:
    if isinstance(cell, str):
        return Message("Rows to check") if cell == "review" else Message("Mistakes")
    y_true, predicted = cell
    if y_true and predicted:
        return f"{y_true} → {predicted}"
    if y_true:
        return Message("Truly {label}", label=y_true)
    return Message("Predicted as {label}", label=predicted) if predicted else Message("All texts")


def _listing(visit: Visit, result: Evaluation, cell: Cell) -> Markup:
    """Draw one page of the texts in a confusion matrix cell, of the mistakes, or of the rows to check."""
    choices, palette = visit.choices, colours(result.labels)
    y_true, predicted = (
        result.labels.index(label) if label else None for label in (_ALL if isinstance(cell, str) else cell)
    )
    rows, confidence = cell_rows(result, y_true, predicted, choices.search, wrong=cell == "mistakes")
    if cell == "review":
        rows, confidence = rows[result.needs_review[rows]], confidence[result.needs_review[rows]]
    if choices.least_sure or cell == "review":
        rows, confidence = rows[::-1], confidence[::-1]
    if not len(rows) and (cell != "mistakes" or choices.search):
        return note(Message("No text matches.", code="no-text-matches"))
    if not len(rows):
        return note(Message("The prompt made no mistake on these rows.", code="no-mistakes"))
    pages = ceil(len(rows) / _ROWS_PER_PAGE)
    page = min(max(choices.page, 0), pages - 1)
    part = slice(page * _ROWS_PER_PAGE, (page + 1) * _ROWS_PER_PAGE)
    entries = [
        [
            excerpt(texts_of(result.data)[place], choices.search, 170),
            *_row_cells(visit, result, place, probability, palette),
        ]
        for place, probability in zip(rows[part].tolist(), confidence[part].tolist(), strict=True)
    ]
    steps = {Message("Previous"): -1, Message("Next"): 1} if pages > 1 else {}  # both always show, so the focus stays
    turns = [button(name, "page", (page + step) % pages, kind="repeats") for name, step in steps.items()]
    summary = Plural(
        "{n:,} text. Page {page:,} of {pages:,}.",
        "{n:,} texts. Page {page:,} of {pages:,}.",
        len(rows),
        page=page + 1,
        pages=pages,
    )
    true_label = when(result.data.labels or _can_be_labelled(visit), Message("True label"))
    head = [Message("Text"), true_label, Message("Predicted"), ""]
    return table(head, entries, "cards") + note(summary, "info", *turns)


def _can_be_labelled(visit: Visit) -> bool:
    return bool(visit.own_data and visit.choices.split == "test")


def _row_cells(
    visit: Visit, result: Evaluation, place: int, probability: float, palette: dict[str, str]
) -> list[object]:
    y_true, predicted = result.y_true[place], result.labels[result.held_out.predicted[place]]
    true = "" if y_true == NO_LABEL else result.labels[y_true]
    mark = when(
        true and true != predicted, html('<b class="wrong" role="img" aria-label="{}">✗</b> ', Message("wrong"))
    )
    label = when(true, label_tag(true, palette.get(true, "")))
    pin = when(
        true, button(Message("Pin"), "pin-row", place, hint=Message("Check this text in the Playground at every edit"))
    )
    if _can_be_labelled(visit) and result.data.hashes[place] in visit.labelling.file.unlabelled_texts:
        label, pin = label_menu(visit, place), ""
    elif not true and (uncounted := result.data.y_true[place]) != NO_LABEL:
        label = result.data.labels[uncounted]
    confidence = Message("probability {probability}", probability=percent(probability))
    return [
        label,
        html('{} <span class="caption">{}{}</span>', label_tag(predicted, palette[predicted]), mark, confidence),
        row(button(Message("Open"), "open-row", place, hint=Message("Open this text in the Playground")), pin),
    ]


TEXTS = Part(
    "Texts",
    _layout,
    _draw,
    {
        "cell-line": {
            **choosing("page"),
            "cell": _open_cell,
            "choose-cell": _choose_cell,
            "least_sure": lambda visit, flag: visit.workspace.choose(least_sure=flag == "True", page=0),
            "search": lambda visit, typed: visit.workspace.choose(search=typed, page=0),
            "fetch-texts": _download_texts,
            "open-row": lambda visit, place: open_row(visit, visit.data(visit.choices.split), int(place)),
            "pin-row": lambda visit, place: pin_row(visit, visit.data(visit.choices.split), int(place)),
        }
    },
)
