"""The editor's line about a learned head, which answers in the label words' place."""

from promptlab.messages import Message, Plural
from promptlab.ui.app.part import Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, row, term


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing.clear("head")
    if not (visit.prompt and visit.prompt.head):
        return
    name, head = term(Message("learned head"), "head"), visit.prompt.fitted_head
    if head is None:
        about = Message("The {head} is not fitted to this prompt yet.", code="head-unfitted", head=name)
    elif head.row_count:
        about = Plural(
            "A {head} gives the answers. It learned from {n:,} label.",
            "A {head} gives the answers. It learned from {n:,} labels.",
            head.row_count,
            code="head-from-labels",
            head=name,
        )
    else:
        about = Message("A {head} gives the answers.", code="head-answers", head=name)
    drawing["head"] = row(caption(about), button(Message("Use the words alone"), "drop-head", kind="quiet"))


HEAD = Part(
    "Head",
    lambda: panel("head"),
    _draw,
    {"editor-line": {"drop-head": lambda visit, _: visit.workspace.edit(head=None)}},
)
