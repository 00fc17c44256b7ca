"""The texts behind one cell of the matrix."""

import json
from math import ceil

import gradio as gr
from markupsafe import Markup

from promptlab.datasets.public import load_split, texts_of
from promptlab.engine.results import Evaluation
from promptlab.reporting.formatting import counted, percent
from promptlab.ui.app.remarks import excerpt
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel, text_field
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, note, row, select, table
from promptlab.ui.framework.part import Part, choosing
from promptlab.ui.playground.pins import pin_row
from promptlab.ui.playground.text import open_row
from promptlab.workbench.failures import cell_rows

_PAGE = 5
NEEDS_RESULT = note("This needs a result on data with true labels.")


def _layout() -> None:
    with gr.Row(elem_id="cell-row"):
        panel("cell")
        text_field("search", "search", "Search", rows=0, placeholder="Search these texts")
    panel("cell-texts", "cell-line")


def _choose_cell(visit: Visit, labels: str) -> Workspace:
    truth, predicted = json.loads(labels)
    return visit.workspace.choose(cell=(str(truth), str(predicted)), page=0, detail="cells")


def _open_cell(visit: Visit, labels: str) -> Workspace:
    visit.outbox.focus = "cell-texts"
    return _choose_cell(visit, labels).choose(search="")


def _fetch(visit: Visit, _value: str) -> Workspace:
    load_split(visit.task, visit.choices.split)
    return visit.workspace


def _draw(visit: Visit, drawing: Drawing) -> None:
    result = visit.evaluation
    drawing.fields["search"] = visit.choices.search
    if result is None or result.metrics is None:
        drawing["cell"], drawing["cell-texts"] = "", NEEDS_RESULT
        return
    labels, cell = result.labels, visit.choices.cell
    truth, predicted = cell if cell and set(cell) <= set(labels) else labels[:2]
    chosen = json.dumps([truth, predicted])
    drawing["cell"] = row(
        select("True label", "choose-cell", [(one, json.dumps([one, predicted])) for one in labels], chosen),
        select("predicted as", "choose-cell", [(one, json.dumps([truth, one])) for one in labels], chosen),
    )
    if result.data.texts is None:
        task = result.data.task
        lack = f"The {task.noun}s themselves are not on this machine."
        drawing["cell-texts"] = note(lack, "info", button(f"Download {task.name}", "fetch-texts"))
    else:
        drawing["cell-texts"] = _listing(visit, result, labels.index(truth), labels.index(predicted))


def _listing(visit: Visit, result: Evaluation, truth: int, predicted: int) -> Markup:
    search, texts = visit.choices.search, texts_of(result.data)
    rows, confidence = cell_rows(result, truth, predicted, search)
    pages = max(1, ceil(len(rows) / _PAGE))
    page = min(max(visit.choices.page, 0), pages - 1)
    part = slice(page * _PAGE, (page + 1) * _PAGE)
    entries = [
        [percent(sure), excerpt(texts[place], search), _buttons(place)]
        for place, sure in zip(rows[part].tolist(), confidence[part].tolist(), strict=True)
    ]
    steps = {"Previous": -1, "Next": 1} if pages > 1 else {}  # they wrap round, so neither moves under the focus
    turns = [button(name, "page", (page + step) % pages, kind="repeats") for name, step in steps.items()]
    summary = f"{counted(len(rows), result.data.task.noun)}, most confident first. Page {page + 1:,} of {pages:,}."
    return note(summary, "info", *turns) + (table(["Confidence", "Text", ""], entries) if entries else Markup())


def _buttons(place: int) -> Markup:
    pin = button("Pin", "pin-row", place, hint="Check it at every edit, in the Playground")
    return row(button("Open", "open-row", place, hint="In the Playground"), pin)


CELLS = Part(
    "Where it fails",
    _layout,
    _draw,
    {
        "cell-line": {
            **choosing("page"),
            "cell": _open_cell,
            "choose-cell": _choose_cell,
            "search": lambda visit, typed: visit.workspace.choose(search=typed, page=0),
            "fetch-texts": _fetch,
            "open-row": lambda visit, place: open_row(visit, visit.data(visit.choices.split), int(place)),
            "pin-row": lambda visit, place: pin_row(visit, visit.data(visit.choices.split), int(place)),
        }
    },
)
