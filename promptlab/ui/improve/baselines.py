"""Baselines: classifiers with no prompt, shown beside a prompt's accuracy on a visitor's file."""

import numpy as np
from markupsafe import Markup

from promptlab.datasets.dataset import Mask
from promptlab.errors import PromptlabError
from promptlab.messages import Message, Plural, joined
from promptlab.prompt.head import LearnedHead
from promptlab.reporting.formatting import share_of
from promptlab.ui.app.part import PAGE_LINE, Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, join, note, table, term, when
from promptlab.ui.improve import runs
from promptlab.workbench.baselines import TITLES, BaselineResults, Baselines
from promptlab.workbench.suggest import FOLDS
from promptlab.workbench.trials import Trial

_MAX_ROWS = 1_000
_SUBJECTS = {"find": Message("The chosen candidate"), "train": Message("The trained model")}  # by pane


def _origin_trial(visit: Visit) -> Trial | None:
    """Return the trial of the search or the training that made the editor's prompt."""
    made = (trial for trial in reversed(visit.trials) if trial.origin != "edit")
    return next((trial for trial in made if visit.prompt and trial.prompt.same_as(visit.prompt)), None)


def _trial_in_view(visit: Visit) -> Trial | None:
    """Return the trial that the open tab shows for the visitor's file, or None."""
    tab, tool = visit.choices.tab, visit.choices.tool
    if visit.own_data is None or runs.running(visit):
        return None
    if tab == "improve" and tool in ("find", "train"):
        return next(iter(runs.latest_trials(visit, "search" if tool == "find" else "train")), None)
    if tab != "evaluate" or visit.choices.split == "tuning" or visit.running("evaluate"):
        return None
    return Trial.of(visit.evaluation) if visit.evaluation and visit.evaluation.metrics else _origin_trial(visit)


def _comparison(visit: Visit) -> tuple[Baselines, Mask] | None:
    """Return baselines with the prompt's labels and its test rows, and which of those rows the prompt got right."""
    trial = _trial_in_view(visit)
    if trial is None or trial.tally is None:
        return None
    try:
        data = visit.data("tuning" if trial.tuning else "test")
        if (rows := trial.rows_in(data)) is None:
            return None
        scored, correct, chosen = data.take(rows[:_MAX_ROWS]), trial.tally.right[:_MAX_ROWS], trial.prompt.chosen
        learned = chosen.among(data.hashes, or_compared=True) if chosen else np.zeros(len(data), bool)
        taught_head = (trial.prompt.head or LearnedHead()).cross_validated(data.hashes)[0]
        if trial.origin == "search" or np.isin(rows, taught_head).any():
            return Baselines(trial.prompt, scored), correct
        learned[taught_head] = True
        return Baselines(trial.prompt, data.take(np.flatnonzero(learned)) if learned.any() else None, scored), correct
    except PromptlabError:  # such as a single labelled row
        return None


def _pane(visit: Visit) -> str:
    return visit.choices.tool if visit.choices.tab == "improve" else "evaluate"


def _purpose(visit: Visit) -> str:
    """Name a job for each pane, so that a change of tab does not drop a result."""
    return f"baselines in {_pane(visit)}"


def _start(visit: Visit, _value: str = "") -> Workspace:
    """Start the job that runs the baselines, unless it has already been started for this comparison."""
    comparison, job = _comparison(visit), visit.job(_purpose(visit))
    is_due = comparison and (job is None or job.key != comparison[0].key)
    return visit.start(_purpose(visit), comparison[0]) if comparison and is_due else visit.workspace


def _start_after_run(visit: Visit) -> Workspace:
    """Run the baselines without being asked for a prompt that a search or a training made."""
    return _start(visit) if visit.choices.tab == "improve" or _origin_trial(visit) else visit.workspace


def table_for(visit: Visit, drawing: Drawing) -> Markup:
    """Draw the baselines beside the result in view, or the button that runs them."""
    comparison, job = _comparison(visit), visit.job(_purpose(visit))
    if comparison is None:
        return Markup()
    if job is None or job.key != comparison[0].key:
        hint = Message("Try the most common label, TF-IDF and sentence embeddings (a download of 90 MB)")
        return button(Message("Compare with baselines that use no prompt"), "baselines", kind="quiet", hint=hint)
    if job.is_running:
        drawing.waiting = True
        return note(Message("Running the baselines on the same rows.", code="baselines-running"), "busy")
    if job.error:
        return note(job.error, "error")
    return _table(job.outcome, comparison[1], _SUBJECTS.get(_pane(visit), Message("This prompt")))


def _table(results: BaselineResults, own: Mask, subject: Message) -> Markup:
    """Draw the accuracies of the prompt and the baselines. `own` marks the rows that the prompt got right."""
    correct = {subject: own} | {TITLES[name]: one for name, one in results.correct.items()}
    rows = [[title, share_of(int(one.sum()), len(one))] for title, one in correct.items()]
    head = [Message("Classifier"), Message("Accuracy")]
    about = caption(joined([_training_data(results), _scoring_method(results)]))
    problem = when(results.problem, note(results.problem))
    return join([table(head, rows, "baselines"), note(results.verdict(own)), about, problem])


def _training_data(results: BaselineResults) -> Message:
    """Say how many labelled rows the baselines learned from."""
    baselines = term(Message("baselines"), "baseline")
    if not results.labelled:
        return Message("The {baselines} were given only the labels' names.", baselines=baselines)
    return Plural(
        "The {baselines} learned from {n:,} labelled row.",
        "The {baselines} learned from {n:,} labelled rows.",
        results.labelled,
        baselines=baselines,
    )


def _scoring_method(results: BaselineResults) -> Message:
    if results.cross_validated:
        method = term(Message("cross-validation"), "cross-validation")
        return Message(
            "Their accuracy comes from {folds}-fold {cross_validation}.", folds=FOLDS, cross_validation=method
        )
    return Plural(
        "They were scored on the same {n:,} row as the prompt.",
        "They were scored on the same {n:,} rows as the prompt.",
        results.n,
    )


BASELINES = Part("Baselines", actions={PAGE_LINE: {"baselines": _start}}, settle=[_start_after_run])
