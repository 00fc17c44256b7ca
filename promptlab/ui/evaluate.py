"""The Evaluate tab. Drawing only re-scores states that exist; Start alone runs the encoder on the data."""

import gradio as gr
from markupsafe import Markup

from promptlab.datasets import public
from promptlab.datasets.dataset import Dataset
from promptlab.engine import cautions
from promptlab.engine.plan import Plan
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt import Prompt
from promptlab.prompt.labels import list_labels
from promptlab.reporting import charts
from promptlab.reporting.export import write_table
from promptlab.reporting.formatting import counted, duration
from promptlab.serving.jobs import Status
from promptlab.ui.context import Context, Visit
from promptlab.ui.data_choice import DataChoice
from promptlab.ui.downloads import Downloads
from promptlab.ui.editor import Editor
from promptlab.ui.figures import Figures, accuracy_with_interval
from promptlab.ui.markup import button, html, join, note, panel, progress_bar

TRY_ROWS = 100


class Evaluate:
    def __init__(self, context: Context, editor: Editor, downloads: Downloads) -> None:
        self._editor, self._downloads, self._engine, self._jobs = editor, downloads, context.engine, context.jobs
        self.choice = choice = DataChoice(context, editor)
        self.status = panel("run-status")
        with gr.Row(elem_id="results", equal_height=False):
            with gr.Column(min_width=300):
                self.tiles = panel("tiles")
            with gr.Column(min_width=300):
                self.matrix = gr.Plot(show_label=False, container=False, visible=False, elem_id="matrix")
        self.source, self.offers, self.line = panel("source"), panel("result-offers"), panel("evaluate-line")
        self.saved = panel("saved")
        self.recompute = gr.Checkbox(value=False, visible=False, elem_id="recompute")
        drawn = [choice.start, choice.stop, self.status, self.tiles, self.matrix, self.source, self.offers]
        context.register(drawn=drawn, recompute=self.recompute)
        context.on(choice.start.click, self._start, self.line)
        context.on(choice.stop.click, lambda visit: self._jobs.stop(visit.subscriber("evaluate")), self.line)
        actions = {"recompute": self._set_recompute, "try": lambda visit, _: self._start(visit, TRY_ROWS)}
        context.on_action([self.status, self.source], actions, self.line, [self.recompute])
        context.on_action([self.offers], {"download": self._download}, self.line, [downloads.file])

    def plan(self, visit: Visit, prompt: Prompt, data: Dataset) -> Plan:
        return self._engine.plan(prompt, data, packs=not visit[self.recompute])

    def shown(self, visit: Visit) -> Evaluation:
        """The result on the page, for a handler."""
        data = self.choice.chosen(visit)
        result = self._result(
            visit, self.plan(visit, self._editor.read(visit), data), self.choice.limit(visit, data), []
        )
        if result is None:
            raise PromptlabError("This prompt has no result yet. Press Start.")
        return result

    def _set_recompute(self, visit: Visit, value: str) -> None:
        visit[self.recompute] = value == "yes"

    def _start(self, visit: Visit, rows: int | None = None) -> None:
        data = self.choice.chosen(visit)
        plan = self.plan(visit, self._editor.read(visit), data)
        self._jobs.start(visit.subscriber("evaluate"), plan, min(len(data), rows or self.choice.limit(visit, data)))

    def _download(self, visit: Visit, kind: str) -> None:
        table = self.shown(visit).to_frame()
        name = "predictions.xlsx" if kind == "xlsx" else "predictions.csv"
        self._downloads.send(visit, name, lambda path: write_table(table, path))

    def draw(self, visit: Visit) -> Evaluation | None:
        status = self._jobs.status(visit.subscriber("evaluate"))
        lines: list[Markup] = [_progress(visit, status)] if status else []
        data, result, can_start = None, None, False
        try:
            data = self.choice.chosen(visit)
            if visit.prompt:
                plan, limit = self.plan(visit, visit.prompt, data), self.choice.limit(visit, data)
                mine = status is not None and status.work.name == plan.name and status.limit == limit
                can_start = plan.done < limit and not mine
                lines += [_cost(plan, limit)] if can_start else []
                lines += [note(warning, "caution") for warning in cautions.about_data(plan.prompt, data)]
                result = self._result(visit, plan, limit, lines)
        except PromptlabError as error:
            lines.append(note(error, "error" if data else "caution"))
        if failure := self._jobs.failure(visit.subscriber("evaluate")):
            lines.append(note(failure, "error"))
        lines += [note(problem, "caution") for problem in self._engine.problems]
        lines += self._draw_figures(visit, data, result, status)
        visit[self.status] = join(lines)
        visit[self.choice.start] = gr.update(interactive=can_start)
        visit[self.choice.stop] = gr.update(interactive=status is not None)
        visit[self.source] = self._source(visit, result)
        visit[self.offers] = _offers(result) if result else ""
        return result

    def _result(self, visit: Visit, plan: Plan, limit: int, lines: list[Markup]) -> Evaluation | None:
        """The whole table's result or, while its long words lag behind, that of the other words."""
        whole = plan.evaluate(limit)
        long = [word.text for word in plan.words if len(word.ids) > 1]
        short = [(word.text, word.label) for word in plan.words if len(word.ids) == 1]
        if not long or plan.done >= limit or len({label for _, label in short}) < len(plan.prompt.labels):
            return whole
        others = self.plan(visit, plan.prompt.replace(words=short), plan.data)
        if others.done < limit and others.done <= 2 * plan.done:  # the passes of one run drift apart a little
            return whole
        reason = "Not in the pack" if others.passes[1].packed else "Needs its own pass"
        for mark in (visit.marks[word] for word in long if word in visit.marks):
            mark["text"] += f" {reason}, so left out of these figures."
        names, noun = list_labels(long, 3), plan.data.task.noun
        offer = [button(f"Try it on {TRY_ROWS} {noun}s", "try")] if plan.done < min(limit, TRY_ROWS) else []
        message = f"These figures leave out {names}: a word of several tokens needs a pass of its own."
        lines.append(note(message, "caution", *offer))
        if whole and whole.metrics and (without := others.evaluate(whole.rows)) and without.metrics:
            lines.append(
                note(
                    f"On the first {counted(whole.rows, noun)}, accuracy is {accuracy_with_interval(whole.metrics)} "
                    f"with {names} and {accuracy_with_interval(without.metrics)} without."
                )
            )
        return others.evaluate(limit)

    def _draw_figures(
        self, visit: Visit, data: Dataset | None, result: Evaluation | None, status: Status | None
    ) -> list[Markup]:
        """With no result for the editor's prompt, an earlier prompt's on the same data stays, dimmed and named."""
        running = status.work if status and isinstance(status.work, Plan) else None
        if latest := result or (running.evaluate() if running else None):
            visit.memory["last figures"] = Figures.of(latest)
        figures: Figures | None = visit.memory.get("last figures")
        if (
            figures
            and not result
            and (not data or figures.data_identity != data.identity or figures.prompt == visit.prompt)
        ):
            figures = None
        visit[self.tiles] = (
            figures.tiles() if figures else note("The figures and the matrix appear here as a run goes.")
        )
        visit.plot(self.matrix, charts.outcome(figures.metrics, figures.distribution) if figures else None)
        if result or not figures:
            return []
        earlier = f"{quoted(figures.prompt.template)} on {figures.prompt.model}"
        return [note(f"These figures belong to the earlier prompt: {earlier}.", "caution stale")]

    def _source(self, visit: Visit, result: Evaluation | None) -> Markup:
        if visit[self.recompute] and visit[self.choice.source] == "imdb":
            back = button("Use them again", "recompute", "no")
            return note("Recomputing on this machine: precomputed states are not used.", "info", back)
        if result and result.from_pack:
            return note(result.source, "info", button("Recompute on this machine", "recompute", "yes"))
        return note(result.source) if result else Markup()


