"""Words: what each label word contributes, and suggestions for more label words."""

from dataclasses import replace

from markupsafe import Markup

from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.messages import Message, Plural
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import duration, percent
from promptlab.ui.app.part import Part, choosing, stopping
from promptlab.ui.app.remarks import NO_PROMPT, add_word, earlier_prompt, label_tag, progress
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import fold, panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, checkbox, details, html, join, note, row, table, when
from promptlab.workbench.failures import word_reports
from promptlab.workbench.suggest import MAX_ROWS, Suggester

_SUGGESTIONS, _FEW_SUGGESTIONS = 12, 5
_LABELS_IN_VIEW = 8


def _layout() -> None:
    panel("words-status", "words-line", "suggestions")
    with fold(Message("What each label word contributes"), "word-fold"):
        panel("word-report")


def _measurement(visit: Visit) -> Measurement:
    return visit.measure(visit.read_prompt().replace(head=None), "tuning", MAX_ROWS)


def _build(visit: Visit, _value: str) -> Workspace:
    """Choose label words on the tuning set, and put them in the editor with their rule and calibration."""
    suggester = Suggester(_measurement(visit), use_labels=visit.choices.use_labels)
    built, accuracy = suggester.build_and_test()
    visit.outbox.message = note(accuracy) if accuracy else None
    chosen = built.chosen
    if chosen and visit.task.is_public:
        chosen = replace(chosen, rows="", compared="", covers_task=True)
    labels = [label for _, label in visit.read_prompt().words.pairs]  # so that the table's rows stay in their order
    words = tuple(sorted(built.words.pairs, key=lambda pair: labels.index(pair[1])))
    return visit.workspace.edit(words=words, rule=built.rule, calibration=built.calibration, chosen=chosen)


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing.clear("word-report", "suggestions")
    if visit.prompt is None:
        drawing["words-status"] = note(NO_PROMPT)
        return
    try:
        measurement = _measurement(visit)
        drawing["words-status"] = _status(visit, drawing, measurement)
        if result := measurement.result():
            drawing["word-report"] = _report(measurement, result)
            if measurement.is_complete:
                drawing["suggestions"] = _suggestions(visit, measurement, result)
    except PromptlabError as error:
        drawing["words-status"] = note(error, "caution")


def _status(visit: Visit, drawing: Drawing, measurement: Measurement) -> Markup:
    """Draw the progress or the cost of the predictions that word suggestions need."""
    if measurement.is_complete:
        return Markup()
    job, running = visit.running("tuning"), Markup()
    if job and isinstance(work := job.work, Measurement):
        prompt = earlier_prompt(work.prompt, measurement.prompt)
        doing = Message("Predicting {data} with {prompt}.", code="predicting", data=work.data.name, prompt=prompt)
        running = note(doing, "info", button(Message("Stop"), "stop-tuning")) + progress(visit, drawing, job)
        if job.key == measurement.key:
            return running
    cost = Plural(
        "To suggest label words, the model must first predict {n:,} row of the tuning set ({time}).",
        "To suggest label words, the model must first predict {n:,} rows of the tuning set ({time}).",
        measurement.rows,
        code="suggestions-need-run",
        time=duration(measurement.seconds_left()),
    )
    start = button(Message("Suggest words"), "read-tuning", kind="main")
    return running + note(visit.failure("tuning", measurement) or cost, "offer", start)


def _report(measurement: Measurement, result: Evaluation) -> Markup:
    """Draw a table of how often each label word scores highest, and how it affects the accuracy."""
    if result.metrics is None:
        return note(
            Message("This table needs labelled rows that the prompt was not tuned on.", code="word-report-needs-labels")
        )
    palette = colours(result.labels)
    rows = [
        [label_tag(one.word, palette[one.label])]
        + ["–" if rate is None else percent(rate) for rate in (one.on_top, one.right_on_top, one.accuracy_without)]
        for one in word_reports(measurement, result)
    ]
    head = [
        Message("Word"),
        Message("Rows where it is top"),
        Message("Accuracy when top"),
        Message("Accuracy without it"),
    ]
    title = Message(
        "With all label words: {accuracy} accuracy on these rows", accuracy=percent(result.metrics.accuracy)
    )
    return html("<h2>{}</h2>{}", title, table(head, rows))


def _suggestions(visit: Visit, measurement: Measurement, result: Evaluation) -> Markup:
    """Draw suggested words for each label. With many labels, those with the lowest F1 come first."""
    suggester, groups = Suggester(measurement, use_labels=visit.choices.use_labels), []
    taken, palette = {word.ids for word in measurement.words}, colours(measurement.prompt.labels)
    labels = list(palette)
    if result.metrics and len(labels) > _LABELS_IN_VIEW:
        labels = [labels[place] for place in result.metrics.per_label[:, 2].argsort()]
    for label in labels:
        fresh = [one.word for one in suggester.ranking[label] if (one.id,) not in taken]
        words = fresh[: _SUGGESTIONS if len(labels) < 4 else _FEW_SUGGESTIONS]
        chips = row(*(add_word(word, label, palette[label], f"+ {word}") for word in words))
        groups.append(html('<div class="suggested">{}{}</div>', label_tag(label, palette[label]), chips))
    rest = when(groups[_LABELS_IN_VIEW:], details(Message("Labels with a higher F1"), join(groups[_LABELS_IN_VIEW:])))
    switch = checkbox(Message("Use the true labels"), "use_labels", checked=visit.choices.use_labels)
    if suggester.used_labels:
        title = Message("Words that separate the true labels best")
    else:
        title = Message("Words whose scores follow your label words most closely")
    heading = html('<div class="heading"><h2>{}</h2>{}</div>', title, switch)
    about = caption(
        Plural(
            "Click a word to add it. The ranking uses {n:,} row of the tuning set.",
            "Click a word to add it. The ranking uses {n:,} rows of the tuning set.",
            measurement.rows,
        )
    )
    build = button(Message("Build a verbalizer"), "build-words", kind="main")
    offer = note(
        Message("This replaces your label words with the ten best per label, and calibrates them."), "offer", build
    )
    return join([offer, heading, about, *groups[:_LABELS_IN_VIEW], rest])


WORDS = Part(
    Message("Words"),
    _layout,
    _draw,
    {
        "words-line": {
            **choosing("use_labels"),
            "read-tuning": lambda visit, _: visit.start("tuning", _measurement(visit)),
            "stop-tuning": stopping("tuning"),
            "build-words": _build,
        }
    },
)
