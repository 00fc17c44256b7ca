"""Lesson 6: a written prompt beside three ways to learn from labels."""

from statistics import mean

from markupsafe import Markup

from promptlab.errors import quoted
from promptlab.lessons.shipped import shipped
from promptlab.messages import Message
from promptlab.reporting import charts
from promptlab.reporting.formatting import percent
from promptlab.ui.app.part import Part, choosing
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.components import panel, plot
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import caption, row, table, toggle
from promptlab.ui.learn.lesson import bold, drawn_in, prose

_WRITTEN = Message("Written prompt")
_METHODS = {"head": Message("Learned head"), "soft": Message("Soft prompt"), "fine-tuning": Message("Fine-tuning")}


def _layout() -> None:
    prose("few-labels")
    plot("few-labels")
    panel("few-labels-figures")


def _result(visit: Visit, drawing: Drawing) -> Markup:
    """Draw each method's precomputed learning curve, and its cost at the chosen number of labels."""
    results = shipped("few-labels")
    sizes, methods = results["shots"], {_METHODS[name]: method for name, method in results["methods"].items()}
    curves: dict[str, list[list[float]]] = {title: method["accuracies"] for title, method in methods.items()}
    axis = Message("Training rows per label")
    drawing.plots["few-labels"] = charts.learning_curves(sizes, curves, (_WRITTEN, results["written"]), axis)

    shots = min(sizes, key=lambda shots: abs(shots - visit.choices.few_shots))
    choice = row(Message("Training rows per label:"), *(toggle(n, "few_shots", n, pressed=n == shots) for n in sizes))
    rows = [[_WRITTEN, bold(percent(results["written"])), "0", "–"]]
    for title, method in methods.items():
        accuracies, seconds = (method[name][sizes.index(shots)] for name in ("accuracies", "seconds"))
        time = Message("{seconds} s", seconds=seconds)
        rows.append([title, bold(percent(mean(accuracies))), f"{method['numbers']:,}", time])
    head = [Message("Method"), Message("Accuracy"), Message("Numbers trained"), Message("Time on one core")]
    scope = Message(
        "All four start from the template {template} and {model}, and are tested on {rows:,} sentences of SST-2. "
        "Each accuracy is the mean of {runs} runs with different training rows, and a bar in the chart spans those "
        "runs. The head also reads sentence embeddings, which come from a second, small model.",
        template=quoted(results["template"]),
        model=results["model"],
        rows=results["test_rows"],
        runs=len(accuracies),
    )
    return choice + table(head, rows) + caption(scope)


FEW_LABELS = Part(
    Message("6 Learning from labels"),
    _layout,
    drawn_in("few-labels-figures", _result),
    {"page-line": choosing("few_shots")},
)
