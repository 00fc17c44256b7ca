"""Choosing the rows, starting and stopping a run, and what can be done with its result."""

import gradio as gr
from markupsafe import Markup

from promptlab.datasets import public
from promptlab.datasets.dataset import Dataset
from promptlab.datasets.published import published_result
from promptlab.engine import cautions
from promptlab.engine.plan import Plan
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.prompt import Prompt
from promptlab.prompt.labels import list_labels
from promptlab.reporting.export import write_table
from promptlab.reporting.formatting import counted, duration
from promptlab.serving.jobs import Status
from promptlab.ui.compare.trials import save_trial
from promptlab.ui.evaluate.figures import draw_figures
from promptlab.ui.evaluate.shown import Shown, shown, shown_result
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, details, join, note, progress_bar, radios, row, when
from promptlab.ui.framework.part import Part, choosing, stopping
from promptlab.ui.framework.remarks import earlier_prompt, obstacle
from promptlab.ui.framework.visit import Visit
from promptlab.ui.framework.workspace import Workspace
from promptlab.workbench.report import report, write_report

TRY_ROWS = 100


def _layout() -> None:
    panel("data-row", "run-status")
    with gr.Row(elem_id="results", equal_height=False):
        with gr.Column(min_width=280):
            panel("tiles")
        with gr.Column(min_width=280):
            panel("matrix")
    panel("result-offers", "evaluate-line", "saved", "source")


def _start(visit: Visit, rows: str) -> Workspace:
    now = shown(visit, visit.read_prompt())
    return visit.start("evaluate", now.plan, min(now.limit, int(rows or now.limit)))


def _download(visit: Visit, kind: str) -> Workspace:
    frame = shown_result(visit).to_frame()
    name = "predictions.xlsx" if kind == "xlsx" else "predictions.csv"
    visit.outbox.download = name, lambda path: write_table(frame, path)
    return visit.workspace


def _download_report(visit: Visit, _value: str) -> Workspace:
    result, upload = shown_result(visit), visit.upload
    trials = [trial for trial in visit.workspace.trials if not trial.deleted]
    plan = visit.plan(result.prompt, visit.choices.split)
    content = report(plan, result, upload.file_options if upload else {}, trials)
    visit.outbox.download = "report.html", lambda path: write_report(content, path)
    return visit.workspace


def _draw(visit: Visit, drawing: Drawing) -> None:
    status, data, now = visit.status("evaluate"), None, None
    lines = [_progress(drawing, status, visit.prompt)] if status else []
    try:
        data = visit.data(visit.choices.split)
        now = shown(visit, visit.prompt) if visit.prompt else None
    except PromptlabError as error:
        lines.append(note(error, "error") if data else obstacle(error))
    can_start = False
    if now:
        is_running = status is not None and (status.work.name, status.limit) == (now.plan.name, now.limit)
        if now.plan.done < now.limit and not is_running:
            refusal = visit.services.jobs.refusal(now.plan, now.limit)
            lines.append(note(refusal, "caution") if refusal else _cost(now))
            can_start = refusal is None
        if failure := visit.failure("evaluate", now.plan):
            lines.append(note(failure, "error"))
        in_editor = set(cautions.about_words(now.plan.prompt))
        lines += [note(warning, "caution") for warning in cautions.about_plan(now.plan) if warning not in in_editor]
        lines += [note(warning) for warning in (cautions.about_result(now.result) if now.result else ())]
        lines += _waiting_words(now)
        drawing.result = now.result
    lines = [*(note(problem, "caution") for problem in visit.engine.problems), *lines]
    lines.append(draw_figures(visit, drawing, data, status))
    drawing["data-row"] = _controls(visit, data, can_start=can_start, can_stop=status is not None)
    drawing["run-status"] = join(lines)
    drawing["result-offers"] = _offers(drawing.result) if drawing.result else ""
    drawing["source"] = _source(visit, drawing.result)


