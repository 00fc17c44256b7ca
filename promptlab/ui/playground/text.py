"""The Playground's text: typed, an example, or a row of a data set."""

import random
from dataclasses import replace

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.datasets.public import texts_of
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Sample, Workspace
from promptlab.ui.framework.components import panel, text_field
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, html, join, row, toggle, when
from promptlab.ui.framework.part import Part

_PIN_MENU = (
    '<select class="commands" data-action="pin" aria-label="Pin this text as"><option value="">Pin as…</option>{}'
    "</select>"
)


def _layout() -> None:
    text_field("text", "review", "Text", rows=2, placeholder="Type or paste a text")
    text_field("second", "second", "Second text", placeholder="It goes where the template has [Y]")
    panel("examples", "playground-line")


def open_row(visit: Visit, data: Dataset, place: int) -> Workspace:
    truth = "" if data.truth[place] == NO_LABEL else data.labels[data.truth[place]]
    if visit.choices.tab != "playground":
        visit.outbox.focus = "review-field"
    return replace(visit.workspace, sample=Sample.of(texts_of(data)[place], truth)).choose(tab="playground")


def _type(visit: Visit, **typed: str) -> Workspace:
    """Typing into one text of an example makes both the visitor's own."""
    sample = visit.workspace.sample
    own = Sample.of(visit.text) if sample.text is None else sample
    return replace(visit.workspace, sample=replace(own, truth="", **typed))


def _random(visit: Visit, _value: str) -> Workspace:
    own = visit.own_data
    data = (own.tuning or own) if own else visit.data("tuning")
    return open_row(visit, data, random.randrange(len(data)))


def _draw(visit: Visit, drawing: Drawing) -> None:
    task, text = visit.task, visit.text
    shown = Sample.of(text)
    drawing.fields.update(text=shown.text or "", second=shown.second)
    first, second = task.parts or (task.noun, "second text")
    drawing.fields.update(text_label=first.capitalize(), second_label=when(visit.takes_pairs, second.capitalize()))
    chips = [toggle(name, "example", name, pressed=example == text) for name, example in visit.examples.items()]
    if task.is_public:
        chips.append(button(f"A random {task.name} {task.noun}", "random"))
    elif visit.own_data:
        chips.append(button("A random text of yours", "random"))
    if visit.prompt and text:
        labels = join(html('<option value="{0}">{0}</option>', label) for label in visit.prompt.labels)
        chips.append(html(_PIN_MENU, labels))
    if truth := visit.workspace.sample.truth:
        chips.append(html('<span id="truth">True label: <b>{}</b></span>', truth))
    drawing["examples"] = row(*chips)


TEXT = Part(
    "Text",
    _layout,
    _draw,
    {
        "playground-line": {
            "text": lambda visit, typed: _type(visit, text=typed),
            "second": lambda visit, typed: _type(visit, second=typed),
            "example": lambda visit, name: replace(visit.workspace, sample=Sample(example=name)),
            "random": _random,
        }
    },
)
