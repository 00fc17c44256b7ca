"""Learn's table of contents: a menu of the lessons, and buttons for the two neighbours, on one line."""

from collections.abc import Mapping

from promptlab.messages import Message
from promptlab.ui.app.part import Part, panes, together
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.components import panel, read_asset
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, row, select


def with_contents(lessons: Mapping[str, Part]) -> Part:
    """Lay out the lessons, keyed by their stored ids, under their table of contents."""
    ids = list(lessons)

    def layout() -> None:
        panel("contents", script=read_asset(__file__, "contents.js"))

    def draw(visit: Visit, drawing: Drawing) -> None:
        place = ids.index(visit.choices.lesson) if visit.choices.lesson in ids else 0
        before, after = max(place - 1, 0), min(place + 1, len(ids) - 1)
        drawing["contents"] = row(
            select(Message("Lesson"), "lesson", [(part.title, id_) for id_, part in lessons.items()], ids[place]),
            button(Message("‹ Back"), "lesson", ids[before], kind="repeats", on=before != place),
            button(Message("Next ›"), "lesson", ids[after], kind="repeats", on=after != place),
        )

    return together(Message("Learn"), [Part("Contents", layout, draw), panes("lesson", lessons)])
