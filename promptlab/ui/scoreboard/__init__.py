"""The Scoreboard: the editor's prompt on the first tuning rows, after every edit. It never reads a test row."""

from promptlab.ui.framework.components import panel, read_asset
from promptlab.ui.framework.part import Part
from promptlab.ui.scoreboard import history, views, work

SCOREBOARD = Part(
    "Scoreboard",
    lambda: panel("scoreboard", script=read_asset(__file__, "focus.js")),
    lambda _visit, _drawing: None,
    {"editor-line": {"prepare": work.prepare, "measure": work.measure_exactly, "try-again": work.try_again}},
    settle=[work.keep_going, history.record],
    follow=[views.draw],
)