def _controls(visit: Visit, data: Dataset | None, *, can_start: bool, can_stop: bool) -> Markup:
    every = f"All {len(data):,}" if data else "All"
    return row(
        radios("Rows", "split", [("Test", "test"), ("Tuning", "tuning")], visit.choices.split),
        radios("How many", "size", [("100", "100"), ("1,000", "1000"), (every, "all")], visit.choices.size),
        button("Start", "start", kind="main", on=can_start),
        button("Stop", "stop", on=can_stop),
    )


def _cost(now: Shown) -> Markup:
    plan, task = now.plan, now.plan.data.task
    rows = counted(now.limit, task.noun)
    if plan.done:
        rows = f"the other {now.limit - plan.done:,} of {rows}"
    sample = when(not plan.calibration.ready, " and the calibration sample")
    download = when(plan.data.texts is None, f" It first downloads {task.name}.")
    return note(f"Start reads {rows}{sample}: {duration(plan.seconds_for(now.limit))} on this machine.{download}")


def _progress(drawing: Drawing, status: Status, current: Prompt | None) -> Markup:
    plan = status.work
    assert isinstance(plan, Plan)
    data, bar = plan.data, drawing.progress(status, plan.data.task.noun)
    if data.texts is None and not public.on_disk(data.task, data.split):
        return note(f"Downloading {data.task.name} from the Hugging Face Hub.", "busy")
    if not plan.calibration.ready:
        done, size = plan.calibration.done, plan.calibration.size
        bar = progress_bar(done, size, f"First the calibration sample: {done} of {size} texts")
    return note(f"Reading {data.name} with {earlier_prompt(plan.prompt, current)}.") + bar


def _waiting_words(now: Shown) -> list[Markup]:
    plan = now.plan
    if plan.done >= now.limit or not plan.long_words:
        return []
    rows = counted(TRY_ROWS, plan.data.task.noun)
    offer = [button(f"Try it on {rows}", "start", TRY_ROWS)] if plan.done < TRY_ROWS < now.limit else []
    names = list_labels(plan.long_words, 3)
    return [note(f"The figures wait for {names}: a word of several tokens needs a pass of its own.", "caution", *offer)]


def _offers(result: Evaluation) -> Markup:
    save = button("Save as a trial", "save-trial", kind="main") if result.metrics else ""
    whole = len(result.data) if result.data.table is None else len(result.data.table)
    rows = result.rows + len(result.data.empty_rows)
    kinds = [button(f"Predictions as {kind.upper()}", "download-predictions", kind) for kind in ("csv", "xlsx")]
    part = when(rows < whole, f"for {rows:,} of the {whole:,} rows")
    return row(
        save,
        button("Report", "download-report", hint="One HTML file"),
        details("Download", row(*kinds, part), kind="menu"),
    )


def _source(visit: Visit, result: Evaluation | None) -> Markup:
    if visit.choices.recompute:
        back = button("Use them again", "recompute", "false")
        return note("Recomputing on this machine: precomputed states are not used.", "info", back)
    if result is None:
        return Markup()
    offer = [button("Recompute on this machine", "recompute", "true")] if result.from_pack else []
    lines = [note(result.source, "info", *offer)]
    if result.data.task.credit:
        lines.append(note(result.data.task.credit))
    if published := published_result(result.prompt, result.data):
        lines.append(note(f"The published figures are from {published.source}, on {published.n:,} rows."))
    return details("Where these figures come from", join(lines))


RUN = Part(
    "Run",
    _layout,
    _draw,
    {
        "evaluate-line": {
            **choosing("split", "size", "recompute"),
            "start": _start,
            "stop": stopping("evaluate"),
            "download-predictions": _download,
        },
        "page-line": {"download-report": _download_report},
        "saved": {"save-trial": lambda visit, _: save_trial(visit, shown_result(visit))},
    },
)
