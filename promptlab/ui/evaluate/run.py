"""Choosing the rows, starting and stopping a run, and saving or downloading its result."""

from collections.abc import Iterator
from dataclasses import replace

import gradio as gr
from markupsafe import Markup

from promptlab.datasets import public
from promptlab.datasets.published import published_result
from promptlab.engine import warnings
from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.messages import Message, Plural
from promptlab.prompt.labels import list_labels
from promptlab.reporting.formatting import percent
from promptlab.serving.jobs import Job
from promptlab.ui.app.part import PAGE_LINE, Part, choosing, stopping
from promptlab.ui.app.remarks import earlier_prompt, progress
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.compare.saving import report_offers
from promptlab.ui.evaluate.results import draw_results
from promptlab.ui.evaluate.sample import offer
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, details, join, menu, note, notes, progress_bar, radios, row, when
from promptlab.ui.improve import baselines


def _layout() -> None:
    panel("data-row", "saved", "evaluate-line", "run-status")
    with gr.Row(elem_id="results", equal_height=False):
        panel("shares", "tiles", "matrix")
    panel("by-label", "baselines")


def _start(visit: Visit, rows: str) -> Workspace:
    """Start evaluating the editor's prompt on the first `rows` rows, or on all. Predicted rows are kept."""
    measurement = visit.chosen_measurement(visit.read_prompt())
    return visit.start("evaluate", replace(measurement, rows=min(measurement.rows, int(rows or measurement.rows))))


def _save_trial(visit: Visit, _value: str) -> Workspace:
    result = visit.chosen_measurement(visit.read_prompt()).result()
    if result is None or result.metrics is None:
        raise PromptlabError(
            Message(
                "A trial needs predictions for labelled rows that the prompt was not tuned on.",
                code="trial-needs-accuracy",
            )
        )
    workspace, trial = visit.workspace.with_trial(visit.trial_of(result, kept=True))
    accuracy = percent(result.metrics.accuracy)
    visit.outbox.message = note(
        Message(
            "Saved in Compare as {trial} ({accuracy} accuracy).",
            code="trial-saved",
            trial=trial.name,
            accuracy=accuracy,
        )
    )
    return workspace.choose(picked=None)


def _open_bias_lesson(visit: Visit, _value: str) -> Workspace:
    visit.outbox.focus = "tab-learn-tab"
    return visit.workspace.choose(tab="learn", lesson="bias")


def _draw(visit: Visit, drawing: Drawing) -> None:
    job, result, data, start = visit.running("evaluate"), visit.evaluation, None, Markup()
    running = job.work if job and isinstance(job.work, Measurement) else None
    lines = [_progress(visit, drawing, job, running)] if job and running else []
    notices: list[str] = []
    if visit.activity.awaited_download:
        notices.append(Message("The download starts when every row is predicted.", code="download-waits"))
    try:
        data = visit.data(visit.choices.split)
        if visit.prompt:
            measurement = visit.chosen_measurement(visit.prompt)
            if not measurement.is_complete and not (job and _is_for(job, measurement)):
                start, cost = offer(visit, measurement)
                lines.append(cost)
            lines += _problems(visit, measurement)
            notices += _notices(visit, measurement)
    except PromptlabError as error:
        lines.append(note(error, "caution") if visit.task.is_public or visit.upload else Markup())
    lines = [*(note(problem, "caution") for problem in visit.engine.problems), *lines]
    if stale := draw_results(visit, drawing, data, running):
        notices.insert(0, stale)
    lines.append(notes(notices, "caption stale" if stale else "caption"))
    run = row(start, when(job, button(Message("Stop"), "stop")))
    offers = _result_buttons(visit, result, is_next=visit.task.is_public and not job) if result else ""
    has_data = visit.task.is_public or visit.own_data
    test_set = Message("Test set") if visit.task.is_public else Message("Whole file")
    splits = radios(
        Message("Rows"), "split", [(test_set, "test"), (Message("Tuning set"), "tuning")], visit.choices.split
    )
    drawing["data-row"] = when(has_data or job, row(splits, run, offers))
    drawing["run-status"] = join(lines)
    drawing["baselines"] = baselines.table_for(visit, drawing)
    drawing["source"] = _source(visit, result)


