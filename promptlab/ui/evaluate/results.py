"""An evaluation's results. A task shows its metrics and its matrix, and a visitor's file shows its answer first."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.published import published_result
from promptlab.datasets.task import Published
from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.errors import quoted
from promptlab.messages import Message, Plural, joined
from promptlab.metrics import MIN_ROWS_TO_TELL, Metrics
from promptlab.prompt import Prompt
from promptlab.reporting.formatting import interval, percent
from promptlab.ui.app.remarks import accuracy_sentence, earlier_prompt
from promptlab.ui.app.visit import Visit
from promptlab.ui.evaluate.matrix import bias, mistakes, shares
from promptlab.ui.evaluate.previous import Previous, previous_result
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, details, html, join, note, notes, table, term, when
from promptlab.ui.scoreboard.history import change
from promptlab.workbench.answer import Answer
from promptlab.workbench.trials import Trial, data_id

_METRIC_TITLES = {"precision": Message("Precision"), "recall": Message("Recall"), "f1": Message("F1")}
_PANELS = ("shares", "tiles", "matrix", "by-label")


class Shown(NamedTuple):
    """The results on the page. They stay there, dimmed, until an edited prompt has results of its own."""

    prompt: Prompt
    data_id: str
    panels: dict[str, Markup]


def draw_results(visit: Visit, drawing: Drawing, data: Dataset | None, running: Measurement | None) -> str:
    """Draw the latest results on this data. If they belong to an earlier prompt, return a notice that says so."""
    if latest := visit.evaluation or (running.result() if running else None):
        drawing.kept["results"] = Shown(latest.prompt, data_id(latest.data), _panels(visit, drawing, latest))
    shown, is_earlier = drawing.kept.get("results"), visit.evaluation is None
    is_same = shown and visit.prompt and shown.prompt.same_as(visit.prompt)
    drawing.clear(*_PANELS)
    if shown is None or (is_earlier and (not data or shown.data_id != data_id(data) or is_same)):
        drawing["tiles"] = caption(Message("The results appear here during a run.")) if data else ""
        return ""
    for panel, markup in shown.panels.items():  # an inert element takes no click and no focus
        drawing[panel] = when(markup, html("<div{}>{}</div>", when(is_earlier, " inert"), markup))
    if is_earlier:
        earlier = earlier_prompt(shown.prompt, visit.prompt)
        return Message(
            "The dimmed results belong to an earlier prompt: {prompt}.", code="stale-results", prompt=earlier
        )
    return ""


def _panels(visit: Visit, drawing: Drawing, result: Evaluation) -> dict[str, Markup]:
    """Draw a result. For a visitor's file, everything but the answer is folded away."""
    metrics, labels = result.metrics, list(result.labels)
    previous = previous_result(visit, drawing, result) if metrics else None
    before = previous.metrics_beside(result) if previous else None
    overview = _heading(result) + _accuracy(result, previous, before)
    more = matrix = by_label = Markup()
    if metrics:
        before = before if before and before.n == metrics.n else None  # other rows' counts cannot stand beside these
        matrix = mistakes(metrics, labels, before) + bias(metrics, labels)
        by_label = _per_label_table(metrics, labels) if len(labels) > 2 else Markup()
        if metrics.n >= MIN_ROWS_TO_TELL:
            more = _other_metrics(result, metrics, before) + _beside_scoreboard(visit, result)
    if metrics and result.data.task.is_public:
        return {"tiles": overview + more, "matrix": matrix, "by-label": by_label}
    answer = Answer.of(result)
    folded = html('<div class="folded-results"><div>{}</div><div>{}</div></div>{}', more, matrix, by_label)
    return {
        "shares": shares(answer),
        "tiles": overview + _rows_to_check(result, answer),
        "matrix": details(Message("Confusion matrix and more metrics"), folded) if metrics else Markup(),
    }


def _heading(result: Evaluation) -> Markup:
    name = result.data.name
    if result.metrics:
        title = Plural("{data}: {n:,} row scored", "{data}: {n:,} rows scored", result.metrics.n, data=name)
    else:
        title = Plural("{data}: {n:,} row predicted", "{data}: {n:,} rows predicted", result.rows, data=name)
    return html("<h2>{}</h2>", title)


def _accuracy(result: Evaluation, previous: Previous | None, before: Metrics | None) -> Markup:
    """Draw the accuracy beside the previous prompt's, or say why there is no accuracy."""
    metrics = result.metrics
    if metrics is None:
        return note(_no_accuracy(result))
    if metrics.n < MIN_ROWS_TO_TELL:
        right = int(result.right.sum())
        so_far = Message("Correct so far: {right} of {rows}.", code="correct-so-far", right=right, rows=metrics.n)
        count = note(so_far if result.rows < len(result.data) else accuracy_sentence(right, metrics.n))
        return html('<div class="tile"><b>{}</b></div>{}', Message("Too few to tell", code="too-few-to-tell"), count)
    lines: list[str] = [html("{} {}", term(Message("95% interval"), "interval"), interval(metrics.interval))]
    if previous and before:
        name = html(
            '<span title="{}">{}</span>', earlier_prompt(previous.trial.prompt, result.prompt), percent(before.accuracy)
        )
        compared = Message(
            "Previous prompt on the same {rows:,} rows: {accuracy} ({change})",
            code="beside-previous-prompt",
            rows=before.n,
            accuracy=name,
            change=change(previous.trial, Trial.of(result)),
        )
        lines.append(html('<span class="previous" data-code="{}">{}</span>', compared.code, compared))
    lines.append(Message("Always guessing the most common label: {accuracy}", accuracy=percent(metrics.majority)))
    return _tile("accuracy", Message("accuracy"), metrics, published_result(result.prompt, result.data), lines)


