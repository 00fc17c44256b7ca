"""The report: one HTML file with a result, all that decides it, and the command that gives it again."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from string import Template
from urllib.parse import quote

from markupsafe import Markup, escape

from promptlab.engine import warnings
from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.host.version import __version__
from promptlab.host.writing import replacing
from promptlab.metrics import Metrics, wilson
from promptlab.model.checkpoint import LISTED
from promptlab.prompt import describe
from promptlab.reporting import drawings
from promptlab.reporting.formatting import interval, percent
from promptlab.reporting.snippets import evaluation_command
from promptlab.reporting.tables import Table
from promptlab.workbench.trials import Trial, data_id


def report(
    measurement: Measurement, result: Evaluation, file_options: Mapping[str, object], trials: Sequence[Trial] = ()
) -> str:
    """`file_options` are the command line's for a user's file, and empty for a public task."""
    result.check_exact()
    data = result.data
    options = {"data": data.task.id, **file_options, "split": data.split, "limit": result.rows}
    remarks = [*warnings.about_measurement(measurement), *warnings.about_result(result)]
    sections = {
        "Figures": _figures(result) + Markup().join(map(_paragraph, remarks)),
        "Confusion matrix": _matrix(result.metrics, result.labels) if result.metrics else Markup(),
        "Prompt": _table(Table(["Setting", "Value"], list(_settings(measurement, result)))),
        "Data": _table(Table(["About", "Value"], list(_about_data(result)))),
        "To reproduce it": Markup('<pre id="command">{}</pre>').format(evaluation_command(result.prompt, options)),
        "Trials": _trials(trials) if trials else Markup(),
    }
    body = Markup("\n").join(Markup("<h2>{}</h2>{}").format(*section) for section in sections.items() if section[1])
    title = f"{percent(result.metrics.accuracy)} on {data.name}" if result.metrics else f"Predictions for {data.name}"
    footer = f"Made by promptlab {__version__} on {date.today().isoformat()}."
    page = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    return page.substitute(title=escape(title), body=body, footer=footer)


def write_report(content: str, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_text(content, encoding="utf-8")


def _figures(result: Evaluation) -> Markup:
    metrics = result.metrics
    if metrics is None:
        shares = [[label, f"{count:,}", percent(count / result.rows)] for label, count in result.distribution.items()]
        return _table(Table(["Predicted", "Texts", "Share"], shares))
    scope = f"of {result.labels[1]}" if len(result.labels) == 2 else "(mean over the labels)"
    overall = [
        ["Accuracy", f"{percent(metrics.accuracy)} ({interval(metrics.interval)})"],
        *([f"{name} {scope}", percent(getattr(metrics, name.lower()))] for name in ("Precision", "Recall", "F1")),
        ["Accuracy of the commonest label alone", percent(metrics.majority)],
    ]
    by_label = []
    for place, label in enumerate(result.labels):
        right, predicted, true = (int(n) for n in (metrics.confusion[place, place], *_totals(metrics, place)))
        f1 = percent(metrics.per_label[place, 2])
        by_label.append([label, _share(right, predicted), _share(right, true), f1, f"{true:,}"])
    return (
        _paragraph(f"On {metrics.n:,} rows. In brackets are 95% intervals, by Wilson's method.")
        + _table(Table(["Figure", "Value"], overall))
        + _table(Table(["Label", "Precision", "Recall", "F1", "Rows"], by_label))
    )


def _totals(metrics: Metrics, place: int) -> tuple[int, int]:
    """How often a label was predicted, and how often it is true."""
    return metrics.confusion[:, place].sum(), metrics.confusion[place].sum()


def _share(part: int, whole: int) -> str:
    return f"{percent(part / whole)} ({interval(wilson(part / whole, whole))})" if whole else "–"


def _matrix(metrics: Metrics, labels: Sequence[str]) -> Markup:
    rows = [[label, *(f"{n:,}" for n in own)] for label, own in zip(labels, metrics.confusion.tolist(), strict=True)]
    return _chart(drawings.matrix(metrics.confusion, labels), "matrix", _sources(Table(["True", *labels], rows)))


def _settings(measurement: Measurement, result: Evaluation) -> Iterator[list[str]]:
    for name, value in describe(result.prompt).items():
        yield [name.replace("_", " ").capitalize(), str(value)]
    if priors := result.prompt.priors:
        yield [
            "Priors",
            ", ".join(f"{word}: {prior:.4f}" for word, (_, prior) in zip(result.words, priors, strict=True)),
        ]
    if listed := LISTED.get(measurement.model.name):
        yield ["Model revision", f"{listed.repo} at {listed.revision}"]
    yield ["SHA-256 of the model's files", measurement.model.fingerprint]


def _about_data(result: Evaluation) -> Iterator[list[str]]:
    data = result.data
    yield ["Data", data.name]
    yield ["Rows", f"the first {result.rows:,} of {len(data):,}, in the fixed order"]
    if (source := data.task.source) and source.repo:
        yield ["Source", f"{source.repo} at {source.revision}"]
    yield ["Hash of texts and labels", data_id(data)]
    yield ["Mask states", result.source]
    if data.task.credit:
        yield ["Credit", data.task.credit]


def _trials(trials: Sequence[Trial]) -> Markup:
    rows = []
    for trial in trials:
        prompt = "\n".join(f"{name.replace('_', ' ')}: {value}" for name, value in describe(trial.prompt).items())
        accuracy = f"{percent(trial.accuracy)} ({interval(trial.interval)})"
        rows.append([str(trial.number), prompt, f"{trial.data}, n = {trial.n:,}", accuracy])
    chart = drawings.intervals([(f"Trial {trial.number}", trial.accuracy, trial.interval) for trial in trials])
    return _chart(chart, "trials") + _table(Table(["Trial", "Prompt", "Data", "Accuracy"], rows))


def _paragraph(text: str) -> Markup:
    return Markup("<p>{}</p>").format(text)


def _table(table: Table) -> Markup:
    def line(cells: Sequence[str], tag: str) -> Markup:
        return Markup("<tr>{}</tr>").format(
            Markup().join(Markup(f"<{tag}>{{}}</{tag}>").format(cell) for cell in cells)
        )

    body = Markup().join(line(cells, "td") for cells in table.rows)
    whole = Markup('<table><thead>{}</thead><tbody>{}</tbody></table><div class="tools">{}</div>')
    return whole.format(line(table.head, "th"), body, _sources(table))


def _sources(table: Table) -> Markup:
    source = Markup("<details><summary>Copy as {}</summary><pre>{}</pre></details>")
    return source.format("Markdown", table.markdown()) + source.format("LaTeX", table.latex())


def _chart(svg: Markup, name: str, more_tools: str = "") -> Markup:
    tools = Markup('<div class="tools"><a download="{}.svg" href="data:image/svg+xml,{}">Save as SVG</a>{}</div>')
    return svg + tools.format(name, quote(str(svg)), more_tools)
