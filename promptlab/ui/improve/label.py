"""Labelling a file's rows: one text at a time, and one key for each label."""

import json
from dataclasses import replace

from markupsafe import Markup

from promptlab.datasets.labelling import SKIPPED, Labelling
from promptlab.datasets.public import texts_of
from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message, Plural, Verb
from promptlab.metrics import MIN_ROWS_TO_TELL
from promptlab.prompt.text import parts_of
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import shortened
from promptlab.ui.app import labels
from promptlab.ui.app.part import Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import fixed, panel, read_asset
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, html, join, note, select, table
from promptlab.ui.improve import head
from promptlab.workbench.answer import Answer

MAX_LABELLED_ROWS = 20_000  # their records take 4 MB of the browser's storage, and Safari has 5
_ROWS_AHEAD = 10  # the browser gets this many rows in each direction, so that a key need not wait for a reply
_SHOWN_CHARACTERS = 2_000
_KEYS = "1234567890abcdefghijklmnopqrstuvwxyz"


def still_wanted(visit: Visit) -> int:
    """Return how many more rows should be labelled for an accuracy."""
    labelling = visit.labelling
    wanted = max(0, MIN_ROWS_TO_TELL - int(visit.splits.labelled_at_random.sum()))
    return min(wanted, len(labelling.file.unlabelled_texts) - len(labelling.given))


def begin(visit: Visit, _value: str) -> Workspace:
    """Open the pane for labelling rows."""
    visit.outbox.focus = "names-field" if visit.lacks_categories else "labelling"
    return visit.workspace.choose(tab="improve", tool="label")


def label_menu(visit: Visit, place: int) -> Markup:
    """Draw the menu of labels for a row of Evaluate's table."""
    labelling = visit.labelling
    text = labelling.file.hashes[place]
    options = [(label or Message("no label"), json.dumps([text.hex(), label])) for label in (None, *labelling.labels)]
    return select(
        Message("Your label"), "label-row", options, json.dumps([text.hex(), labelling.given.get(text) or None])
    )


def _label_row(visit: Visit, value: str) -> Workspace:
    """Give a row a label, or remove its label if that is null."""
    text_hash, label = json.loads(value)
    text, records = bytes.fromhex(text_hash), visit.workspace.labels
    if text not in records and len(records) >= MAX_LABELLED_ROWS:
        raise PromptlabError(
            Message(
                "A browser keeps labels for {limit:,} rows. Download the predictions, which hold your labels, "
                "and keep labelling in that file.",
                code="too-many-labelled-rows",
                limit=MAX_LABELLED_ROWS,
            )
        )
    return replace(visit.workspace, labels=visit.labelling.with_answer(text, label))


def _move_labels(visit: Visit, value: str) -> Workspace:
    """Move the rows that the visitor gave one label to another. `value` is [old, new] as JSON."""
    old, new = json.loads(value)
    return replace(visit.workspace, labels=visit.labelling.with_renamed(old, new))


def _layout() -> None:
    fixed(read_asset(__file__, "label.html"), "labelling", read_asset(__file__, "label.js"))
    panel("label-line", "label-status")


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing.fields["label-queue"] = "null"
    if visit.task.is_public:
        message = Message(
            "Every row of {task} has a label. To label rows, choose “Your file” at the top of the page.",
            code="task-is-labelled",
            task=visit.task.name,
        )
        drawing["label-status"] = note(message)
        return
    try:
        labelling = visit.labelling
    except PromptlabError as error:
        drawing["label-status"] = note(error)
        return
    if not labelling.file.unlabelled_texts:
        message = Message("Every row of {file} has a label.", code="file-is-labelled", file=labelling.file.name)
        drawing["label-status"] = note(message)
        return
    if visit.lacks_categories:
        message = Message("Type the categories above, and the rows appear here.", code="labelling-needs-categories")
        drawing["label-status"] = note(message)
        return
    drawing.fields["label-queue"] = json.dumps(_queue(labelling), ensure_ascii=False)
    advice = Message("Each further label narrows the intervals.", code="enough-labels")
    if (wanted := still_wanted(visit)) and len(labelling.file) >= MIN_ROWS_TO_TELL:
        advice = Plural(
            "Label {n:,} more row to get an accuracy.",
            "Label {n:,} more rows to get an accuracy.",
            wanted,
            code="label-more-rows",
        )
    drawing["label-status"] = join(
        [caption(advice), head.offer(visit), *_unused_labels(labelling), _not_downloaded(visit), _shares(visit)]
    )


def _shares(visit: Visit) -> Markup:
    """Draw the categories' shares, which each label corrects, once every row has a prediction."""
    result = visit.evaluation
    if result is None or result.rows < len(visit.labelling.file) or result.shares is None:
        return Markup()
    answer = Answer.of(result)
    return html("<h2>{}</h2>{}", answer.title, table(*answer.table(), kind="label-shares"))


def _queue(labelling: Labelling) -> dict[str, object]:
    """Collect what label.js shows: the labels, the rows that were answered last, and the next rows."""
    file, palette = labelling.file, colours(labelling.labels)
    keys = dict(zip(labelling.labels, _KEYS, strict=False))

    def row(text_hash: bytes) -> dict[str, object]:
        parts = parts_of(texts_of(file)[file.rows_by_hash[text_hash][0]])
        return {"id": text_hash.hex(), "parts": [shortened(part, _SHOWN_CHARACTERS) for part in parts]}

    answered = sorted(labelling.asked, key=lambda text: labelling.records[text].changed_at)
    return {
        "labels": [{"name": name, "key": keys.get(name, ""), "colour": palette[name]} for name in labelling.labels],
        "answered": [row(text) for text in answered[-_ROWS_AHEAD:]],
        "upcoming": [row(text) for text in labelling.upcoming(_ROWS_AHEAD)],
        "hasMore": len(file.unlabelled_texts) - len(labelling.given) > _ROWS_AHEAD,
    }


def _unused_labels(labelling: Labelling) -> list[Markup]:
    """Draw a note for each given label that is not a category, with a menu to move its rows."""
    lines = []
    for old, count in labelling.unused_labels.items():
        options = [
            (Message("choose…"), json.dumps([old, old])),
            *((new, json.dumps([old, new])) for new in labelling.labels),
        ]
        menu = select(Message("Move the rows to"), "move-labels", options, options[0][1])
        problem = Plural(
            "You gave {n:,} row the label {label}, which is not one of your categories.",
            "You gave {n:,} rows the label {label}, which is not one of your categories.",
            count,
            code="label-is-no-category",
            label=quoted(old),
        )
        lines.append(note(problem, "info", menu))
    return lines


def _not_downloaded(visit: Visit) -> Markup:
    """Say how many labels exist only in this browser. A private server also keeps them on disk."""
    labelling = visit.labelling
    since = visit.choices.labels_downloaded_at.get(visit.source, 0)
    labelled = (text for text, label in labelling.given.items() if label != SKIPPED)
    count = sum(labelling.records[text].changed_at > since for text in labelled)
    if not count or not visit.limits.public:
        return Markup()
    offer = button(Message("Download all my work"), "download-work")
    message = Plural(
        "{n:,} label is saved only in this browser.",
        "{n:,} labels are saved only in this browser.",
        count,
        code="labels-not-downloaded",
    )
    return note(message, "info", offer)


LABEL = Part(
    Verb("Label"),
    _layout,
    _draw,
    {"label-line": {"label-rows": begin, "label-row": _label_row, "move-labels": _move_labels}},
    [labels.follow_renaming, labels.keep_on_disk],
)
