"""Lesson 3: the visitor's prompt beside three classifiers that need labels."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor

import gradio as gr
from markupsafe import Markup

from promptlab.datasets.task import default_task
from promptlab.engine.plan import Plan
from promptlab.errors import PromptlabError
from promptlab.lessons.paradigms import ROWS, SIZES, Curve, fit_curves
from promptlab.prompt import Prompt
from promptlab.reporting import charts
from promptlab.reporting.formatting import duration, percent
from promptlab.ui.context import Context, Visit
from promptlab.ui.editor import Editor
from promptlab.ui.learn.lesson import Lesson, prose
from promptlab.ui.markup import button, html, join, note, panel, table


class Paradigms(Lesson):
    def __init__(self, context: Context, editor: Editor) -> None:
        self._engine, self._jobs, self._editor = context.engine, context.jobs, editor
        self._fitting: Future[tuple[list[Curve], str | None]] | None = None  # the same for every visitor
        self._lock = threading.Lock()
        prose("paradigms")
        self.chart = gr.Plot(show_label=False, container=False, visible=False, elem_id="curves")
        self.view, line = panel("paradigms"), panel("paradigms-line")
        prose("learned-prompts")
        context.register(drawn=[self.chart])
        actions = {
            "read": lambda visit, _: self._jobs.start(
                visit.subscriber("evaluate"), self._plan(editor.read(visit)), ROWS
            ),
            "stop": lambda visit, _: self._jobs.stop(visit.subscriber("evaluate")),
            "retry": self._retry,
        }
        context.on_action([self.view], actions, line)

    def _plan(self, prompt: Prompt) -> Plan:
        return self._engine.plan(prompt, self._engine.dataset(default_task(), "test"))

    def _retry(self, _visit: Visit, _value: str) -> None:
        with self._lock:
            if self._fitting and self._fitting.done() and self._fitting.result()[1]:
                self._fitting = None

    def result(self, visit: Visit, prompt: Prompt) -> Markup:
        with self._lock:
            fitting = self._fitting = self._fitting or ThreadPoolExecutor(1).submit(fit_curves, self._engine)
        if not fitting.done():
            visit.waiting = True
            return note("Fitting the three classifiers on the training reviews.", "busy")
        curves, lack = fitting.result()
        accuracy, remark = self._own_accuracy(visit, prompt, curves)
        lines = {curve.paradigm: curve.accuracy for curve in curves}
        visit.plot(self.chart, charts.learning_curves(SIZES, lines, accuracy))
        rows = [
            [
                one.paradigm,
                one.method,
                f"{one.parameters:,}",
                *(percent(one.accuracy[SIZES.index(n)]) for n in (100, ROWS)),
            ]
            for one in curves
        ]
        own = "–" if accuracy is None else percent(accuracy)
        rows.append(["Prompt", f"yours, on {prompt.model}", "0", own, own])
        missing = [note(f"Two curves need IMDB's texts. {lack}", "caution", button("Try again", "retry"))] * bool(lack)
        head = ["Paradigm", "Here", "Parameters trained", "100 labels", f"{ROWS:,} labels"]
        return join([remark, *missing, table(head, rows)])

    def _own_accuracy(self, visit: Visit, prompt: Prompt, curves: list[Curve]) -> tuple[float | None, Markup]:
        try:
            plan = self._plan(prompt)
        except PromptlabError as error:
            return None, note(error, "caution")
        if plan.done >= ROWS and (result := plan.evaluate(ROWS)) and result.accuracy is not None:
            return result.accuracy, _worth(result.accuracy, curves)
        subscriber = visit.subscriber("evaluate")
        if (status := self._jobs.status(subscriber)) and status.work.name == plan.name:
            return None, visit.progress(status, "review") + button("Stop", "stop")
        cost = f"Your prompt joins the chart once it has read these reviews: {duration(plan.seconds_for(ROWS))}."
        return None, note(self._jobs.failure(subscriber) or cost, "cost", button("Read them", "read", kind="main"))


def _worth(accuracy: float, curves: list[Curve]) -> Markup:
    passed = [size for place, size in enumerate(SIZES) if any(one.accuracy[place] > accuracy for one in curves)]
    rival = (
        f"The first classifier passes it at {passed[0]:,} labels."
        if passed
        else f"No classifier here passes it, even with {ROWS:,}."
    )
    return html('<p class="finding">With no labels, your prompt gets <b>{}</b>. {}</p>', percent(accuracy), rival)