def _is_for(job: Job, measurement: Measurement) -> bool:
    """Return whether the job predicts this measurement's rows, or a sample of them."""
    return [run for run, _ in job.key] == [run for run, _ in measurement.key]  # type: ignore[attr-defined]


def _problems(visit: Visit, measurement: Measurement) -> Iterator[Markup]:
    """Draw what the visitor has to act on: a failed run, a faulty template, a wrong language or a long wait."""
    if (job := visit.job("evaluate")) and job.error and _is_for(job, measurement):
        yield note(job.error, "error")
    shown_elsewhere = {*warnings.about_words(measurement.prompt), *warnings.about_data(measurement.data)}
    yield from (note(one, "caution") for one in warnings.about_measurement(measurement) if one not in shown_elsewhere)
    if visit.evaluation:
        yield from (note(one, "caution") for one in warnings.about_minus_one(visit.evaluation))
    if not measurement.is_complete and (words := measurement.pending_words):
        reason = Message(
            "The results wait for {words}, because a label word of several tokens needs an extra run of the model.",
            code="results-wait-for-words",
            words=list_labels(words, 3),
        )
        yield note(reason)


def _notices(visit: Visit, measurement: Measurement) -> Iterator[str]:
    """Yield the facts about the data and the result, such as which rows the metrics exclude."""
    yield from warnings.about_data(measurement.data)
    if visit.evaluation:
        problems = set(warnings.about_minus_one(visit.evaluation))
        yield from (one for one in warnings.about_result(visit.evaluation) if one not in problems)


def _progress(visit: Visit, drawing: Drawing, job: Job, running: Measurement) -> Markup:
    data, bar = running.data, progress(visit, drawing, job)
    if data.texts is None and not public.on_disk(data.task, data.split):
        return note(
            Message("Downloading {task} from the Hugging Face Hub.", code="run-downloads-data", task=data.task.name),
            "busy",
        )
    if not running.calibration.ready:
        done, size = running.calibration.progress
        bar = progress_bar(
            done,
            size,
            Plural("Calibrating first: {done} of {n} text", "Calibrating first: {done} of {n} texts", size, done=done),
        )
    prompt = earlier_prompt(running.prompt, visit.prompt)
    doing = Message("Predicting {data} with {prompt}.", code="predicting", data=data.name, prompt=prompt)
    return note(doing, "caption") + bar


def _result_buttons(visit: Visit, result: Evaluation, *, is_next: bool) -> Markup:
    kinds = [
        button(Message("Predictions as {format}", format=kind.upper()), "download-predictions", kind)
        for kind in ("csv", "xlsx")
    ]
    kinds.append(button(Message("CSV with every label's probability"), "download-predictions", "probabilities"))
    downloads = menu(Message("Download"), "downloads", *kinds, report_offers(visit))
    hint = Message("Keep this prompt with its result, to set it beside others in Compare")
    save = button(Message("Save as a trial"), "save-trial", kind="main" if is_next else "quiet", hint=hint)
    return row(downloads, when(result.metrics, save))


def _source(visit: Visit, result: Evaluation | None) -> Markup:
    """Say where the results and the data come from, and offer to recompute precomputed results."""
    if visit.choices.recompute:
        back = button(Message("Use precomputed results"), "recompute", "false")
        return note(Message("This machine computes every result afresh.", code="recomputing"), "info", back)
    if result is None:
        return Markup()
    again = [button(Message("Recompute on this machine"), "recompute", "true")] if result.from_pack else []
    lines = [note(result.source, "info", *again)]
    if result.data.task.credit:
        lines.append(note(result.data.task.credit))
    if published := published_result(result.prompt, result.data):
        lines.append(
            note(
                Message(
                    "The published results are from {source}, on {rows:,} rows.",
                    source=published.source,
                    rows=published.n,
                )
            )
        )
    return details(Message("Where these results come from"), join(lines))


RUN = Part(
    "Run",
    _layout,
    _draw,
    {
        "evaluate-line": {
            **choosing("split", "recompute"),
            "start": _start,
            "stop": stopping("evaluate"),
        },
        PAGE_LINE: {"bias-lesson": _open_bias_lesson},
        "saved": {"save-trial": _save_trial},
    },
    [lambda visit: visit.workspace.on_source(visit.source)],
)
