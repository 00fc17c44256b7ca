"""A Part of the page, such as a tab: its layout, its handlers and its drawing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import gradio as gr
from pydantic import TypeAdapter

from promptlab.ui.framework.components import tab_bar
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.visit import Visit
from promptlab.ui.framework.workspace import Choices, Workspace

Handler = Callable[[Visit, str], Workspace]  # gets the value of the button or the field

_CHOICES = TypeAdapter(Choices)


@dataclass(frozen=True)
class Part:
    title: str
    layout: Callable[[], None]
    draw: Callable[[Visit, Drawing], None]
    actions: Mapping[str, Mapping[str, Handler]] = field(default_factory=dict)  # by the panel for their messages
    settle: Sequence[Callable[[Visit], Workspace]] = ()  # run at every request, whichever tab is open
    follow: Sequence[Callable[[Visit, Drawing], None]] = ()  # small drawings that can be repeated alone, and often


def choosing(*names: str) -> dict[str, Handler]:
    """Handlers that only set the field of Choices with the action's name."""

    def handler(name: str) -> Handler:
        def choose(visit: Visit, value: str) -> Workspace:
            return visit.workspace.choose(**{name: getattr(_CHOICES.validate_python({name: value}), name)})

        return choose

    return {name: handler(name) for name in names}


def stopping(purpose: str) -> Handler:
    return lambda visit, _value: visit.stop(purpose)


def together(title: str, parts: Sequence[Part], layout: Callable[[], None] | None = None) -> Part:
    """Several parts as one, laid out in their order unless `layout` says otherwise."""

    def in_order() -> None:
        for part in parts:
            part.layout()

    def draw(visit: Visit, drawing: Drawing) -> None:
        for part in parts:
            part.draw(visit, drawing)

    actions: dict[str, dict[str, Handler]] = {}
    for part in parts:
        for line, handlers in part.actions.items():
            actions.setdefault(line, {}).update(handlers)
    settle, follow = [one for part in parts for one in part.settle], [one for part in parts for one in part.follow]
    return Part(title, layout or in_order, draw, actions, settle, follow)


def tabbed(title: str, choice: str, parts: Mapping[str, Part]) -> Part:
    """Parts under a tab bar, by their stored ids. Only the one that `choice`, a field of Choices, names is drawn."""

    def layout() -> None:
        tab_bar(choice, title, {id_: part.title for id_, part in parts.items()})
        for id_, part in parts.items():
            with gr.Column(elem_id=f"{choice}-{id_}", elem_classes="pane", min_width=0):
                part.layout()

    def draw(visit: Visit, drawing: Drawing) -> None:
        chosen = getattr(visit.choices, choice)
        drawing.fields[choice] = chosen if chosen in parts else next(iter(parts))
        parts[drawing.fields[choice]].draw(visit, drawing)

    every = together(title, list(parts.values()))
    line = {**every.actions.get("page-line", {}), **choosing(choice)}
    return Part(title, layout, draw, {**every.actions, "page-line": line}, every.settle, every.follow)
