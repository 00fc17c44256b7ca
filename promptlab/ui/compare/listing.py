"""The list of trials: every trial on the current data, and the kept trials on other data."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from markupsafe import Markup

from promptlab.errors import PromptlabError
from promptlab.host.trained_models import title_of
from promptlab.messages import Message, Plural, joined
from promptlab.prompt.settings import SETTINGS
from promptlab.reporting.formatting import shortened
from promptlab.ui.app.part import Part, choosing
from promptlab.ui.app.remarks import accuracy_cell, two_lines
from promptlab.ui.app.storage import read_trials
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import OWN_DATA, Workspace
from promptlab.ui.compare.pair import data_of, side_by_side
from promptlab.ui.editor.presets import draft_of, put
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, details, html, join, note, row, table, toggle, when
from promptlab.ui.playground.text import open_row
from promptlab.ui.scoreboard.history import change
from promptlab.workbench.compare import Comparison, setting_line, what_changed
from promptlab.workbench.trials import Trial, data_id, ranked

_ORDERS: dict[str, tuple[str, Callable[[Trial], Any]]] = {
    "number": (Message("Trial"), lambda trial: trial.number),
    "accuracy": (Message("Accuracy"), lambda trial: trial.unbiased.accuracy if trial.unbiased else 0),
    "data": (Message("Measured on"), lambda trial: (trial.data_title, trial.number)),
}
_ORIGINS = {"search": Message("found by a search"), "train": Message("trained")}
_TEST_ONCE = Message(
    "The best of many test results overestimates the accuracy. Choose on the tuning set, and test once."
)


def _listed(visit: Visit) -> list[Trial]:
    """Return the trials on the data in view. A found or trained prompt is not listed again for the Scoreboard."""
    made = [trial for trial in visit.trials if trial.origin != "edit"]

    def is_repeat(trial: Trial) -> bool:
        twins = (one for one in made if one.prompt.same_as(trial.prompt))
        return any(trial.biased or (one.origin == "search" and one.data_id == trial.data_id) for one in twins)

    return [trial for trial in visit.trials if trial.kept or trial.origin != "edit" or not is_repeat(trial)]


def _picked(visit: Visit) -> list[Trial]:
    """Return the ticked trials. By default these are the last two on the same data, or a search's best two."""
    if visit.choices.picked is not None:
        return [trial for trial in visit.workspace.trials if trial.number in visit.choices.picked]
    scored = [trial for trial in _listed(visit) if trial.unbiased and trial.rank < 2]
    return [trial for trial in scored if trial.data_id == scored[-1].data_id][-2:]


def _trial(visit: Visit, number: str) -> Trial:
    if trial := visit.workspace.trial(int(number)):
        return trial
    raise PromptlabError(Message("That trial is no longer in the list.", code="trial-gone"))


def _pick(visit: Visit, number: str) -> Workspace:
    """Select or deselect a trial for comparison. At most two stay selected."""
    ticked, clicked = visit.choices.picked or [trial.number for trial in _picked(visit)], int(number)
    others = [one for one in ticked if one != clicked]
    return visit.workspace.choose(picked=tuple(others) if clicked in ticked else (*others[-1:], clicked))


def _sort(visit: Visit, column: str) -> Workspace:
    choices = visit.choices
    return visit.workspace.choose(sort_by=column, descending=(choices.sort_by, choices.descending) != (column, True))


def _use(visit: Visit, number: str) -> Workspace:
    """Load a trial's prompt into the editor."""
    trial = _trial(visit, number)
    if visit.choices.tab == "compare":
        visit.outbox.message = note(
            Message("{trial} is in the editor. Undo brings your prompt back.", code="trial-in-editor", trial=trial.name)
        )
    return put(visit, draft_of(trial.prompt, trial.task or OWN_DATA))


def _keep(visit: Visit, number: str) -> Workspace:
    """Mark a trial as kept, so that it stays until the visitor deletes it."""
    trial = _trial(visit, number)
    if trial.prompt.head and not trial.prompt.fitted_head:  # only a kept trial stores a head's weights
        in_editor = visit.activity.board.current
        if not (in_editor and visit.prompt and _is_same_result(in_editor, trial)):
            message = Message(
                "Only the editor's head can be kept. Press Use, and keep the result that then appears.",
                code="use-head-before-keeping",
            )
            raise PromptlabError(message)
        trial = replace(trial, prompt=visit.prompt)
    return visit.workspace.with_trial(replace(trial, kept=True))[0]


def _is_same_result(first: Trial, second: Trial) -> bool:
    return first.data_id == second.data_id and first.prompt.same_as(second.prompt)


def _delete(visit: Visit, number: str) -> Workspace:
    trial = visit.workspace.trial(int(number))
    if trial is None or not trial.kept:  # the second click of a double click
        return visit.workspace
    return replace(visit.workspace.without_trial(trial.number), deleted=trial.document)


def _deleted(workspace: Workspace) -> Trial | None:
    """Return the trial that was deleted last, or None."""
    return read_trials(workspace.deleted)[0] if workspace.deleted else None


def _bring_back(visit: Visit, _value: str) -> Workspace:
    """Keep the last deleted trial again, under its old number if no other trial has taken that."""
    trial = _deleted(visit.workspace)
    if trial is None:
        return visit.workspace
    workspace, listed = replace(visit.workspace, deleted="").with_trial(trial)
    if workspace.trial(trial.number):
        return workspace
    trials = (*workspace.without_trial(listed.number).trials, trial)
    return replace(workspace, trials=tuple(sorted(trials, key=lambda one: one.number)))


def _open_text(visit: Visit, row: str) -> Workspace:
    data = next((data_of(visit, trial) for trial in _picked(visit)), None)
    return open_row(visit, data, int(row)) if data else visit.workspace


