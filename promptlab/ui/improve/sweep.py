"""A race of the templates that the visitor lists."""

from promptlab.datasets.dataset import Dataset
from promptlab.ui.app.visit import Visit, stopping
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel, text_field
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.part import Part, choosing
from promptlab.ui.improve import racing
from promptlab.workbench.race import Race
from promptlab.workbench.standings import Origin
from promptlab.workbench.sweep import listed_templates


def _layout() -> None:
    text_field("sweep_templates", "sweep-templates", "Templates, one a line", rows=3)
    panel("sweep-line", "sweep")


def _typed(visit: Visit) -> str:
    if visit.choices.sweep_templates is not None:
        return visit.choices.sweep_templates
    return "\n".join([offer.template for offer in visit.task.templates] or [visit.draft.template])


def _race(visit: Visit, data: Dataset) -> Race:
    templates: dict[str, Origin] = dict.fromkeys(listed_templates(_typed(visit).split("\n")), "yours")
    return Race(visit.engine, visit.read_prompt(), data, templates, final_rows=int(visit.choices.sweep_rows))


def _drop(visit: Visit, template: str) -> Workspace:
    if job := visit.running("sweep"):
        job.outcome.dropped.add(template)
    lines = [line for line in _typed(visit).split("\n") if line.strip() != template]
    return visit.workspace.choose(sweep_templates="\n".join(lines))


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing.fields["sweep_templates"] = _typed(visit)
    drawing["sweep"] = racing.drawn(visit, drawing, "sweep", _race, "Start the sweep")


SWEEP = Part(
    "Sweep templates",
    _layout,
    _draw,
    {
        "sweep-line": {
            **choosing("sweep_templates", "sweep_rows"),
            "start-sweep": lambda visit, _: racing.start(visit, "sweep", _race),
            "stop-sweep": stopping("sweep"),
            "drop": _drop,
        }
    },
    [racing.collect],
)
