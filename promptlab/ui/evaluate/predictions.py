"""Predicting every row of a visitor's file, and downloading predictions once they are all there."""

from dataclasses import replace

from promptlab.engine.measurement import Measurement
from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.prompt import spelled_as
from promptlab.reporting.export import write_table
from promptlab.ui.app.part import Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.markup import note


def _measurement(visit: Visit) -> Measurement:
    """Return the measurement of a visitor's whole file, or of those rows of a task that are predicted."""
    if not visit.task.is_public:
        return visit.measure(visit.read_prompt(), "test")
    measurement = visit.chosen_measurement(visit.read_prompt())
    return replace(measurement, rows=measurement.done or measurement.rows)


def _predict_missing_rows(visit: Visit) -> Workspace:
    measurement = _measurement(visit)
    if not (measurement.is_complete or visit.running("evaluate", measurement)):
        visit.start("evaluate", measurement)
    return visit.workspace if visit.task.is_public else visit.workspace.choose(split="test")


def _ask_for_download(visit: Visit, kind: str) -> Workspace:
    workspace = _predict_missing_rows(visit).choose(tab="evaluate")
    visit.activity.awaited_download = kind or "csv"
    return workspace


def _download_when_ready(visit: Visit) -> Workspace:
    """Send the awaited file once every row is predicted. If the run is stopped or the prompt changes, give up."""
    kind, visit.activity.awaited_download = visit.activity.awaited_download, ""
    if not kind:
        return visit.workspace
    measurement = _measurement(visit)
    is_running = visit.running("evaluate", measurement)  # first, because the run may end at any moment
    if measurement.is_complete and (result := measurement.result()):
        if visit.typed_names:
            result = replace(result, prompt=spelled_as(result.prompt, visit.typed_names))
        frame = result.to_frame(probabilities=kind == "probabilities")
        name = "predictions.xlsx" if kind == "xlsx" else "predictions.csv"
        visit.outbox.download = name, lambda path: write_table(frame, path)
        return visit.workspace.with_labels_downloaded(visit.source)
    if is_running:
        visit.activity.awaited_download = kind
    else:
        message = Message(
            "Nothing was downloaded, because some rows are not predicted yet. Predict them in Evaluate.",
            code="download-cancelled",
        )
        visit.outbox.message = note(message, "caution")
    return visit.workspace


def _predict_after_run(visit: Visit) -> Workspace:
    """Predict the whole file with a prompt that a search or a training has just made, once its model is loaded."""
    if not visit.activity.predicts_next or visit.checked.loading:
        return visit.workspace
    visit.activity.predicts_next = False
    try:
        if visit.prompt and visit.own_data:
            return _predict_missing_rows(visit).choose(cell=None, page=0)
    except PromptlabError as error:
        visit.outbox.message = note(error, "caution")
    return visit.workspace


PREDICTIONS = Part(
    "Predictions",
    actions={"evaluate-line": {"download-predictions": _ask_for_download}},
    settle=[_predict_after_run, _download_when_ready],
)
