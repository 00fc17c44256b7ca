"""Several templates side by side on the tuning set, as a background job whose results become trials."""

import secrets
from dataclasses import replace

from markupsafe import Markup

from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.reporting.formatting import counted, duration
from promptlab.ui.framework.components import (
    panel,
    text_field,
)
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import (
    button,
    html,
    note,
    radios,
    row,
    table,
)
from promptlab.ui.framework.part import Part, choosing, stopping
from promptlab.ui.framework.remarks import NO_PROMPT, accuracy_with_interval, obstacle
from promptlab.ui.framework.services import StartedSweep
from promptlab.ui.framework.visit import Visit
from promptlab.ui.framework.workspace import Workspace
from promptlab.workbench.sweep import Sweep
from promptlab.workbench.trials import Trial, with_trials

_ROWS = [("100", "100"), ("200", "200"), ("1,000", "1000")]


def _layout() -> None:
    text_field("sweep_templates", "sweep-templates", "Templates, one a line", rows=3)
    panel("sweep-rows", "sweep-line", "sweep")


def _typed(visit: Visit) -> str:
    if visit.choices.sweep_templates is not None:
        return visit.choices.sweep_templates
    offered = [offer.template for offer in visit.task.templates] or [visit.draft.template]
    return "\n".join(offered[::2] if len(offered) > 4 else offered)


def _asked(visit: Visit) -> StartedSweep:
    data, templates = visit.data("tuning"), tuple(_typed(visit).split("\n"))
    limit = min(len(data), int(visit.choices.sweep_rows))
    return StartedSweep(secrets.token_hex(8), visit.read_prompt(), templates, data, limit)


def _work(visit: Visit, sweep: StartedSweep) -> Sweep:
    return Sweep.of(visit.engine, sweep.prompt, sweep.templates, sweep.data)


def _start(visit: Visit, sweep: StartedSweep) -> Workspace:
    visit.start("sweep", _work(visit, sweep), sweep.limit)
    visit.runs.sweep = sweep
    return visit.workspace


def _drop(visit: Visit, template: str) -> Workspace:
    running = visit.runs.sweep
    if running and visit.status("sweep"):
        _start(visit, replace(running, templates=tuple(one for one in running.templates if one.strip() != template)))
    lines = [line for line in _typed(visit).split("\n") if line.strip() != template]
    return visit.workspace.choose(sweep_templates="\n".join(lines))


def _collect(visit: Visit) -> Workspace:
    """Once a sweep has ended, its results become trials, as they were measured."""
    sweep, workspace = visit.runs.sweep, visit.workspace
    if sweep is None or sweep.id == visit.choices.collected_sweep or visit.status("sweep"):
        return workspace
    results = sweep.results
    if results is None:
        results = tuple(map(Trial.of, _work(visit, sweep).ranking(sweep.limit)))
        visit.runs.sweep = replace(sweep, results=results)
    return replace(workspace, trials=with_trials(workspace.trials, results)).choose(
        collected_sweep=sweep.id, picked=None
    )


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing.fields["sweep_templates"] = _typed(visit)
    drawing["sweep-rows"] = radios("Tuning rows", "sweep_rows", _ROWS, visit.choices.sweep_rows)
    status = visit.status("sweep")
    if status and isinstance(status.work, Sweep):
        results = status.work.ranking(status.limit)
        whose = (
            f"All templates advance together, on {status.work.plans[0].prompt.model} with the words they started with."
        )
        drawing["sweep"] = (
            note(whose, "info", button("Stop the sweep", "stop-sweep"))
            + drawing.progress(status, "row")
            + _ranking(results)
        )
    elif visit.prompt is None:
        drawing["sweep"] = NO_PROMPT
    else:
        try:
            drawing["sweep"] = _idle(visit, _asked(visit))
        except PromptlabError as error:
            drawing["sweep"] = obstacle(error)


def _idle(visit: Visit, asked: StartedSweep) -> Markup:
    work = _work(visit, asked)
    results = work.ranking(asked.limit)
    size = f"{counted(len(work.plans), 'template')} on {counted(asked.limit, 'row')} of {asked.data.name}"
    saved = {trial.id for trial in visit.workspace.trials}
    if work.done < asked.limit:
        cost = visit.failure("sweep", work) or f"{size}: {duration(work.seconds_for(asked.limit))} on this machine."
        line = note(cost, "info", button("Start the sweep", "start-sweep", kind="main"))
    elif all(Trial.of(result).id in saved for result in results):
        line = note(f"{size}. The results are in Compare.")
    else:
        line = note(f"{size}, with the editor's words.", "info", button("Send to Compare", "start-sweep"))
    return line + _ranking(results)


def _ranking(results: list[Evaluation]) -> Markup:
    rows = []
    for result in results:
        template = str(result.prompt.template)
        actions = row(button("Use", "use-template", template), button("Drop", "drop", template, on=len(results) > 1))
        if result.metrics:
            rows.append([html("<code>{}</code>", template), accuracy_with_interval(result.metrics), result.n, actions])
    return table(["Template", "Accuracy (95% interval)", "n", ""], rows) if rows else Markup()


SWEEP = Part(
    "Sweep templates",
    _layout,
    _draw,
    {
        "sweep-line": {
            **choosing("sweep_templates", "sweep_rows"),
            "start-sweep": lambda visit, _: _start(visit, _asked(visit)),
            "stop-sweep": stopping("sweep"),
            "drop": _drop,
        }
    },
    [_collect],
)
