"""The header's language switch, and the offer of the Chinese task to a new visitor who reads Chinese."""

from promptlab.messages import Message, current_language
from promptlab.ui.app.part import Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import first_draft
from promptlab.ui.framework.components import fixed, panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, html, note, when


def language_switch() -> None:
    """Add a button that changes to the other language, and names it in that language."""
    other = ("en", "English") if current_language() == "zh" else ("zh", "中文")
    pattern = '<button type="button" class="chip quiet" lang="{0}" value="{0}" data-page-title="{2}">{1}</button>'
    fixed(html(pattern, *other, Message("promptlab")), "language", "promptlab.languageSwitch(element)")


def _draw(visit: Visit, drawing: Drawing) -> None:
    has_work = visit.draft != first_draft() or visit.workspace.past
    question = Message("This example is in English. Would you rather classify Chinese reviews?", code="offer-chinese")
    offer = note(question, "info", button(Message("Use the Chinese task"), "task", "chnsenticorp"))
    is_offered = current_language() == "zh" and visit.choices.tab == "playground" and not has_work
    drawing["chinese-task"] = when(is_offered, offer)


CHINESE_TASK = Part("Chinese task", lambda: panel("chinese-task"), _draw)
