"""What the parts of the page share: the services, one event's values, and how events are wired."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import gradio as gr
from markupsafe import Markup
from plotly import graph_objects as go

from promptlab.engine.engine import Engine
from promptlab.errors import PromptlabError
from promptlab.prompt import Prompt
from promptlab.reporting.formatting import counted, duration
from promptlab.serving.jobs import Jobs, Status, Subscriber
from promptlab.serving.limits import Limits
from promptlab.serving.visitors import Visitors
from promptlab.ui.markup import note, progress_bar

Values = dict[Any, Any]  # by Gradio component
QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private", "concurrency_limit": 12}


@dataclass
class Visit:
    """One event from one page: the fields' values, and what to send back."""

    values: Values
    visitor: str
    memory: dict[str, Any]  # this page's own, until a reload; what must last is kept in the browser
    updates: Values = field(default_factory=dict)
    prompt: Prompt | None = None  # set while the editor holds one that its model can take
    waiting: bool = False  # something is under way, so draw again in a moment
    marks: dict[str, dict[str, Any]] = field(default_factory=dict)  # notes for the table's rows, by word

    def __getitem__(self, component: Any) -> Any:
        return self.values[component]

    def __setitem__(self, component: Any, value: Any) -> None:
        self.updates[component] = str(value) if isinstance(value, Markup) else value

    def subscriber(self, purpose: str) -> Subscriber:
        """A visitor has one job at most for each purpose."""
        return Subscriber(self.visitor, purpose)

    def plot(self, component: gr.Plot, figure: go.Figure | None) -> None:
        """Send a figure only if it changed, because a plot flickers each time that it gets one."""
        drawn = self.memory.setdefault("figures", {})
        signature = figure and hash(figure.to_json())
        if drawn.get(component.elem_id) != signature:
            drawn[component.elem_id] = signature
            self[component] = gr.update(value=figure, visible=figure is not None)

    def progress(self, status: Status, noun: str) -> Markup:
        self.waiting = True
        done = min(status.work.done, status.limit)
        parts = [f"{done:,} of {counted(status.limit, noun)}"]
        if status.rate:
            parts += [f"{status.rate:,.1f} a second", f"{duration((status.limit - done) / status.rate)} left"]
        if status.others:
            parts.append(f"place {status.place} of {status.others + 1} runs that take turns")
        return progress_bar(done, status.limit, " · ".join(parts))


Action = Callable[[Visit, str], object]


class Context:
    """Create it inside gr.Blocks. The parts register their fields and handlers, and `wire` connects them."""

    def __init__(self, engine: Engine, limits: Limits) -> None:
        self.engine, self.limits, self.visitors = engine, limits, Visitors(limits)
        self.jobs = Jobs(limits, self.visitors)
        self.visitor = gr.Textbox(visible=False, elem_id="visitor")
        self.memory = gr.State({})
        self.nudge = gr.Number(0, visible=False)  # changes when a handler wants the page drawn again
        self.fields: dict[str, Any] = {}  # a change redraws the page, and the browser keeps their values
        self.inputs: set[Any] = {self.visitor, self.memory, self.nudge}
        self.drawn: set[Any] = set()
        self._events: list[Callable[[], object]] = []

    def register(self, *, drawn: Iterable[Any] = (), **fields: Any) -> None:
        self.fields.update(fields)
        self.inputs.update(fields.values())
        self.drawn.update(drawn)

    def visit(self, values: Values) -> Visit:
        visit = Visit(values, str(values[self.visitor])[:100], values[self.memory])
        self.jobs.watch(visit.visitor)
        return visit

    def on(
        self,
        trigger: Any,
        handler: Callable[[Visit], object],
        line: gr.HTML,
        outputs: Iterable[Any] = (),
        inputs: Iterable[Any] = (),
    ) -> None:
        """Call `handler` at `trigger`, then draw the page again. A refusal goes to `line` and changes nothing else."""
        self._listen(trigger, lambda visit, _event: handler(visit), line, outputs, inputs)

    def on_action(
        self,
        panels: Sequence[gr.HTML],
        actions: Mapping[str, Action],
        line: gr.HTML,
        outputs: Iterable[Any] = (),
        inputs: Iterable[Any] = (),
    ) -> None:
        """The same, for the buttons that `markup.button` put into `panels`."""

        def dispatch(visit: Visit, event: gr.EventData) -> None:
            if event.action in actions:
                actions[event.action](visit, str(event.value))

        self._listen([panel.click for panel in panels], dispatch, line, outputs, inputs)

    def _listen(
        self,
        trigger: Any,
        handler: Callable[[Visit, gr.EventData], object],
        line: gr.HTML,
        outputs: Iterable[Any],
        inputs: Iterable[Any],
    ) -> None:
        def handle(values: Values, event: gr.EventData) -> Values:
            visit = self.visit(values)
            visit[line] = ""
            try:
                handler(visit, event)
            except PromptlabError as error:
                visit.updates = {line: str(note(error, "error"))}
            return {**visit.updates, self.nudge: time.time()}

        def connect() -> None:
            gr.on(
                trigger,
                handle,
                {*self.inputs, *inputs},
                {self.nudge, line, *outputs},
                trigger_mode="always_last",
                **QUIET,
            )

        self._events.append(connect)

    def wire(self) -> None:
        for connect in self._events:
            connect()
