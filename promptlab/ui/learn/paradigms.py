"""Lesson 3: the visitor's prompt beside three classifiers that need labels."""

from markupsafe import Markup

from promptlab.datasets.task import default_task
from promptlab.engine.measurement import Measurement
from promptlab.errors import PromptlabError
from promptlab.lessons.paradigms import ROWS, SIZES, Curve, fit_curves
from promptlab.model.checkpoint import short_name
from promptlab.prompt import DEFAULT_MODEL, Prompt
from promptlab.reporting import charts
from promptlab.reporting.formatting import duration, percent
from promptlab.serving.jobs import SERVER
from promptlab.ui.app.remarks import progress
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel, plot
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, html, note, table
from promptlab.ui.framework.part import Part
from promptlab.ui.learn.lesson import drawn_in, prose
from promptlab.workbench.curve import labels_behind


def _layout() -> None:
    prose("paradigms")
    plot("curves")
    panel("paradigms", "paradigms-line")
    prose("learned-prompts")


def _measure(visit: Visit, prompt: Prompt) -> Measurement:
    return visit.engine.measure(prompt, visit.engine.dataset(default_task(), "test"), ROWS)


def _retry(visit: Visit, _value: str) -> Workspace:
    visit.services.jobs.forget(SERVER, "curves")
    return visit.workspace


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing.plots["curves"] = None
    drawn_in("paradigms", _result)(visit, drawing)


def _result(visit: Visit, drawing: Drawing, prompt: Prompt) -> Markup:
    fitting = visit.services.shared("curves", lambda: fit_curves(visit.engine))
    if fitting.is_running:
        drawing.waiting = True
        return note("Fitting the three classifiers on the training reviews.", "busy")
    if fitting.error:
        return note(fitting.error, "error")
    curves, lack = fitting.outcome
    accuracy, remark = _own_accuracy(visit, drawing, prompt, curves)
    drawing.plots["curves"] = charts.learning_curves(SIZES, {one.paradigm: one.accuracy for one in curves}, accuracy)
    rows = [
        [one.paradigm, one.method, f"{one.parameters:,}", *(percent(one.accuracy[SIZES.index(n)]) for n in (100, ROWS))]
        for one in curves
    ]
    own = "–" if accuracy is None else percent(accuracy)
    rows.append(["Prompt", f"yours, on {prompt.model}", "0", own, own])
    if lack:
        remark += note(f"Two curves need the reviews' texts. {lack}", "caution", button("Try again", "retry-curves"))
    return remark + table(["Paradigm", "Here", "Parameters trained", "100 labels", f"{ROWS:,} labels"], rows)


def _own_accuracy(visit: Visit, drawing: Drawing, prompt: Prompt, curves: list[Curve]) -> tuple[float | None, Markup]:
    if short_name(prompt.model) != DEFAULT_MODEL:
        unfair = f"These classifiers are built on BERT, so a prompt on {prompt.model} would not meet them fairly."
        return None, note(unfair, "caution", button("Use calibrated", "lesson-preset", "calibrated"))
    try:
        measurement = _measure(visit, prompt)
    except PromptlabError as error:
        return None, note(error, "caution")
    if measurement.is_complete and (result := measurement.result()) and result.accuracy is not None:
        return result.accuracy, _worth(result.accuracy, curves) + note(labels_behind(prompt))
    if job := visit.running("evaluate", measurement):
        return None, progress(visit, drawing, job, "review") + button("Stop", "stop")
    cost = f"Your prompt joins the chart once it has read these reviews: {duration(measurement.seconds_left())}."
    return None, note(
        visit.failure("evaluate", measurement) or cost, "info", button("Read them", "read-reviews", kind="main")
    )


def _worth(accuracy: float, curves: list[Curve]) -> Markup:
    passed = [size for place, size in enumerate(SIZES) if any(one.accuracy[place] > accuracy for one in curves)]
    rival = (
        f"The first classifier passes it at {passed[0]:,} labels."
        if passed
        else f"No classifier here passes it, even with {ROWS:,}."
    )
    return html('<p class="finding">With no training, your prompt gets <b>{}</b>. {}</p>', percent(accuracy), rival)


PARADIGMS = Part(
    "3 Paradigms",
    _layout,
    _draw,
    {
        "paradigms-line": {
            "read-reviews": lambda visit, _: visit.start("evaluate", _measure(visit, visit.read_prompt())),
            "retry-curves": _retry,
        }
    },
)
