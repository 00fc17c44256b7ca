"""A race of the visitor's templates and of suggested ones. Its finalists become trials."""

from markupsafe import Markup

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.public import with_texts
from promptlab.errors import PromptlabError
from promptlab.reporting.formatting import counted, duration, percent
from promptlab.ui.app.remarks import NO_PROMPT, earlier_prompt, obstacle, place_in_line, two_lines
from promptlab.ui.app.visit import Visit, stopping
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import fixed, panel, text_field
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import (
    button,
    caption,
    checkbox,
    details,
    html,
    join,
    note,
    progress_bar,
    row,
    select,
    table,
    when,
)
from promptlab.ui.framework.part import Part, choosing
from promptlab.ui.improve import keeping
from promptlab.workbench.findings import Finding, Placing
from promptlab.workbench.race import FINAL_ROWS, Race
from promptlab.workbench.sweep import listed_templates

_ORIGINS = {"yours": "yours", "task": "from the task's list", "moved": "parts moved", "model": "written by the model"}
_IN_VIEW = 6


def _layout() -> None:
    text_field("sweep_templates", "race-templates", "Your templates, one a line", rows=2)
    fixed(caption("They race on the rows used for choosing, and the best are checked on fresh rows."))
    panel("race-line", "race")


def _typed(visit: Visit) -> str:
    return visit.draft.template if visit.choices.sweep_templates is None else visit.choices.sweep_templates


def _race(visit: Visit, data: Dataset) -> Race:
    prompt, rows = visit.read_prompt(), int(visit.choices.sweep_rows)
    own = listed_templates((_typed(visit).strip() or visit.draft.template).split("\n"))
    if visit.choices.suggests:
        return Race.search(visit.engine, prompt, data, own, final_rows=rows)
    return Race(visit.engine, prompt, data, dict.fromkeys(own, "yours"), final_rows=rows)


def _start(visit: Visit, _value: str) -> Workspace:
    data = with_texts(visit.data("tuning"))
    return keeping.start(visit, "race", _race(visit, data), data.name)


def _drop(visit: Visit, template: str) -> Workspace:
    if (job := visit.running("race")) and len(job.outcome.ranking()) > 1:
        job.outcome.dropped.add(template)
    return visit.workspace


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing.fields["sweep_templates"] = _typed(visit)
    finding, job = keeping.in_view(visit, "race"), visit.job("race")
    if finding and job and finding.state == "running":
        drawing.waiting, (done, total) = True, job.outcome.progress
        whose = f"On {finding.data_name}, with the model and the words that it started with."
        bar = progress_bar(done, total, job.outcome.stage + place_in_line(visit, job))
        drawing["race"] = note(whose, "info", button("Stop", "stop-race")) + bar + _ranking(finding)
    else:
        drawing["race"] = _offer(visit) + (_outcome(visit, finding) if finding else Markup())


def _offer(visit: Visit) -> Markup:
    sizes = [(f"{size:,} rows", str(size)) for size in FINAL_ROWS]
    suggests = checkbox("Add suggested templates", "suggests", checked=visit.choices.suggests)
    settings = row(suggests, select("Check the best on", "sweep_rows", sizes, visit.choices.sweep_rows))
    if visit.prompt is None:
        return settings + NO_PROMPT
    try:
        data = visit.tuning_rows()
        cost = f"This first downloads {data.task.name}."
        if data.texts is not None:
            race = _race(visit, data)
            size = when(race.writes, "About ") + counted(race.size, "template")
            cost = f"{size} on {data.name}: {duration(race.seconds())} on this machine."
    except PromptlabError as error:
        return settings + obstacle(error)
    return settings + note(cost, "offer", button("Start the race", "start-race", kind="main"))


def _outcome(visit: Visit, finding: Finding) -> Markup:
    started, best = finding.prompt, finding.placings[0] if finding.placings else None
    lines = [note(finding.remark, "caution")] if finding.state == "unfinished" else []
    current = visit.prompt and visit.prompt.replace(template=started.template)
    if best and current and not current.same_as(started):
        lines.append(note(f"These figures belong to {earlier_prompt(started, current)}.", "caution"))
    if best and best.is_overfitted:
        lines.append(note("The best did over 5 points worse on fresh rows. The race flattered it.", "caution"))
    kept = when(best and best.final, caption(f"On {finding.data_name}. The exact results are in Compare."))
    together = when(finding.state == "finished" and finding.remark, details("Yours together", note(finding.remark)))
    return join([*lines, _ranking(finding), kept, together])


def _ranking(finding: Finding) -> Markup:
    head = ["Template", "On fresh rows", "In the race", ""]
    rows = [_row(one, can_drop=finding.state == "running" and len(finding.placings) > 1) for one in finding.placings]
    rest = details(f"{len(rows) - _IN_VIEW} more", table(head, rows[_IN_VIEW:], "cards"))
    return table(head, rows[:_IN_VIEW], "cards") + when(len(rows) > _IN_VIEW, rest) if rows else Markup()


def _row(placing: Placing, *, can_drop: bool) -> list[object]:
    template, raced, final = placing.template, placing.raced, placing.final
    return [
        two_lines(html("<code>{}</code>", template), _ORIGINS[placing.origin]),
        two_lines(html("<b>{}</b>", percent(final.accuracy)), f"on {final.n:,} fresh rows") if final else "",
        two_lines(percent(raced.accuracy), when(placing.is_estimate, "estimate, ") + f"on {counted(raced.n, 'row')}"),
        row(button("Use", "use-template", template), when(can_drop, button("Drop", "drop", template))),
    ]


TEMPLATES = Part(
    "Templates",
    _layout,
    _draw,
    {
        "race-line": {
            **choosing("sweep_templates", "sweep_rows", "suggests"),
            "start-race": _start,
            "stop-race": stopping("race"),
            "drop": _drop,
        }
    },
    [keeping.follow],
)
