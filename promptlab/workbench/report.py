"""The report: one HTML file with a result, its most confident errors, its settings and a command to repeat it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from promptlab.engine import warnings
from promptlab.engine.demonstrations import private_texts
from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.host.version import __version__
from promptlab.host.writing import replacing
from promptlab.messages import TRANSLATIONS, Message, Plural, joined
from promptlab.metrics import MIN_ROWS_TO_TELL, Metrics, wilson
from promptlab.model.checkpoint import LISTED
from promptlab.prompt import describe, to_document
from promptlab.prompt.settings import SETTINGS
from promptlab.reporting import drawings
from promptlab.reporting.formatting import excerpt, interval, percent, share_of, shortened
from promptlab.reporting.snippets import REPORT_PROMPT, evaluation_command
from promptlab.reporting.tables import TextTable
from promptlab.workbench.answer import Answer
from promptlab.workbench.compare import setting_line, setting_values
from promptlab.workbench.failures import cell_rows
from promptlab.workbench.trials import Tally, Trial, data_id

_ERRORS, _CONFUSIONS = 5, 8
_TEMPLATES = Environment(
    loader=PackageLoader("promptlab.workbench", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    extensions=["jinja2.ext.i18n"],
)
_TEMPLATES.policies["ext.i18n.trimmed"] = True
_TEMPLATES.globals["gettext"] = lambda text: TRANSLATIONS.get().gettext(text)
_TEMPLATES.globals["ngettext"] = lambda one, many, n: TRANSLATIONS.get().ngettext(one, many, n)
_TEMPLATES.filters["shortened"] = shortened


def report(
    measurement: Measurement,
    result: Evaluation,
    file_options: Mapping[str, object],
    trials: Sequence[Trial] = (),
    *,
    own_texts: bool = False,
    why_no_command: str = "",
) -> str:
    """Return the report as HTML. It quotes a user's texts only with `own_texts`.

    `file_options` are the command-line options that read the user's file.
    """
    result.check_exact()
    data, metrics, prompt = result.data, result.metrics, result.prompt
    quotes_rows = own_texts or data.task.is_shipped
    quotes_prompt = own_texts or not private_texts(prompt.demonstrations, data.task)
    if not quotes_prompt:
        why_no_command = Message(
            "The prompt's demonstrations are your own texts, and this report does not include them.",
            code="report-hides-demonstrations",
        )
    matrix, confusions = _confusions(metrics, result.labels) if metrics else (None, None)
    mistakes, errors = _errors(result, quotes=quotes_rows)
    title = Message("Predictions for {data}", data=data.name)
    if metrics and metrics.n >= MIN_ROWS_TO_TELL:
        title = Message("{accuracy} accuracy on {data}", accuracy=percent(metrics.accuracy), data=data.name)
    return _page(
        title,
        trials,
        result=result,
        words=describe(prompt)["words"],
        rule=SETTINGS["rule"].titles[prompt.rule],
        calibration=SETTINGS["calibration"].titles[prompt.calibration],
        answer=None if data.task.is_public and metrics else Answer.of(result),
        overall=_overall(result, metrics) if metrics else None,
        matrix=matrix,
        confusions=confusions,
        mistakes=mistakes,
        errors=errors,
        quotes_rows=quotes_rows,
        notes=[*warnings.about_measurement(measurement), *warnings.about_result(result)],
        by_label=_by_label(metrics, result.labels) if metrics else None,
        settings=TextTable(
            [Message("Setting"), Message("Value")],
            [*_settings(measurement, result, quotes_prompt), *_about_data(result)],
        ),
        why_no_command=why_no_command,
        prompt_file=REPORT_PROMPT,
        prompt_json=json.dumps(to_document(prompt), ensure_ascii=False),
        data_file=file_options.get("data"),
        command=evaluation_command({"data": data.task.id, **file_options, "split": data.split, "limit": result.rows}),
    )


def trials_report(trials: Sequence[Trial]) -> str:
    return _page(Plural("{n:,} trial", "{n:,} trials", len(trials)), trials)


def write_report(content: str, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_text(content, encoding="utf-8")


def _page(title: str, trials: Sequence[Trial], **parts: object) -> str:
    page = _TEMPLATES.get_template("report.html")
    return page.render(title=title, trials=_trials(trials), version=__version__, today=date.today(), **parts)


def _overall(result: Evaluation, metrics: Metrics) -> TextTable:
    """Return a table of the overall metrics, or only a count if there are too few rows for them."""
    labels = result.labels
    if metrics.n < MIN_ROWS_TO_TELL:
        count = [Message("Correct"), share_of(int(result.right.sum()), metrics.n)]
        return TextTable([Message("Accuracy"), Message("Too few to tell", code="too-few-to-tell")], [count])
    if len(labels) == 2:
        label = labels[result.positive]
        titles = [
            Message("Precision of {label}", label=label),
            Message("Recall of {label}", label=label),
            Message("F1 of {label}", label=label),
        ]
    else:
        titles = [Message("Precision (mean)"), Message("Recall (mean)"), Message("F1 (mean)")]
    values = metrics.precision, metrics.recall, metrics.f1
    overall: list[Sequence[str]] = [
        [Message("Accuracy"), percent(metrics.accuracy)],
        [Message("95% interval"), interval(metrics.interval)],
        [Message("Baseline: most common label"), percent(metrics.majority)],
        *([title, percent(value)] for title, value in zip(titles, values, strict=True)),
    ]
    return TextTable([Message("Rows"), f"{metrics.n:,}"], overall)


def _errors(result: Evaluation, *, quotes: bool) -> tuple[int, TextTable]:
    """Return the number of errors, and a table of the most confident ones."""
    data, (rows, confidence) = result.data, cell_rows(result, wrong=True)
    texts, lines = data.texts if quotes else None, []
    for row, probability in zip(rows[:_ERRORS].tolist(), confidence.tolist(), strict=False):
        text = excerpt(texts[row], length=130) if texts else Message("Row {row:,} of the data", row=data.rows[row] + 1)
        true, predicted = result.labels[result.y_true[row]], result.labels[result.held_out.predicted[row]]
        lines.append([text, true, f"{predicted}, {percent(probability)}"])
    return len(rows), TextTable([Message("Text"), Message("True label"), Message("Predicted")], lines)


def _by_label(metrics: Metrics, labels: Sequence[str]) -> TextTable:
    rows = []
    for place, label in enumerate(labels):
        right, predicted, true = (int(n) for n in (metrics.confusion[place, place], *_totals(metrics, place)))
        f1 = percent(metrics.per_label[place, 2])
        rows.append([label, _proportion(right, predicted), _proportion(right, true), f1, f"{true:,}"])
    return TextTable([Message("Label"), Message("Precision"), Message("Recall"), Message("F1"), Message("Rows")], rows)


def _totals(metrics: Metrics, place: int) -> tuple[int, int]:
    """Return how many rows were predicted as a label, and how many truly have it."""
    return metrics.confusion[:, place].sum(), metrics.confusion[place].sum()


def _proportion(part: int, whole: int) -> str:
    return _with_interval(part / whole, wilson(part / whole, whole)) if whole else "–"


def _with_interval(value: float, ends: tuple[float, float]) -> Message:
    return Message("{value} ({interval})", value=percent(value), interval=interval(ends))


def _confusions(metrics: Metrics, labels: Sequence[str]) -> tuple[Markup | None, TextTable]:
    """Return the confusion matrix as a chart and a table. For many labels, return only the commonest confusions."""
    if len(labels) > drawings.MAX_IN_MATRIX:
        commonest = [[labels[true], labels[guess], f"{n:,}"] for true, guess, n in metrics.confusions()[:_CONFUSIONS]]
        return None, TextTable([Message("True label"), Message("Most often predicted as"), Message("Rows")], commonest)
    rows = [[label, *(f"{n:,}" for n in own)] for label, own in zip(labels, metrics.confusion.tolist(), strict=True)]
    return drawings.matrix(metrics.confusion, labels), TextTable([Message("True label"), *labels], rows)


def _settings(measurement: Measurement, result: Evaluation, quotes: bool) -> Iterator[list[str]]:
    yield from ([title, value] for title, value in setting_values(result.prompt, with_texts=quotes).items() if value)
    if priors := result.prompt.priors:
        yield [
            Message("Priors"),
            ", ".join(f"{word}: {prior:.4f}" for word, (_, prior) in zip(result.words, priors, strict=True)),
        ]
    if head := result.head:
        answer = Plural(
            "gives the answers; it learned from {n:,} labelled row, which counts through cross-validation",
            "gives the answers; it learned from {n:,} labelled rows, which count through cross-validation",
            head.row_count,
        )
        yield [SETTINGS["head"].title, answer if head.row_count else Message("gives the answers")]
    if listed := LISTED.get(measurement.model.name):
        yield [Message("Model revision"), Message("{repo} at {revision}", repo=listed.repo, revision=listed.revision)]
    yield [Message("SHA-256 of the model's files"), measurement.model.fingerprint]


def _about_data(result: Evaluation) -> Iterator[list[str]]:
    """Yield the report's table rows that identify the data set and its source."""
    data = result.data
    yield [Message("Data"), data.name]
    yield [
        Message("Rows"),
        Message("the first {count:,} of {total:,}, in a fixed shuffled order", count=result.rows, total=len(data)),
    ]
    if (source := data.task.source) and source.repo:
        yield [Message("Source"), Message("{repo} at {revision}", repo=source.repo, revision=source.revision)]
    yield [Message("Hash of texts and labels"), data_id(data)]
    yield [Message("Hidden states"), result.source]
    if data.task.credit:
        yield [Message("Credit"), data.task.credit]


