"""Each label word's part, and suggestions for more."""

import gradio as gr
from markupsafe import Markup

from promptlab.engine.plan import Plan
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import counted, duration, percent
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import add_word, button, checkbox, html, join, label_tag, note, row, table
from promptlab.ui.framework.part import Part, choosing, stopping
from promptlab.ui.framework.remarks import NO_PROMPT, earlier_prompt, obstacle
from promptlab.ui.framework.visit import Visit
from promptlab.ui.framework.workspace import Workspace
from promptlab.workbench.failures import word_reports
from promptlab.workbench.suggest import Suggester, rows_needed

_SUGGESTIONS = 12


def _layout() -> None:
    panel("words-status", "words-line")
    with gr.Row(equal_height=False):
        with gr.Column(min_width=280):
            panel("word-report")
        with gr.Column(min_width=280):
            panel("suggestions")


def _read(visit: Visit, _value: str) -> Workspace:
    plan = visit.plan(visit.read_prompt(), "tuning")
    return visit.start("tuning", plan, rows_needed(plan))


def _build(visit: Visit, _value: str) -> Workspace:
    suggester = Suggester(visit.plan(visit.read_prompt(), "tuning"), use_labels=visit.choices.use_labels)
    check = suggester.check()
    built = suggester.build(check=check)
    if check:
        visit.outbox.message = note(check, "caution" if check.is_flattered else "info")
    chosen = None if visit.task.is_public else built.chosen  # a task's tuning rows are never among its test rows
    return visit.workspace.edit(words=built.words.pairs, rule=built.rule, calibration=built.calibration, chosen=chosen)


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing.clear("word-report", "suggestions")
    if visit.prompt is None:
        drawing["words-status"] = NO_PROMPT
        return
    try:
        plan = visit.plan(visit.prompt, "tuning")
        drawing["words-status"] = _status(visit, drawing, plan)
        if result := plan.evaluate(rows_needed(plan)):
            drawing["word-report"] = _report(result)
            if result.metrics:
                drawing.headline = f"Tuning accuracy {percent(result.metrics.accuracy)}"
            if result.rows == rows_needed(plan):
                use_labels = visit.choices.use_labels
                switch = checkbox("Suggest by the true labels", "use_labels", checked=use_labels)
                drawing["suggestions"] = _suggestions(plan, Suggester(plan, use_labels=use_labels)) + switch
    except PromptlabError as error:
        drawing["words-status"] = obstacle(error)


def _status(visit: Visit, drawing: Drawing, plan: Plan) -> Markup:
    rows, noun = rows_needed(plan), plan.data.task.noun
    what = f"{plan.data.name} ({counted(rows, noun)})"
    if plan.done >= rows:
        return note(f"From {what}. No test label is read here.")
    status, running = visit.status("tuning"), Markup()
    if status and isinstance(status.work, Plan):
        whose = f"Reading {status.work.data.name} with {earlier_prompt(status.work.prompt, plan.prompt)}."
        running = note(whose, "info", button("Stop", "stop-tuning")) + drawing.progress(status, noun)
        if status.work.name == plan.name:
            return running
    cost = f"This first needs to read {what}: {duration(plan.seconds_for(rows))}."
    return running + note(
        visit.failure("tuning", plan) or cost, "info", button("Read the tuning set", "read-tuning", kind="main")
    )


def _report(result: Evaluation) -> Markup:
    if result.metrics is None:
        return note("Figures for each word need true labels.")
    palette = colours(result.labels)
    rows = [
        [label_tag(one.word, palette[one.label])]
        + ["–" if share is None else percent(share) for share in (one.on_top, one.right_on_top, one.accuracy_without)]
        for one in word_reports(result)
    ]
    head = ["Word", "Top word in", "Right then", "Accuracy without it"]
    return html("<h2>With all words: {} on these rows</h2>{}", percent(result.metrics.accuracy), table(head, rows))


def _suggestions(plan: Plan, suggester: Suggester) -> Markup:
    taken, groups = {word.ids for word in plan.words}, []
    for label, colour in colours(plan.prompt.labels).items():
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
            "read-tuning": _read,
            "stop-tuning": stopping("tuning"),
            "build-words": _build,
        }
    },
)
