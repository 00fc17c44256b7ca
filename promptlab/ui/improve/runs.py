"""Starting and following a search or a training. Its results become trials, and the best prompt enters the editor."""

import time
from collections.abc import Iterator
from dataclasses import replace

from markupsafe import Markup

from promptlab.datasets.dataset import Dataset
from promptlab.engine.training import Trained
from promptlab.engine.work import Work
from promptlab.host.trained_models import StoredModel
from promptlab.messages import Message, joined
from promptlab.prompt import Prompt, with_model_name
from promptlab.serving.jobs import Job, Owner
from promptlab.ui.app.part import PAGE_LINE, Part, stopping
from promptlab.ui.app.remarks import place_in_line
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Draft, Run, Workspace
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, note, progress_bar
from promptlab.workbench.search.outcome import SearchResult
from promptlab.workbench.trials import Origin, Tally, Trial

_PURPOSE = "improve"  # one job at a time, because each ends in the editor
_TOOLS = {"search": "find", "train": "train"}
_STOPPED = {
    "search": Message("The search was stopped.", code="search-stopped"),
    "train": Message("The training was stopped.", code="training-stopped"),
}
_INTERRUPTED = {
    "search": Message("A restart of the server interrupted the search. Search again.", code="search-interrupted"),
    "train": Message("A restart of the server interrupted the training. Train again.", code="training-interrupted"),
}


def running(visit: Visit) -> Job | None:
    """Return the visitor's running search or training job, or None."""
    return visit.running(_PURPOSE)


def job_of(visit: Visit, origin: Origin) -> Job | None:
    """Return the job of the latest run, if that is of this kind and on the data in view. It may have ended."""
    run, job = visit.workspace.run, visit.job(_PURPOSE)
    return job if run and job and (run.origin, run.source, run.job) == (origin, visit.source, job.due) else None


def latest_trials(visit: Visit, origin: Origin) -> list[Trial]:
    """Return the trials of the latest search or training on the current data, best first."""
    made = [trial for trial in visit.trials if trial.origin == origin]
    latest = max((trial.run for trial in made), default=0)
    return sorted((trial for trial in made if trial.run == latest), key=lambda trial: trial.rank)


def start(visit: Visit, origin: Origin, work: Work, untrained: Prompt | None = None) -> Workspace:
    """Open the pane of a search or a training, and start its job unless one is running already."""
    workspace = visit.workspace.choose(tab="improve", tool=_TOOLS[origin], data_open=False)
    if running(visit):
        return workspace
    visit.stop("evaluate")
    job = visit.services.start_run(Owner(visit.visitor, _PURPOSE), work)
    start = Draft.of(untrained, visit.draft.task) if untrained else None
    return replace(workspace, run=Run(origin, visit.source, time.time(), job.due, visit.draft.for_comparing(), start))


def show(visit: Visit, _value: str) -> Workspace:
    """Open the pane of the latest search or training."""
    run = visit.workspace.run
    return visit.workspace.choose(tab="improve", tool=_TOOLS[run.origin] if run else visit.choices.tool)


def status(visit: Visit, drawing: Drawing, origin: Origin, doing: str = "", left: str = "") -> Markup:
    """Draw the progress of the running job, or say why the latest one ended early."""
    run, job, stop = visit.workspace.run, running(visit), button(Message("Stop"), "stop-improving")
    if job:
        drawing.waiting = True
        if job is not job_of(visit, origin):
            return note(
                Message("Wait for your other search or training to end, or stop it.", code="other-run-first"),
                "busy",
                stop,
            )
        remaining = joined(filter(None, [left, place_in_line(visit, job)]), " · ")
        return note(Message("{activity}…", activity=doing), "busy", stop) + progress_bar(*job.progress, remaining)
    if run is None or (run.origin, run.source) != (origin, visit.source) or run.state == "finished":
        return Markup()
    ended = job_of(visit, origin)
    if ended and ended.error:
        return note(ended.error, "error")
    return note(_STOPPED[origin]) if run.state == "stopped" else note(_INTERRUPTED[origin], "caution")


def follow(visit: Visit) -> Workspace:
    """Copy the job's results into the trials. At the end, put its best prompt into an unedited editor."""
    workspace, run, job = visit.workspace, visit.workspace.run, visit.job(_PURPOSE)
    if run is None or run.state != "running":
        return workspace
    if job is None or job.due != run.job:
        return replace(workspace, run=replace(run, state="interrupted"))
    is_running, outcome = job.is_running, job.outcome  # in this order, so that an ended job's outcome is its last
    trials = list(_trials_of(outcome, run)) if outcome else []
    numbers = set()
    for trial in trials:
        workspace, listed = workspace.with_trial(trial)
        numbers.add(listed.number)
    current = (one for one in workspace.trials if one.kept or one.run != run.started or one.number in numbers)
    workspace = replace(workspace, trials=tuple(current))  # a candidate's words change as the search goes on
    if is_running:
        return workspace
    is_complete = isinstance(outcome, Trained) or (outcome and outcome.is_final)
    workspace = replace(workspace, run=replace(run, state="finished" if is_complete else "stopped"))
    if not trials or run.source != visit.source or run.editor.differences(visit.draft):
        return workspace
    visit.activity.predicts_next = True
    return workspace.take(workspace.step_to(Draft.of(trials[0].prompt, visit.draft.task)))


def _trials_of(outcome: SearchResult | Trained, run: Run) -> Iterator[Trial]:
    def trial(data: Dataset, prompt: Prompt, tally: Tally | None, **more: object) -> Trial:
        source = "" if data.task.is_public else run.source
        return Trial.on(data, prompt, tally, origin=run.origin, source=source, run=run.started, **more)

    if isinstance(outcome, Trained):
        prompt = outcome.prompt
        if outcome.folder:
            prompt = with_model_name(prompt, StoredModel(outcome.folder).name)  # a name hides the server's paths
        tally = Tally.of(outcome.data, outcome.data.places_of(outcome.test), outcome.correct)
        yield trial(outcome.data, prompt, tally, start=run.untrained and run.untrained.prompt())
    elif outcome.prompt and (data := outcome.tuning):
        yield trial(data, outcome.prompt, Tally.of(data, data.places_of(outcome.scored), outcome.correct))
        for rank, other in enumerate(outcome.candidates[1:], start=1):
            tally = Tally.of(data, data.places_of(outcome.shared), other.correct)
            yield trial(data, other.prompt, tally, estimated=other.estimated, rank=rank)


RUNS = Part(
    "Runs",
    actions={PAGE_LINE: {"stop-improving": stopping(_PURPOSE), "show-run": show}},
    settle=[follow],
)
