"""Each label word's part, and suggestions for more."""

import gradio as gr
from markupsafe import Markup

from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import counted, duration, percent
from promptlab.ui.app.remarks import NO_PROMPT, add_word, earlier_prompt, label_tag, obstacle, progress
from promptlab.ui.app.visit import Visit, stopping
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, checkbox, html, join, note, row, table
from promptlab.ui.framework.part import Part, choosing
from promptlab.workbench.failures import word_reports
from promptlab.workbench.suggest import MOST_ROWS, Suggester

_SUGGESTIONS = 12


def _layout() -> None:
    panel("words-status", "words-line")
    with gr.Row(equal_height=False):
        with gr.Column(min_width=280):
            panel("word-report")
        with gr.Column(min_width=280):
            panel("suggestions")


def _measurement(visit: Visit) -> Measurement:
    return visit.measure(visit.read_prompt(), "tuning", MOST_ROWS)


def _build(visit: Visit, _value: str) -> Workspace:
    suggester = Suggester(_measurement(visit), use_labels=visit.choices.use_labels)
    check = suggester.check()
    built = suggester.build(check=check)
    if check:
        visit.outbox.message = note(check, "caution" if check.is_overfitted else "info")
    chosen = None if visit.task.is_public else built.chosen  # a task's tuning rows are never among its test rows
    return visit.workspace.edit(words=built.words.pairs, rule=built.rule, calibration=built.calibration, chosen=chosen)


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing.clear("word-report", "suggestions")
    if visit.prompt is None:
        drawing["words-status"] = NO_PROMPT
        return
    try:
        measurement = _measurement(visit)
        drawing["words-status"] = _status(visit, drawing, measurement)
        if result := measurement.result():
            drawing["word-report"] = _report(measurement, result)
            if result.metrics:
                drawing.headline = f"Tuning accuracy {percent(result.metrics.accuracy)}"
            if measurement.is_complete:
                use_labels = visit.choices.use_labels
                switch = checkbox("Suggest by the true labels", "use_labels", checked=use_labels)
                drawing["suggestions"] = (
                    _suggestions(measurement, Suggester(measurement, use_labels=use_labels)) + switch
                )
    except PromptlabError as error:
        drawing["words-status"] = obstacle(error)


def _status(visit: Visit, drawing: Drawing, measurement: Measurement) -> Markup:
    noun, job, running = measurement.data.task.noun, visit.running("tuning"), Markup()
    what = f"{measurement.data.name} ({counted(measurement.rows, noun)})"
    if measurement.is_complete:
        return note(f"From {what}. No test label is read here.")
    if job and isinstance(work := job.work, Measurement):
        whose = f"Reading {work.data.name} with {earlier_prompt(work.prompt, measurement.prompt)}."
        running = note(whose, "info", button("Stop", "stop-tuning")) + progress(visit, drawing, job, noun)
        if job.key == measurement.key:
            return running
    cost = f"This first needs to read {what}: {duration(measurement.seconds_left())}."
    return running + note(
        visit.failure("tuning", measurement) or cost, "info", button("Read the tuning set", "read-tuning", kind="main")
    )


def _report(measurement: Measurement, result: Evaluation) -> Markup:
    if result.metrics is None:
        return note("Figures for each word need true labels.")
    palette = colours(result.labels)
    rows = [
        [label_tag(one.word, palette[one.label])]
        + ["–" if share is None else percent(share) for share in (one.on_top, one.right_on_top, one.accuracy_without)]
        for one in word_reports(measurement, result)
    ]
    head = ["Word", "Top word in", "Right then", "Accuracy without it"]
    return html("<h2>With all words: {} on these rows</h2>{}", percent(result.metrics.accuracy), table(head, rows))


def _suggestions(measurement: Measurement, suggester: Suggester) -> Markup:
    taken, groups = {word.ids for word in measurement.words}, []
    for label, colour in colours(measurement.prompt.labels).items():
        fresh = [one.word for one in suggester.ranking[label] if (one.id,) not in taken][:_SUGGESTIONS]
        chips = join(add_word(word, label, colour, f"+ {word}") for word in fresh)
        groups.append(row(label_tag(label, colour), chips))
    basis = "separate the true labels best" if suggester.used_labels else "move most with the table's words"
    build = button("Build a verbalizer", "build-words", kind="main")
    offer = note("Ten words a label, calibrated.", "info", build)
    return html("<h2>Words that {}</h2>{}{}", basis, join(groups), offer)


WORDS = Part(
    "Words",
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
