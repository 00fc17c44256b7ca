"""A few labels: what they add to the prompt. A lesson shows the same curve."""

from markupsafe import Markup

from promptlab.errors import PromptlabError
from promptlab.reporting import charts
from promptlab.reporting.formatting import counted, duration, plus_minus
from promptlab.ui.framework.components import panel, plot
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, details, note, progress_bar, radios, row, table, when
from promptlab.ui.framework.part import Part, choosing, stopping
from promptlab.ui.framework.remarks import NO_PROMPT, earlier_prompt, obstacle
from promptlab.ui.framework.services import StartedCurve
from promptlab.ui.framework.visit import Visit
from promptlab.ui.framework.workspace import Workspace
from promptlab.workbench.curve import DRAWS, METHODS, Curve, labels_behind
from promptlab.workbench.trials import data_id

_FEWEST_TEST_ROWS = 1_000  # it scores more if they have states already


def layout(name: str) -> None:
    panel(f"{name}-status")
    plot(name)
    panel(f"{name}-figures")


def _asked(visit: Visit) -> Curve:
    prompt = visit.read_prompt()
    tuning = visit.plan(prompt, "tuning")
    if visit.choices.curve_split == "tuning":
        return Curve(tuning)
    test = visit.plan(prompt, "test")
    return Curve(tuning, test, limit=max(test.done, _FEWEST_TEST_ROWS))


def _start(visit: Visit, _value: str) -> Workspace:
    curve = _asked(visit)
    visit.start("curve", curve, len(curve.shots))
    data = curve.scored_plan.data
    visit.runs.curve = StartedCurve(curve.scored_plan.prompt, data.name, data_id(data), curve.points)
    return visit.workspace


def draw(visit: Visit, drawing: Drawing, name: str) -> None:
    started = visit.runs.curve
    drawing[f"{name}-status"] = _status(visit, drawing)
    drawing.plots[name], drawing[f"{name}-figures"] = None, ""
    if started and (points := list(started.points)):
        curves = {title: [point.accuracy.get(method) for point in points] for method, title in METHODS.items()}
        drawing.plots[name] = charts.few_label_curves([point.shots for point in points], curves)
        rows = [
            [point.shots, *(plus_minus(*point.accuracy[one]) if one in point.accuracy else "–" for one in METHODS)]
            for point in points
        ]
        scope = (
            f"On {counted(points[0].n, 'row')} of {started.data_name}, none of them drawn: mean ± SD of {DRAWS} draws."
        )
        figures = details("The figures", table(["Labels a class", *METHODS.values()], rows))
        drawing[f"{name}-figures"] = note(scope) + note(labels_behind(started.prompt)) + figures


def _status(visit: Visit, drawing: Drawing) -> Markup:
    status, started = visit.status("curve"), visit.runs.curve
    if status and isinstance(status.work, Curve):
        drawing.waiting, reading = True, status.work.reading()
        done, total = sum(min(plan.done, rows) for plan, rows in reading), sum(rows for _, rows in reading)
        bar = when(done < total, progress_bar(done, total, f"Reading the rows: {done:,} of {total:,}"))
        return note("Drawing the curve.", "busy", button("Stop", "stop-curve")) + bar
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
    asked = visit.prompt, data_id(curve.scored_plan.data), len(curve.shots)
    if started and (started.prompt, started.data_id, len(started.points)) == asked:
        return splits
    seconds = sum(plan.seconds_for(rows) for plan, rows in curve.reading())
    cost = visit.failure("curve") or f"This takes {duration(seconds)} on this machine."
    lines = splits + note(cost, "info", button("Draw the curve", "start-curve", kind="main"))
    if started and started.points and (started.prompt, started.data_id) != asked[:2]:
        whose = f"{earlier_prompt(started.prompt, visit.prompt)}, on {started.data_name}"
        lines += note(f"The curve below belongs to {whose}.", "caution stale")
    return lines


CURVE = Part(
    "A few labels",
    lambda: layout("curve"),
    lambda visit, drawing: draw(visit, drawing, "curve"),
    {"page-line": {**choosing("curve_split"), "start-curve": _start, "stop-curve": stopping("curve")}},
)