def _draw(visit: Visit, drawing: Drawing) -> None:
    here, ticked = _listed(visit), _picked(visit)
    parts = [_best(visit, here), _table(visit, here, ticked), caption(_advice(here))]
    if elsewhere := [trial for trial in visit.workspace.kept_trials if trial not in here]:
        title = Plural("{n:,} kept trial on other data", "{n:,} kept trials on other data", len(elsewhere))
        parts.append(details(title, _table(visit, elsewhere, ticked)))
    if deleted := _deleted(visit.workspace):
        message = Message("{trial} was deleted.", code="trial-deleted", trial=deleted.name)
        parts.append(note(message, "info", button(Message("Bring it back"), "bring-back")))
    drawing["trials"] = join(parts)
    drawing["pair"] = side_by_side(visit, *ticked) if len(ticked) == 2 else ""


def _advice(trials: list[Trial]) -> Message:
    """Return the hint on how to use the list of trials."""
    if len(trials) < 2:
        return Message("Each prompt that you try is listed here as a trial.")
    advice = Plural(
        "Tick any two of {n} trial to compare them.", "Tick any two of these {n} trials to compare them.", len(trials)
    )
    return joined([advice, _TEST_ONCE]) if sum(not trial.tuning for trial in trials) > 2 else advice


def _best(visit: Visit, trials: list[Trial]) -> Markup:
    """Name the most accurate trial on the tuning set in view."""
    try:
        on_data = data_id(visit.tuning_rows())
    except PromptlabError:  # the Scoreboard shows the reason
        return Markup()
    comparable = [trial for trial in trials if trial.tuning and trial.unbiased and trial.data_id == on_data]
    if len(comparable) < 2:
        return Markup()
    if not (exact := ranked(comparable)):
        return note(
            Message("These accuracies are estimates. Measure a trial exactly to rank it.", code="no-exact-trial")
        )
    leader, lead = exact[0], Message("No other prompt has an exact result.")
    second = next((trial for trial in exact if not trial.prompt.same_as(leader.prompt)), None)
    if second and second.tally and leader.tally:
        if Comparison.of(second.tally, leader.tally).is_noise:
            lead = Message("Its lead over {other} is not significant.", other=second.name)
        else:
            lead = Message("Its lead over {other} is significant.", other=second.name)
    is_behind = visit.prompt is None or any(visit.prompt.same_as(one.prompt) for one in comparable if one is not leader)
    use = button(Message("Use {trial}", trial=leader.name), "use-trial", leader.number, kind="main")
    best = Message("Best on the tuning set: {trial}.", trial=leader.name)
    return note(html("<b>{}</b> {}", best, lead), "best", *([use] if is_behind else []))


def _table(visit: Visit, trials: list[Trial], ticked: list[Trial]) -> Markup:
    column, descending = visit.choices.sort_by, visit.choices.descending
    arrow = " ↓" if descending else " ↑"
    head = [
        button(join([title, when(name == column, arrow)]), "sort", name, kind="bare", hint=Message("Sort"))
        for name, (title, _) in _ORDERS.items()
    ]
    edits = [trial for trial in trials if trial.origin == "edit" and trial.tuning]
    before = {trial.number: earlier for earlier, trial in pairwise(edits) if earlier.data_id == trial.data_id}
    in_order = sorted(trials, key=_ORDERS.get(column, _ORDERS["number"])[1], reverse=descending)
    rows = [_row(trial, before.get(trial.number), is_ticked=trial in ticked) for trial in in_order]
    return table([head[0], Message("Prompt"), *head[1:], ""], rows, "cards") if rows else Markup()


def _row(trial: Trial, before: Trial | None, *, is_ticked: bool) -> list[object]:
    """Return a trial's table cells, with what changed since the trial `before`."""
    template = html("<code>{}</code>", shortened(str(trial.prompt.template), 80))
    keep = button(Message("Keep"), "keep-trial", trial.number, hint=Message("A kept trial stays until you delete it"))
    delete = button(Message("Delete"), "delete-trial", trial.number)
    return [
        toggle(trial.name, "pick", trial.number, pressed=is_ticked, hint=Message("Compare this trial")),
        two_lines(template, (before and what_changed(before.prompt, trial.prompt)) or _prompt_summary(trial)),
        accuracy_cell(trial, change(before, trial) if before else ""),
        two_lines(_row_count(trial), trial.data_title),
        row(button(Message("Use"), "use-trial", trial.number), delete if trial.kept else keep),
    ]


def _row_count(trial: Trial) -> str:
    if trial.tally is None:
        return ""
    if trial.tuning:
        return Plural("{n:,} row", "{n:,} rows", trial.tally.n)
    return Plural("{n:,} test row", "{n:,} test rows", trial.tally.n)


def _prompt_summary(trial: Trial) -> str:
    prompt = trial.prompt
    words = shortened(", ".join(word for word, _ in prompt.words.pairs), 60)
    scoring = (
        setting_line(SETTINGS[name].title, SETTINGS[name].titles[getattr(prompt, name)])
        for name in ("rule", "calibration")
    )
    head = SETTINGS["head"].title if prompt.head else ""
    parts = [_ORIGINS.get(trial.origin), title_of(prompt.model), head, words, *scoring]
    return joined(filter(None, parts), " · ")


LISTING = Part(
    "What was tried",
    lambda: panel("trials", "pair"),
    _draw,
    {
        "compare-line": {
            **choosing("flips"),
            "sort": _sort,
            "pick": _pick,
            "use-trial": _use,
            "keep-trial": _keep,
            "delete-trial": _delete,
            "bring-back": _bring_back,
            "open-flipped": _open_text,
        }
    },
)
