"""The history of prompts on the chosen data: what changed, by how much, and the way back to each."""

from dataclasses import replace

from markupsafe import Markup

from promptlab.errors import PromptlabError
from promptlab.reporting.formatting import counted, shortened
from promptlab.ui.compare.trials import save_trial
from promptlab.ui.editor.presets import put
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, details, html, join, note, row, table, when
from promptlab.ui.framework.part import Part, stopping
from promptlab.ui.framework.services import AwaitedTrial
from promptlab.ui.framework.visit import Visit
from promptlab.ui.framework.workspace import Tried, Workspace
from promptlab.ui.scoreboard import figures
from promptlab.ui.scoreboard.board import tuning_rows
from promptlab.ui.scoreboard.history import best, change, entries_on, with_entry
from promptlab.workbench.compare import Comparison, differences
from promptlab.workbench.measurement import Measurement
from promptlab.workbench.tally import Tally
from promptlab.workbench.trials import data_id

_IN_VIEW = 4
_HEAD = ["Prompt", "What changed", "Accuracy", "Change", ""]


def _entries(visit: Visit) -> list[Tried]:
    try:
        return entries_on(visit.workspace, data_id(tuning_rows(visit)))
    except PromptlabError:  # the Scoreboard says what is in the way
        return []


def _entry(visit: Visit, number: str) -> Tried:
    for entry in _entries(visit):
        if str(entry.number) == number:
            return entry
    raise PromptlabError("That prompt is no longer in the history of this data.")


def _make_trial(visit: Visit, number: str) -> Workspace:
    prompt = _entry(visit, number).draft.prompt()
    visit.limits.check_model(prompt.model)
    exact = Measurement.exact(visit.engine, prompt, tuning_rows(visit))
    if exact.is_complete:
        return _saved(visit, exact)
    visit.start("trial", exact.plan, exact.rows)
    visit.runs.trial = AwaitedTrial(prompt, exact.plan.data)
    return visit.workspace


def _collect(visit: Visit) -> Workspace:
    awaited = visit.runs.trial
    if awaited is None or visit.status("trial"):
        return visit.workspace
    visit.runs.trial = None
    exact = Measurement.exact(visit.engine, awaited.prompt, awaited.data)
    if failure := visit.failure("trial", exact.plan):
        raise PromptlabError(f"No trial was saved. {failure}")
    return _saved(visit, exact) if exact.is_complete else visit.workspace


def _saved(visit: Visit, exact: Measurement) -> Workspace:
    """The history gains the exact figure too."""
    result = exact.result()
    assert result
    workspace = save_trial(visit, result)
    for entry in entries_on(workspace, data_id(result.data)):
        if entry.draft.prompt().same_as(result.prompt):
            workspace = with_entry(workspace, replace(entry, exact=Tally.of(result)))
    return workspace


def _draw(visit: Visit, drawing: Drawing) -> None:
    entries, parts = _entries(visit), [html("<h2>History</h2>")]
    if elsewhere := len(visit.workspace.history) - len(entries):
        parts.append(note(f"Another task or file has {counted(elsewhere, 'prompt')}. Choose it to see them."))
    if status := visit.status("trial"):
        parts += [
            note("Measuring it exactly first.", "info", button("Stop", "stop-trial")),
            drawing.progress(status, "row"),
        ]
    rows = [_row(before, entry) for before, entry in zip([None, *entries], entries, strict=False)][::-1]
    if len(entries) > 1:
        parts.append(html('<div class="overview">{}{}</div>', figures.chart(entries, 300, 56), _best(entries)))
    parts.append(
        table(_HEAD, rows[:_IN_VIEW], "cards") if rows else note("Each prompt that gets a figure is kept here.")
    )
    if earlier := rows[_IN_VIEW:]:
        parts.append(details(counted(len(earlier), "earlier prompt"), table(_HEAD, earlier, "cards")))
    drawing["prompt-history"] = join(parts)


def _best(entries: list[Tried]) -> Markup:
    found = best(entries)
    if found is None:
        return note("None is called best until it has an exact figure.")
    leader, second = found
    lead = "It is the only one with an exact figure."
    if second:
        is_noise = Comparison.of(figures.tally_of(second), figures.tally_of(leader)).is_noise
        lead = f"Its lead over prompt {second.number} is {'within' if is_noise else 'more than'} noise."
    sentence = html("Best: prompt {}, {}. {}", leader.number, figures.headline(leader).strip(), lead)
    return note(sentence, "info", button("Go back to it", "go-back", leader.number))


def _row(before: Tried | None, entry: Tried) -> list[object]:
    difference = change(before, entry) if before else None
    amount = figures.difference(difference) if difference else Markup("–")
    accuracy = html(
        '{}<br><span class="caption">{}</span>', figures.headline(entry), figures.interval_of(figures.tally_of(entry))
    )
    return [
        entry.number,
        _what_changed(before, entry),
        accuracy,
        amount
        + when(difference and difference.estimated, Markup('<br><span class="caption">between estimates</span>')),
        row(button("Go back", "go-back", entry.number), button("Make it a trial", "make-trial", entry.number)),
    ]


def _what_changed(before: Tried | None, entry: Tried) -> Markup:
    template = html("<code>{}</code>", shortened(entry.draft.template, 80))
    if before is None:
        return template
    changes: list[object] = []
    for name, (old, new) in differences(before.draft.prompt(), entry.draft.prompt()).items():
        if name == "template":
            changes.append(template)
        elif name == "words":
            changes += [f"{verb} {shortened(words, 60)}" for verb, words in (("added", new), ("removed", old)) if words]
        else:
            changes.append(f"{name.replace('_', ' ')}: {shortened(new, 40)}")
    return join(changes or ["nothing"], "; ")


HISTORY = Part(
    "History",
    lambda: panel("prompt-history", "history-line"),
    _draw,
    {
        "history-line": {
            "go-back": lambda visit, number: put(visit, _entry(visit, number).draft),
            "make-trial": _make_trial,
            "stop-trial": stopping("trial"),
        }
    },
    [_collect],
)
