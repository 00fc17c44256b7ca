"""A few labels: what they add to the prompt. A lesson shows the same curve."""

from markupsafe import Markup

from promptlab.errors import PromptlabError
from promptlab.reporting import charts
from promptlab.reporting.formatting import counted, duration, plus_minus
from promptlab.ui.app.remarks import NO_PROMPT, earlier_prompt, obstacle
from promptlab.ui.app.visit import Visit, stopping
from promptlab.ui.framework.components import panel, plot
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, details, note, progress_bar, radios, row, table
from promptlab.ui.framework.part import Part, choosing
from promptlab.workbench.curve import DRAWS, METHODS, Curve, Points, labels_behind
from promptlab.workbench.trials import data_id

_FEWEST_TEST_ROWS = 1_000  # it scores more if they have states already


def layout(name: str) -> None:
    panel(f"{name}-status")
    plot(name)
    panel(f"{name}-figures")


def _asked(visit: Visit) -> Curve:
    prompt = visit.read_prompt()
    tuning = visit.measure(prompt, "tuning")
    if visit.choices.curve_split == "tuning":
        return Curve(tuning)
    test = visit.measure(prompt, "test")
    return Curve(tuning, test, limit=max(test.done, _FEWEST_TEST_ROWS))


def _started(visit: Visit) -> Points | None:
    job = visit.job("curve")
    return job.outcome if job else None


def draw(visit: Visit, drawing: Drawing, name: str) -> None:
    started = _started(visit)
    drawing[f"{name}-status"] = _status(visit, drawing)
    drawing.plots[name], drawing[f"{name}-figures"] = None, ""
    if started and (points := list(started.found)):
        curves = {title: [point.accuracy.get(method) for point in points] for method, title in METHODS.items()}
        drawing.plots[name] = charts.few_label_curves([point.shots for point in points], curves)
        rows = [
            [point.shots, *(plus_minus(*point.accuracy[one]) if one in point.accuracy else "–" for one in METHODS)]
            for point in points
        ]
        scope = (
            f"On {counted(points[0].n, 'row')} of {started.data.name}, none of them drawn: mean ± SD of {DRAWS} draws."
        )
        figures = details("The figures", table(["Labels a class", *METHODS.values()], rows))
        drawing[f"{name}-figures"] = note(scope) + note(labels_behind(started.prompt)) + figures


def _status(visit: Visit, drawing: Drawing) -> Markup:
    if job := visit.running("curve"):
        drawing.waiting, (done, total) = True, job.progress
        return note("Drawing the curve.", "busy", button("Stop", "stop-curve")) + progress_bar(done, total, "")
    if visit.prompt is None:
        return NO_PROMPT
    splits = row(
        radios(
            "Score it on", "curve_split", [("Tuning rows", "tuning"), ("Test rows", "test")], visit.choices.curve_split
        )
    )
    try:
        curve = _asked(visit)
    except PromptlabError as error:
        return splits + obstacle(error)
    started, asked = _started(visit), (visit.prompt, data_id(curve.outcome.data))
    is_other = started and (started.prompt, data_id(started.data)) != asked
    if started and not is_other and len(started.found) == len(curve.shots):
        return splits
    seconds = sum(measurement.seconds_left() for measurement in curve.measurements)
    cost = visit.failure("curve") or f"This takes {duration(seconds)} on this machine."
    lines = splits + note(cost, "info", button("Draw the curve", "start-curve", kind="main"))
    if started and started.found and is_other:
        whose = f"{earlier_prompt(started.prompt, visit.prompt)}, on {started.data.name}"
        lines += note(f"The curve below belongs to {whose}.", "caution stale")
    return lines


CURVE = Part(
    "A few labels",
    lambda: layout("curve"),
    lambda visit, drawing: draw(visit, drawing, "curve"),
    {
        "page-line": {
            **choosing("curve_split"),
            "start-curve": lambda visit, _: visit.start("curve", _asked(visit)),
            "stop-curve": stopping("curve"),
        }
    },
)
