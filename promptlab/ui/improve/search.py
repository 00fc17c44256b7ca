"""A race of templates that the model writes itself."""

from promptlab.datasets.dataset import Dataset
from promptlab.ui.app.visit import Visit, stopping
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import note
from promptlab.ui.framework.part import Part
from promptlab.ui.improve import racing
from promptlab.workbench.race import Race

_ABOUT = note("The model writes templates round your label words. They race, and the best few are measured exactly.")


def _race(visit: Visit, data: Dataset) -> Race:
    return Race.search(visit.engine, visit.read_prompt(), data, final_rows=int(visit.choices.sweep_rows))


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing["template-search"] = _ABOUT + racing.drawn(visit, drawing, "search", _race, "Start the search")


SEARCH = Part(
    "Suggest templates",
    lambda: panel("search-line", "template-search"),
    _draw,
    {
        "search-line": {
            "start-search": lambda visit, _: racing.start(visit, "search", _race),
            "stop-search": stopping("search"),
        }
    },
)
