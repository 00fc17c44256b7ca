"""Each label word's part, and suggestions for more. Both read the tuning set."""

import gradio as gr
from markupsafe import Markup

from promptlab.engine.plan import Plan
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import counted, duration, percent
from promptlab.ui.context import Context, Visit
from promptlab.ui.editor import Editor
from promptlab.ui.evaluate import Evaluate
from promptlab.ui.markup import add_word, button, html, join, label_tag, note, panel, table
from promptlab.workbench.failures import word_reports
from promptlab.workbench.suggest import Suggester, rows_needed

_SUGGESTIONS = 12


class Words:
    def __init__(self, context: Context, editor: Editor, evaluate: Evaluate) -> None:
        self._editor, self._evaluate, self._jobs = editor, evaluate, context.jobs
        self.status, line = panel("words-status"), panel("words-line")
        with gr.Row(equal_height=False):
            with gr.Column(min_width=300):
                self.report = panel("word-report")
            with gr.Column(min_width=300):
                self.suggestions = panel("suggestions")
                self.use_labels = gr.Checkbox(value=True, label="Suggest by the tuning set's true labels")
        context.register(drawn=[self.status, self.report, self.suggestions], use_labels=self.use_labels)
        actions = {
            "read": self._read,
            "stop": lambda visit, _: self._jobs.stop(visit.subscriber("tuning")),
            "build": self._build,
        }
        context.on_action([self.status, self.suggestions], actions, line, editor.outputs)

    def _plan(self, visit: Visit) -> Plan:
        return self._evaluate.plan(visit, self._editor.read(visit), self._evaluate.choice.data(visit, "tuning"))

    def _read(self, visit: Visit, _value: str) -> None:
        plan = self._plan(visit)
        self._jobs.start(visit.subscriber("tuning"), plan, rows_needed(plan))

    def _build(self, visit: Visit, _value: str) -> None:
        self._editor.load(visit, Suggester(self._plan(visit), use_labels=visit[self.use_labels]).build())

    def draw(self, visit: Visit, _shown: Evaluation | None) -> None:
        if visit.prompt is None:
            return
        visit[self.report] = visit[self.suggestions] = ""
        try:
            plan = self._plan(visit)
            visit[self.status] = self._status(visit, plan)
            if result := plan.evaluate(rows_needed(plan)):
                visit[self.report] = _report(result)
                if result.rows == rows_needed(plan):
                    visit[self.suggestions] = _suggestions(plan, Suggester(plan, use_labels=visit[self.use_labels]))
        except PromptlabError as error:
            visit[self.status] = note(error, "caution")

    def _status(self, visit: Visit, plan: Plan) -> Markup:
        rows, subscriber = rows_needed(plan), visit.subscriber("tuning")
        what = f"{plan.data.name} ({counted(rows, plan.data.task.noun)})"
        if plan.done >= rows:
            return note(f"From {what}. No test label is read here.")
        if (status := self._jobs.status(subscriber)) and status.work.name == plan.name:
            return visit.progress(status, plan.data.task.noun) + note(
                f"Reading {what}.", "info", button("Stop", "stop")
            )
        cost = f"These tools first need to read {what} with this prompt: {duration(plan.seconds_for(rows))}."
        return note(self._jobs.failure(subscriber) or cost, "cost", button("Read the tuning set", "read", kind="main"))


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
        groups.append(html('<div class="chips choices">{}{}</div>', label_tag(label, colour), chips))
    basis = "separate the true labels best" if suggester.used_labels else "move most with the table's words"
    build = button("Build a verbalizer", "build", kind="main")
    offer = note("Ten words a label, calibrated. Undo takes it back.", "info", build)
    return html("<h2>Words that {}</h2>{}{}", basis, join(groups), offer)
