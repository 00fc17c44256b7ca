"""A few labels: what they add to the prompt."""

from markupsafe import Markup

from promptlab.errors import PromptlabError
from promptlab.reporting import charts
from promptlab.reporting.formatting import counted, duration, plus_minus
from promptlab.ui.app.remarks import NO_PROMPT, earlier_prompt, obstacle
from promptlab.ui.app.visit import Visit, stopping
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import fixed, panel, plot
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, details, note, progress_bar, radios, row, table, when
from promptlab.ui.framework.part import Part, choosing
from promptlab.ui.improve import keeping
from promptlab.workbench.curve import DRAWS, METHODS, Curve, labels_behind
from promptlab.workbench.findings import Finding

_FEWEST_TEST_ROWS = 1_000  # it scores more if they have states already


def _layout() -> None:
    fixed("<h2>How much would a few labelled rows add to this prompt?</h2>")
    panel("curve-status")
    plot("curve")
    panel("curve-figures")


def _asked(visit: Visit) -> Curve:
    prompt = visit.read_prompt()
    tuning = visit.measure(prompt, "tuning")
    if visit.choices.curve_split == "tuning":
        return Curve(tuning)
    test = visit.measure(prompt, "test")
    return Curve(tuning, test, limit=max(test.done, _FEWEST_TEST_ROWS))


def _start(visit: Visit, _value: str) -> Workspace:
    curve = _asked(visit)
    return keeping.start(visit, "curve", curve, curve.outcome.data.name)


def _draw(visit: Visit, drawing: Drawing) -> None:
    finding = keeping.in_view(visit, "curve")
    drawing["curve-status"] = _status(visit, drawing, finding)
    drawing.plots["curve"], drawing["curve-figures"] = None, ""
    if finding and (points := finding.points):
        curves = {title: [point.accuracy.get(method) for point in points] for method, title in METHODS.items()}
        drawing.plots["curve"] = charts.few_label_curves([point.shots for point in points], curves)
        rows = [
            [point.shots, *(plus_minus(*point.accuracy[one]) if one in point.accuracy else "–" for one in METHODS)]
            for point in points
        ]
        scope = f"On {counted(points[0].n, 'row')} of {finding.data_name}, none of them drawn"
        figures = table(["Labels a class", *METHODS.values()], rows) + note(labels_behind(finding.prompt))
        drawing["curve-figures"] = caption(f"{scope}: mean ± SD of {DRAWS} draws.") + details("The figures", figures)


def _status(visit: Visit, drawing: Drawing, finding: Finding | None) -> Markup:
    if finding and finding.state == "running" and (job := visit.job("curve")):
        drawing.waiting, (done, total) = True, job.progress
        return note("Drawing the curve.", "busy", button("Stop", "stop-curve")) + progress_bar(done, total, "")
    if visit.prompt is None:
        return NO_PROMPT
    splits = [("Rows used for choosing", "tuning"), ("Test rows", "test")]
    lines = row(radios("Score it on", "curve_split", splits, visit.choices.curve_split))
    try:
        curve = _asked(visit)
    except PromptlabError as error:
        return lines + obstacle(error)
    is_same = finding and finding.prompt.same_as(visit.prompt) and finding.data_name == curve.outcome.data.name
    if finding and is_same and finding.state == "finished":
        return lines
    cost = f"This takes {duration(sum(one.seconds_left() for one in curve.measurements))} on this machine."
    lines += note(cost, "offer", button("Draw the curve", "start-curve", kind="main"))
    if finding and finding.points and not is_same:
        whose = f"{earlier_prompt(finding.prompt, visit.prompt)}, on {finding.data_name}"
        lines += note(f"The curve below belongs to {whose}.", "caution stale")
    return lines + when(finding and finding.state == "unfinished", note(finding and finding.remark, "caution"))


_ACTIONS = {**choosing("curve_split"), "start-curve": _start, "stop-curve": stopping("curve")}
CURVE = Part("A few labels", _layout, _draw, {"page-line": _ACTIONS})