def _no_accuracy(result: Evaluation) -> str:
    """Give the prompt's held-out accuracy for a result with no metrics, or say what an accuracy needs."""
    accuracy, rows = result.held_out_accuracy, result.prompt.chosen.n if result.prompt.chosen else 0
    if accuracy is None:
        return Message(
            "An accuracy needs labelled rows that the prompt was not tuned on.", code="accuracy-needs-labelled-rows"
        )
    if not rows:
        return Message(
            "{accuracy} accuracy on {held_out_rows}",
            code="held-out-accuracy-without-count",
            accuracy=percent(accuracy),
            held_out_rows=term(Message("held-out rows"), "held-out"),
        )
    return accuracy_sentence(round(accuracy * rows), rows, after_training=True)


def _rows_to_check(result: Evaluation, answer: Answer) -> Markup:
    """Draw how many rows a person should check, as a button that lists them, and the accuracy of the rest."""
    if not result.needs_review.any():
        return Markup()
    title = button(answer.to_check, "cell", json.dumps("review"), kind="bare link")
    return html('<div class="tile to-check"><b>{}</b>{}</div>', title, caption(answer.about_rest))


def _tile(name: str, title: str, metrics: Metrics, published: Published | None, lines: list[str]) -> Markup:
    if published:
        lines = [*lines, Message("published: {result}", result=percent(published.figures[name]))]
    pattern = '<div class="tile" data-metric="{}"><b>{}</b> <span>{}</span> <p>{}</p></div>'
    return html(pattern, name, percent(getattr(metrics, name)), term(title, name), join(lines, "<br>"))


def _other_metrics(result: Evaluation, metrics: Metrics, before: Metrics | None) -> Markup:
    """Draw the precision, the recall and F1, with the previous prompt's and the published ones."""
    published, tiles = published_result(result.prompt, result.data), []
    for name, title in _METRIC_TITLES.items():
        lines: list[str] = [Message("before: {result}", result=percent(getattr(before, name)))] if before else []
        tiles.append(_tile(name, title, metrics, published, lines))
    return html('<div class="tiles">{}</div>{}', join(tiles), caption(joined(_explanations(result, published))))


def _explanations(result: Evaluation, published: Published | None) -> Iterator[str]:
    """Say which label the metrics describe, and who published a result."""
    if len(result.labels) == 2:
        yield Message("Precision, recall and F1 are for {label}.", label=quoted(result.labels[result.positive]))
    else:
        yield Message("Precision, recall and F1 are means over the labels.")
    if published:
        source = published.source.partition(",")[0]  # without its address
        yield Message("“Published” is from {source}, which used its own copy of the data.", source=source)


def _beside_scoreboard(visit: Visit, result: Evaluation) -> Markup:
    """Say why the Scoreboard's accuracy differs, if it comes from other rows or from fewer."""
    trial = visit.activity.board.current
    tally = trial.unbiased if trial else None
    is_task_test_set = result.data.task.is_public and not result.data.is_tuning
    if not (trial and tally and (is_task_test_set or tally.n < result.n)):
        return Markup()
    values = {"rows": tally.n, "tuning_set": term(Message("tuning set"), "tuning-rows")}
    if is_task_test_set:
        reason = Message(
            "The Scoreboard differs because it uses other texts: {rows} rows of the {tuning_set}, which is for "
            "choosing a prompt. The {test_set} gives the result to report.",
            code="scoreboard-uses-tuning-set",
            test_set=term(Message("test set"), "test-set"),
            **values,
        )
    else:
        reason = Message(
            "The Scoreboard differs because it uses only {rows} rows of the {tuning_set}.",
            code="scoreboard-uses-fewer-rows",
            **values,
        )
    return notes(
        [reason, *([Message("The Scoreboard's number is also only an estimate.")] if trial.estimated else [])],
        "caption",
    )


def _per_label_table(metrics: Metrics, labels: list[str]) -> Markup:
    per_label = zip(labels, metrics.per_label.tolist(), metrics.confusion.sum(axis=1).tolist(), strict=True)
    hint = Message("Show this label's texts")
    rows = [
        [button(label, "cell", json.dumps([label, ""]), hint=hint), *map(percent, scores), f"{count:,}"]
        for label, scores, count in sorted(per_label, key=lambda one: one[1][2])
    ]
    head = [Message("Label"), *_METRIC_TITLES.values(), Message("Texts")]
    return details(Message("Metrics for each label, lowest F1 first"), table(head, rows))