def _offers(result: Evaluation) -> Markup:
    save = button("Save as a trial", "save", hint="Keep this result in Compare") if result.metrics else ""
    downloads = [button(f"Predictions as {kind.upper()}", "download", kind) for kind in ("csv", "xlsx")]
    whole = len(result.data) if result.data.table is None else len(result.data.table)
    rows = result.rows + len(result.data.empty_rows)
    part = f"for {rows:,} of the {whole:,} rows" if rows < whole else ""
    return html('<div class="chips">{}{}<span>{}</span></div>', save, join(downloads), part)


def _cost(plan: Plan, limit: int) -> Markup:
    rows = counted(limit, plan.data.task.noun)
    rows = f"the other {limit - plan.done:,} of {rows}" if plan.done else rows
    sample = "" if plan.calibration.ready else " and the calibration sample"
    first = "" if plan.data.texts is not None else " It needs IMDB's texts, which are not on this machine yet."
    return note(f"Start reads {rows}{sample}: {duration(plan.seconds_for(limit))} on this machine.{first}", "cost")


def _progress(visit: Visit, status: Status) -> Markup:
    plan = status.work
    assert isinstance(plan, Plan)
    line = visit.progress(status, plan.data.task.noun)
    if plan.data.texts is None and not public.on_disk(plan.data.task, plan.data.split):
        return note("Downloading IMDB (20 MB) from the Hugging Face Hub.", "busy")
    if not plan.calibration.ready:
        done, size = plan.calibration.done, plan.calibration.size
        return progress_bar(done, size, f"First the calibration sample: {done} of {size} texts")
    return line
