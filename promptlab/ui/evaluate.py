"""The Evaluate tab. Drawing only re-scores states that exist; Start alone runs the encoder on the data."""

from dataclasses import replace

import gradio as gr
from markupsafe import Markup

from promptlab import cautions
from promptlab.datasets import imdb
from promptlab.datasets.dataset import Dataset
from promptlab.errors import PromptlabError, quoted
from promptlab.jobs import Status
from promptlab.labels import list_labels
from promptlab.plan import Plan
from promptlab.prompt import Prompt, Verbalizer
from promptlab.results import Evaluation
from promptlab.ui import charts
from promptlab.ui.context import Context, Visit
from promptlab.ui.editor import Editor
from promptlab.ui.figures import Figures, interval
from promptlab.ui.markup import button, join, note, panel, progress_bar
from promptlab.wording import counted, duration, percent

TRIAL_ROWS = 100
_SIZES = [("100", "100"), ("1,000", "1000"), ("All 25,000", "all")]


class Evaluate:
    def __init__(self, context: Context, editor: Editor) -> None:
        self._context, self._editor, self._lab, self._jobs = context, editor, context.lab, context.jobs
        with gr.Row(elem_id="controls"):
            self.size = gr.Radio(
                _SIZES, value="all", label="Reviews, in a fixed shuffled order", scale=4, min_width=290, elem_id="size"
            )
            self.start = gr.Button("Start", variant="primary", scale=1, min_width=90)
            self.stop = gr.Button("Stop", interactive=False, scale=1, min_width=90)
        self.status = panel("run-status")
        with gr.Row(elem_id="results", equal_height=False):
            with gr.Column(min_width=300):
                self.tiles = panel("tiles")
            with gr.Column(min_width=300):
                self.matrix = gr.Plot(show_label=False, container=False, visible=False, elem_id="matrix")
        self.source = panel("source")
        self.recompute = gr.Checkbox(value=False, visible=False)
        drawn = [self.start, self.stop, self.status, self.tiles, self.matrix, self.source]
        context.register(drawn=drawn, size=self.size, recompute=self.recompute)
        context.on(self.start.click, self._start)
        context.on(self.stop.click, lambda visit: self._jobs.stop(_subscriber(visit)))
        actions = {"recompute": self._set_recompute, "try": lambda visit, _: self._start(visit, TRIAL_ROWS)}
        context.on_action([self.status, self.source], actions, [self.recompute])

    def _set_recompute(self, visit: Visit, value: str) -> None:
        visit[self.recompute] = value == "yes"

    def _plan(self, visit: Visit, prompt: Prompt, data: Dataset) -> Plan:
        return self._lab.plan(prompt, data, packs=not visit[self.recompute])

    def _limit(self, visit: Visit, data: Dataset) -> int:
        return len(data) if visit[self.size] == "all" else min(len(data), int(visit[self.size]))

    def _start(self, visit: Visit, rows: int | None = None) -> None:
        data = self._context.imdb("test")[0]
        plan = self._plan(visit, self._editor.read(visit), data)
        self._jobs.start(_subscriber(visit), plan, min(len(data), rows or self._limit(visit, data)))

    def draw(self, visit: Visit) -> None:
        status = self._jobs.status(_subscriber(visit))
        lines: list[Markup] = []
        result, can_start = None, False
        try:
            data, problem = self._context.imdb("test")
            if visit.prompt:
                plan, limit = self._plan(visit, visit.prompt, data), self._limit(visit, data)
                mine = status is not None and status.work.name == plan.name and status.limit == limit
                can_start = plan.done < limit and not mine
                lines += [_cost(plan, limit)] if can_start else []
                lines += [note(warning, "caution") for warning in cautions.about_language(plan.prompt, data)]
                result = self._result(visit, plan, limit, lines)
            lines += [note(problem, "caution")] if problem else []
        except PromptlabError as error:
            lines.append(note(error, "error"))
        if failure := self._jobs.failure(_subscriber(visit)):
            lines.append(note(failure, "error"))
        lines += [note(problem, "caution") for problem in self._lab.problems]
        lines += self._draw_figures(visit, result, status)
        visit[self.status] = join([*([_progress(visit, status)] if status else []), *lines])
        visit[self.start] = gr.update(interactive=can_start)
        visit[self.stop] = gr.update(interactive=status is not None)
        visit[self.source] = self._source(visit, result)

    def _result(self, visit: Visit, plan: Plan, limit: int, lines: list[Markup]) -> Evaluation | None:
        """The whole table's result or, while its long words lag behind, that of the other words."""
        whole = plan.evaluate(limit)
        long = [word.text for word in plan.words if len(word.ids) > 1]
        short = [(word.text, word.label) for word in plan.words if len(word.ids) == 1]
        if not long or plan.done >= limit or len({label for _, label in short}) < len(plan.prompt.labels):
            return whole
        others = self._plan(visit, replace(plan.prompt, words=Verbalizer.parse(short)), plan.data)
        result = others.evaluate(limit)
        if result is None or result.n <= plan.done:
            return whole
        reason = "Not in the pack" if result.from_pack else "Needs its own pass"
        for word in long:
            visit.marks[word]["text"] += f" {reason}, so left out of these figures."
        names = list_labels(long, 3)
        offer = [button(f"Try it on {TRIAL_ROWS} reviews", "try")] if plan.done < min(limit, TRIAL_ROWS) else []
        lines.append(
            note(
                f"These figures leave out {names}: a word of several tokens needs a pass of its own.", "caution", *offer
            )
        )
        if whole and (without := others.evaluate(whole.n)):
            with_it, without_it = (
                f"{percent(one.metrics.accuracy)} ({interval(one.metrics)})" for one in (whole, without)
            )
            lines.append(
                note(
                    f"On the first {counted(whole.n, 'review')}, accuracy is {with_it} with {names} "
                    f"and {without_it} without."
                )
            )
        return result

    def _draw_figures(self, visit: Visit, result: Evaluation | None, status: Status | None) -> list[Markup]:
        """With no result for the editor's prompt, the earlier prompt's stays, dimmed and named."""
        running = (
            status.work.evaluate(status.limit) if not result and status and isinstance(status.work, Plan) else None
        )
        if latest := result or running:
            visit.memory["last figures"] = Figures.of(latest)
        figures: Figures | None = visit.memory.get("last figures")
        if not latest and figures and figures.prompt == visit.prompt:
            figures = None
        visit[self.tiles] = (
            figures.tiles() if figures else note("The figures and the confusion matrix appear here as a run goes.")
        )
        visit.plot(self.matrix, figures and charts.confusion_matrix(figures.metrics.confusion, figures.labels))
        if result or not figures:
            return []
        earlier = f"{quoted(figures.prompt.template)} on {figures.prompt.model}"
        return [note(f"These figures belong to the earlier prompt: {earlier}.", "caution stale")]

    def _source(self, visit: Visit, result: Evaluation | None) -> Markup:
        if visit[self.recompute]:
            return note(
                "Recomputing on this machine: precomputed states are not used.",
                "info",
                button("Use them again", "recompute", "no"),
            )
        if result is None:
            return Markup()
        return note(
            result.source,
            "info",
            *([button("Recompute on this machine", "recompute", "yes")] if result.from_pack else []),
        )


def _subscriber(visit: Visit) -> tuple[str, str]:
    return visit.visitor, "evaluate"


def _cost(plan: Plan, limit: int) -> Markup:
    reviews = (
        f"the other {limit - plan.done:,} of {counted(limit, 'review')}" if plan.done else counted(limit, "review")
    )
    sample = "" if plan.calibration.ready else " and the calibration sample"
    download = "" if plan.data.texts is not None else " IMDB (20 MB) is downloaded first."
    return note(
        f"Start reads {reviews}{sample}: {duration(plan.seconds_for(limit))} on this machine.{download}", "cost"
    )


def _progress(visit: Visit, status: Status) -> Markup:
    line, plan = visit.progress(status), status.work
    if isinstance(plan, Plan) and plan.data.texts is None and not imdb.on_disk(plan.data.pack_split):
        return note("Downloading IMDB from the Hugging Face Hub.", "busy")
    if isinstance(plan, Plan) and not plan.calibration.ready:
        done, size = plan.calibration.done, plan.calibration.size
        return progress_bar(done, size, f"First the calibration sample: {done} of {size} texts")
    return line
