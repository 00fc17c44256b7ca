"""The history of prompts on the chosen data: what changed, by how much, and the way back to each."""

from dataclasses import replace

from markupsafe import Markup

from promptlab.errors import PromptlabError
from promptlab.reporting.formatting import counted, shortened
from promptlab.states.estimate import MOST_ROWS
from promptlab.ui.app.remarks import progress
from promptlab.ui.app.visit import Visit, stopping
from promptlab.ui.app.workspace import Tried, Workspace
from promptlab.ui.compare.trials import save_trial
from promptlab.ui.editor.presets import put
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, details, html, join, note, row, table, when
from promptlab.ui.framework.part import Part
from promptlab.ui.scoreboard import figures
from promptlab.ui.scoreboard.history import best, change, entries_on, with_entry, with_figure
from promptlab.workbench.compare import Comparison, differences
from promptlab.workbench.trials import data_id

_IN_VIEW = 4
_HEAD = ["Prompt", "What changed", "Accuracy", "Change", ""]


def _entries(visit: Visit) -> list[Tried]:
    try:
        return entries_on(visit.workspace, data_id(visit.tuning_rows()))
    except PromptlabError:  # the Scoreboard says what is in the way
        return []


def _entry(visit: Visit, number: str) -> Tried:
    for entry in _entries(visit):
        if str(entry.number) == number:
            return entry
    raise PromptlabError("That prompt is no longer in the history of this data.")


def _make_trial(visit: Visit, number: str) -> Workspace:
    visit.services.jobs.forget(visit.visitor, "trial")
    return visit.workspace.choose(awaited_trial=_entry(visit, number).number)


def _save_awaited(visit: Visit) -> Workspace:
    """An entry becomes a trial once its exact pass has ended. The history gains the exact figure too."""
    if visit.choices.awaited_trial is None or visit.running("trial"):
        return visit.workspace
    workspace = visit.workspace.choose(awaited_trial=None)
    try:
        entry = _entry(visit, str(visit.choices.awaited_trial))
        visit.limits.check_model(entry.draft.model)
        exact = visit.engine.measure(entry.draft.prompt(), visit.tuning_rows(), MOST_ROWS)
        if exact.is_complete and (result := exact.result()):
            return with_entry(save_trial(replace(visit, workspace=workspace), result), with_figure(entry, result))
        if job := visit.job("trial"):
            raise job.error or PromptlabError("It was stopped.")
        return visit.start("trial", exact)
    except PromptlabError as error:
        visit.outbox.message = note(f"No trial was saved. {error}", "caution")
        return workspace


def _draw(visit: Visit, drawing: Drawing) -> None:
    entries, parts = _entries(visit), [html("<h2>History</h2>")]
    if elsewhere := len(visit.workspace.history) - len(entries):
        parts.append(note(f"Another task or file has {counted(elsewhere, 'prompt')}. Choose it to see them."))
    if job := visit.running("trial"):
        parts += [
            note("Measuring it exactly first.", "info", button("Stop", "stop-trial")),
            progress(visit, drawing, job, "row"),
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
    [_save_awaited],
)