def _trials(trials: Sequence[Trial]) -> list[tuple[str, Markup, TextTable]]:
    """Return a name, a chart and a table for each data set, since results on different rows do not compare."""
    by_data: dict[tuple[str, str], list[tuple[Trial, Tally]]] = {}
    for trial in trials:
        if trial.unbiased and not trial.estimated:
            by_data.setdefault((trial.data_title, trial.data_id), []).append((trial, trial.unbiased))
    return [(name, *_on_one_data(own)) for (name, _), own in by_data.items()]


def _on_one_data(results: Sequence[tuple[Trial, Tally]]) -> tuple[Markup, TextTable]:
    """Return a chart and a table of the accuracies of trials that share a data set."""
    rows = []
    for trial, tally in results:
        values = setting_values(trial.prompt, with_texts=False)
        template, *settings = (setting_line(title, value) for title, value in values.items() if value)
        prompt = joined([template, joined(settings, "; ")], "\n")
        rows.append([str(trial.number), prompt, _with_interval(tally.accuracy, tally.interval), f"{tally.n:,}"])
    chart = drawings.intervals([(trial.name, tally.accuracy, tally.interval) for trial, tally in results])
    return chart, TextTable([Message("Trial"), Message("Prompt"), Message("Accuracy"), Message("Rows")], rows)
