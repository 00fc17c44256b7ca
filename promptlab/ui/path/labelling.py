"""Labelling a file's rows: one text, and one key for each label."""

import json
from dataclasses import replace

from markupsafe import Markup

from promptlab.datasets.labelling import SKIPPED
from promptlab.datasets.public import texts_of
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError, quoted
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import counted, excerpt, percent
from promptlab.scoring import softmax
from promptlab.ui.app.remarks import label_tag
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import OWN_DATA, Pin, Workspace
from promptlab.ui.framework.components import panel, read_asset
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, html, join, note, row, select, when
from promptlab.ui.framework.part import Part, choosing

MOST_LABELS = 10_000  # that a browser keeps
WANTED_EACH, MOST_WANTED = 5, 100  # labelled rows, before training is the next move
_KEYS = "1234567890abcdefghijklmnopqrstuvwxyz"
_ANSWER = (
    '<button type="button" class="chip" data-action="label-next" data-value="{}" data-key="{}" aria-label="{}">'
    "{}{}</button>"
)


def still_wanted(visit: Visit) -> int:
    """How many more rows should be labelled before training."""
    counts, file = visit.labelling.counts, visit.labelling.file
    lacking = sum(not count for count in counts.values())
    wanted = max(lacking, min(MOST_WANTED, WANTED_EACH * len(counts)) - sum(counts.values()))
    return min(wanted, max(0, file.unlabelled_texts - len(visit.labelling.given)))


def begin(visit: Visit, _value: str) -> Workspace:
    visit.outbox.focus = "labelling"
    table = visit.workspace.choose(tab="evaluate", split="test", size="all", cell=("", ""), least_sure=True, page=0)
    return table.choose(data_open=False, labelling=True, predicts_next=not visit.evaluation)


def _label(visit: Visit, value: str) -> Workspace:
    """A later label for a row stands over an earlier one, which Undo brings back."""
    text, label = json.loads(value)
    if len(visit.workspace.pins) >= MOST_LABELS:
        raise PromptlabError(f"A browser keeps {MOST_LABELS:,} labels. Download the predictions, and go on in them.")
    return replace(
        visit.workspace, pins=(*visit.workspace.pins, Pin(OWN_DATA, "", "", label, bytes.fromhex(text).hex()))
    )


def _label_next(visit: Visit, value: str) -> Workspace:
    """A second key for the same text was meant for the next one, which nobody has read yet."""
    is_answered = bytes.fromhex(json.loads(value)[0]) in visit.labelling.given
    return visit.workspace if is_answered else _label(visit, value)


def _undo(visit: Visit, _value: str) -> Workspace:
    pins, labelling = visit.workspace.pins, visit.labelling
    for place, pin in reversed(list(enumerate(pins))):
        if pin.row and labelling.given.get(pin.hash) == pin.label:
            return replace(visit.workspace, pins=pins[:place] + pins[place + 1 :])
    return visit.workspace


def label_menu(visit: Visit, place: int) -> Markup:
    """For a row of the table that the file leaves unlabelled."""
    labelling = visit.labelling
    text = labelling.file.hashes[place]
    options = [(label or "no label", json.dumps([text.hex(), label])) for label in (SKIPPED, *labelling.labels)]
    return select("Your label", "label-row", options, json.dumps([text.hex(), labelling.given.get(text, SKIPPED)]))


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing.clear("labelling")
    if not visit.is_labelling:
        return
    result, given = visit.evaluation, visit.labelling.given
    undo = button("Undo the label", "undo-label", kind="quiet repeats", hint="Backspace", on=bool(given))
    tools = row(undo, button("Done", "labelling", False, kind="quiet"))
    body = _question(visit, result) if result else note("The rows are asked about once the first are predicted.")
    drawing["labelling"] = html('<div class="heading"><h2>Which label is right?</h2>{}</div>{}', tools, body)


def _question(visit: Visit, result: Evaluation) -> Markup:
    labelling, palette = visit.labelling, colours(result.labels)
    place = labelling.next_row(result.label_scores)
    if place is None:
        return note("No row is left to label.")
    text = labelling.file.hashes[place].hex()
    keys = dict(zip(result.labels, _KEYS, strict=False))
    answers = [_answer(text, label, keys.get(label, ""), label_tag(label, palette[label])) for label in result.labels]
    why = "This one is drawn at random, and held back to measure the accuracy."
    if not labelling.is_reserved(place):
        sureness = percent(softmax(result.label_scores[place]).max())
        why = f"The prompt is {sureness} sure of {quoted(result.labels[result.predicted[place]])}."
    shown = html('<p class="asked" role="status">{}</p>', excerpt(texts_of(result.data)[place], length=2_000))
    return join([shown, row(*answers, _answer(text, SKIPPED, "-", "Skip")), caption(f"{why} {_how_far(visit)}")])


def _answer(text: str, label: str, key: str, name: str) -> Markup:
    return html(_ANSWER, json.dumps([text, label]), key, label or name, when(key, html("<kbd>{}</kbd>", key)), name)


def _how_far(visit: Visit) -> str:
    wanted = still_wanted(visit)
    return f"Label about {counted(wanted, 'more row')} before you go on." if wanted else "These are enough to go on."


LABELLING = Part(
    "Label rows",
    lambda: panel("labelling", script=read_asset(__file__, "keys.js")),
    _draw,
    {"cell-line": {**choosing("labelling"), "label-row": _label, "label-next": _label_next, "undo-label": _undo}},
)
