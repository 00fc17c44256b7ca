"""Several templates side by side on the tuning set, as a background job."""

from typing import Any

import gradio as gr
from markupsafe import Markup

from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.reporting.formatting import counted, duration
from promptlab.ui.context import Context, Visit
from promptlab.ui.editor import OFFERED_TEMPLATES, Editor
from promptlab.ui.evaluate import Evaluate
from promptlab.ui.figures import accuracy_with_interval
from promptlab.ui.markup import button, html, join, note, panel, table
from promptlab.workbench.sweep import Sweep

_WAITING_SWEEPS = 100


class Sweeper:
    def __init__(self, context: Context, editor: Editor, evaluate: Evaluate) -> None:
        self._editor, self._choice, self._engine, self._jobs = editor, evaluate.choice, context.engine, context.jobs
        self._started: dict[str, tuple[Sweep, int]] = {}  # by visitor, until Compare collects the results
        context.visitors.when_gone.append(lambda visitor: self._started.pop(visitor, None))
        start = "\n".join(offer["template"] for offer in OFFERED_TEMPLATES[::2])
        with gr.Row(equal_height=False):
            self.templates = gr.Textbox(
                start, label="Templates, one a line", lines=3, max_lines=12, scale=2, elem_id="sweep-templates"
            )
            self.rows = gr.Radio(
                [("100", 100), ("200", 200), ("1,000", 1000)], value=100, label="Tuning rows", min_width=230
            )
        self.view, line = panel("sweep"), panel("sweep-line")
        context.register(drawn=[self.view], sweep_templates=self.templates, sweep_rows=self.rows)
        actions = {
            "start": lambda visit, _: self._start(visit, *self._asked(visit)),
            "stop": lambda visit, _: self._jobs.stop(visit.subscriber("sweep")),
            "drop": self._drop,
            "use": lambda visit, template: editor.change(visit, template=template),
        }
        context.on_action([self.view], actions, line, [self.templates, *editor.outputs])

    def collect(self, visit: Visit) -> list[Evaluation]:
        """The results of the visitor's sweep, once, after it has finished or been stopped."""
        if self._jobs.status(visit.subscriber("sweep")) or visit.visitor not in self._started:
            return []
        sweep, limit = self._started.pop(visit.visitor)
        return sweep.ranking(limit)

    def _asked(self, visit: Visit) -> tuple[Sweep, int]:
        data = self._choice.data(visit, "tuning")
        sweep = Sweep.of(self._engine, self._editor.read(visit), (visit[self.templates] or "").split("\n"), data)
        return sweep, min(len(data), visit[self.rows])

    def _start(self, visit: Visit, sweep: Sweep, limit: int) -> None:
        self._jobs.start(visit.subscriber("sweep"), sweep, limit)
        self._started[visit.visitor] = sweep, limit
        if len(self._started) > _WAITING_SWEEPS:
            self._started.pop(next(iter(self._started)))

    def _drop(self, visit: Visit, template: str) -> None:
        visit[self.templates] = "\n".join(
            line for line in visit[self.templates].split("\n") if line.strip() != template
        )
        if visit.visitor in self._started:
            sweep, limit = self._started[visit.visitor]
            self._started[visit.visitor] = sweep.without(template), limit
            if self._jobs.status(visit.subscriber("sweep")):
                self._start(visit, sweep.without(template), limit)

    def draw(self, visit: Visit, _shown: Evaluation | None) -> None:
        subscriber = visit.subscriber("sweep")
        if (status := self._jobs.status(subscriber)) and isinstance(status.work, Sweep):
            stop = note("All templates advance together.", "info", button("Stop the sweep", "stop"))
            visit[self.view] = visit.progress(status, "row") + stop + _ranking(status.work, status.limit)
        elif visit.prompt:
            try:
                sweep, limit = self._asked(visit)
                visit[self.view] = self._idle(visit, sweep, limit) + _ranking(sweep, limit)
            except PromptlabError as error:
                visit[self.view] = note(error, "caution")

    def _idle(self, visit: Visit, sweep: Sweep, limit: int) -> Markup:
        size = f"{counted(len(sweep.plans), 'template')} on {counted(limit, 'row')} of {sweep.plans[0].data.name}"
        if sweep.done < limit:
            cost = (
                self._jobs.failure(visit.subscriber("sweep"))
                or f"{size}: {duration(sweep.seconds_for(limit))} on this machine."
            )
            return note(cost, "cost", button("Start the sweep", "start", kind="main"))
        if visit.visitor in self._started:
            return note(f"{size}. The results are in Compare.")
        return note(f"{size}.", "info", button("Send to Compare", "start"))


def _ranking(sweep: Sweep, limit: int) -> Markup:
    rows: list[list[Any]] = []
    for result in sweep.ranking(limit):
        template = str(result.prompt.template)
        actions = [button("Use", "use", template), *([button("Drop", "drop", template)] * (len(sweep.plans) > 1))]
        if result.metrics:
            rows.append(
                [
                    html("<code>{}</code>", template),
                    accuracy_with_interval(result.metrics),
                    result.metrics.n,
                    join(actions, " "),
                ]
            )
    return table(["Template", "Accuracy (95% interval)", "n", ""], rows) if rows else Markup()
