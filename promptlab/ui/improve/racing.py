"""A race of templates as a background job, whose finalists become trials. Two tools start one."""

from collections.abc import Callable
from dataclasses import replace

from markupsafe import Markup

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.public import with_texts
from promptlab.errors import PromptlabError
from promptlab.reporting.formatting import counted, duration, percent
from promptlab.ui.app.remarks import NO_PROMPT, accuracy_with_interval, earlier_prompt, obstacle, place_in_line
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, details, html, join, note, progress_bar, radios, row, table, when
from promptlab.ui.scoreboard.figures import ESTIMATE
from promptlab.workbench.ensemble import describe_spread, ensemble, on_common_rows
from promptlab.workbench.race import Race
from promptlab.workbench.standings import Entry, Standings
from promptlab.workbench.trials import Trial, with_trials

MakeRace = Callable[[Visit, Dataset], Race]

_ROWS = [("100", "100"), ("200", "200"), ("1,000", "1000")]
_ORIGINS = {"yours": "yours", "task": "from the task's list", "moved": "parts moved", "model": "written by the model"}
_IN_VIEW = 8
_REMEMBERED = 10


def start(visit: Visit, tool: str, make: MakeRace) -> Workspace:
    if visit.running(tool):
        return visit.workspace
    return visit.start(tool, make(visit, with_texts(visit.data("tuning"))))


def collect(visit: Visit) -> Workspace:
    """Once a race has ended, its finalists become trials, as they were measured."""
    workspace = visit.workspace
    for job in filter(None, map(visit.job, ("search", "sweep"))):
        collected, standings = workspace.choices.collected_races, job.outcome
        if standings.id not in collected and not job.is_running:
            finals = [Trial.of(entry.final) for entry in standings.ranking() if entry.final]
            workspace = replace(workspace, trials=with_trials(workspace.trials, finals))
            workspace = workspace.choose(collected_races=(*collected[-_REMEMBERED:], standings.id), picked=None)
    return workspace


def drawn(visit: Visit, drawing: Drawing, tool: str, make: MakeRace, title: str) -> Markup:
    """`title` is the text of the button that starts it."""
    job = visit.job(tool)
    if job is None or not job.is_running:
        return _offer(visit, tool, make, title) + (_outcome(visit, tool, job.outcome) if job else Markup())
    drawing.waiting, standings = True, job.outcome
    whose = f"On {standings.data_name}, with {standings.prompt.model} and the words that it started with."
    done, total = standings.progress
    return (
        note(whose, "info", button("Stop", f"stop-{tool}"))
        + progress_bar(done, total, standings.stage + place_in_line(visit, job))
        + _ranking(standings.ranking(), can_drop=tool == "sweep")
    )


def _offer(visit: Visit, tool: str, make: MakeRace, title: str) -> Markup:
    if visit.prompt is None:
        return NO_PROMPT
    try:
        data = visit.tuning_rows()
        cost = f"This first downloads {data.task.name}."
        if data.texts is not None:
            race = make(visit, data)
            size = when(race.writes, "About ") + counted(race.size, "template")
            cost = f"{size} on {data.name}: {duration(race.seconds())} on this machine."
    except PromptlabError as error:
        return obstacle(error)
    rows = radios("Rows for the exact figures", "sweep_rows", _ROWS, visit.choices.sweep_rows)
    return row(rows) + note(cost, "info", button(title, f"start-{tool}", kind="main"))


def _outcome(visit: Visit, tool: str, standings: Standings) -> Markup:
    ranking, lines = standings.ranking(), []
    if not standings.is_final:
        lines.append(note(visit.failure(tool) or "The race was stopped. This is how it stood.", "caution"))
    if standings.id in visit.choices.collected_races and any(entry.final for entry in ranking):
        lines.append(note(f"On {standings.data_name}. The exact results are in Compare."))
    current = visit.prompt and visit.prompt.replace(template=standings.prompt.template)
    if current and not current.same_as(standings.prompt):
        lines.append(note(f"These figures belong to {earlier_prompt(standings.prompt, current)}.", "caution"))
    if ranking and ranking[0].is_overfitted:
        lines.append(note("The best did over 5 points worse on the unused rows. The race flattered it.", "caution"))
    return join(lines) + _ranking(ranking, can_drop=False) + when(tool == "sweep", _together(ranking))


def _together(entries: list[Entry]) -> Markup:
    """On the rows that all the templates have read."""
    if len(entries) < 2:
        return Markup()
    results = on_common_rows([entry.raced for entry in entries if entry.raced])
    average = ensemble(results)
    figure = html("<b>{}</b>{}", percent(average.right.mean()), when(average.estimated, " " + ESTIMATE))
    heading = html("<h2>All together, on the race's first {}</h2>", counted(average.rows, "row"))
    return heading + note(describe_spread(results)) + note(html("The average of their scores gets {}.", figure))


def _ranking(entries: list[Entry], *, can_drop: bool) -> Markup:
    head = ["Template", "Exact, on unused rows", "In the race", ""]
    rows = [_row(entry, can_drop=can_drop and len(entries) > 1) for entry in entries]
    rest = details(f"{len(rows) - _IN_VIEW} more", table(head, rows[_IN_VIEW:]))
    return table(head, rows[:_IN_VIEW]) + when(len(rows) > _IN_VIEW, rest) if rows else Markup()


def _row(entry: Entry, *, can_drop: bool) -> list[object]:
    assert entry.raced
    two_lines, raced, final = '{} <span class="caption">{}</span>', entry.raced, entry.final and entry.final.metrics
    in_race = html("{} {}", percent(raced.right.mean()), when(raced.estimated, ESTIMATE))
    return [
        html(two_lines, html("<code>{}</code>", entry.template), _ORIGINS[entry.origin]),
        html(two_lines, accuracy_with_interval(final), f"n = {final.n:,}") if final else "–",
        html(two_lines, in_race, f"n = {raced.rows}"),
        row(button("Use", "use-template", entry.template), when(can_drop, button("Drop", "drop", entry.template))),
    ]
