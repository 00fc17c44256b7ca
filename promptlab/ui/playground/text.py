"""The Playground's text: typed, an example, or a row of a data set."""

import random
from dataclasses import replace

import gradio as gr

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.datasets.public import texts_of
from promptlab.datasets.task import Task
from promptlab.messages import Message, from_data, translated
from promptlab.ui.app.part import Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Sample, Workspace
from promptlab.ui.framework.components import panel, text_field
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, html, menu, row, toggle, when


def _layout() -> None:
    with gr.Column(elem_id="text-box", elem_classes="headed", min_width=0):
        text_field("text", "review", Message("Text"), rows=2, placeholder=Message("Type or paste a text"))
        text_field(
            "second", "second", Message("Second text"), placeholder=Message("This text replaces [Y] in the template")
        )
        panel("text-tools", "truth", "playground-line")


def open_row(visit: Visit, data: Dataset, place: int) -> Workspace:
    """Show the row at index `place` of a data set in the Playground."""
    truth = "" if data.y_true[place] == NO_LABEL else data.labels[data.y_true[place]]
    if visit.choices.tab != "playground":
        visit.outbox.focus = "review-field"
    if data.task.is_public:
        sample = Sample.of(texts_of(data)[place], truth)
    else:
        sample = Sample(truth=truth, row=data.hashes[place].hex())
    return visit.workspace.show(sample).choose(tab="playground")


def _type(visit: Visit, **typed: str) -> Workspace:
    """Store typed text. Editing one text of an example pair makes both texts the visitor's own."""
    sample = visit.workspace.sample
    own = Sample.of(visit.text) if sample.text is None else sample
    return replace(visit.workspace, sample=replace(own, truth="", **typed))


def _random(visit: Visit, _value: str) -> Workspace:
    """Show a random row of the tuning set in the Playground."""
    data = visit.data("tuning")
    return open_row(visit, data, random.randrange(len(data)))


def _another(visit: Visit, _value: str) -> Workspace:
    """Show the task's next example, or a random row of a user's file."""
    names, texts = list(visit.examples), list(visit.examples.values())
    if not names:
        return _random(visit, "")
    place = texts.index(visit.text) + 1 if visit.text in texts else 0
    return visit.workspace.show(Sample(example=names[place % len(names)]))


def _field_labels(task: Task) -> tuple[str, str]:
    """Return the labels of the two text fields. A task's file names its own texts, as in "Review"."""
    first, second = Message("Text"), Message("Second text")
    if not task.is_public:
        return first, second
    names = [translated(from_data(name)).capitalize() for name in task.parts or [task.noun]]
    return names[0], names[1] if task.parts else second


def _draw(visit: Visit, drawing: Drawing) -> None:
    task, text = visit.task, visit.text
    shown = Sample.of(text)
    drawing.fields.update(text=shown.text or "", second=shown.second)
    first, second = _field_labels(task)
    drawing.fields.update(text_label=first, second_label=when(visit.takes_pairs, second))
    examples = [toggle(name, "example", name, pressed=example == text) for name, example in visit.examples.items()]
    examples.append(button(Message("A random text from {task}", task=task.name), "random"))
    labels = [button(label, "pin", label) for label in (visit.prompt.labels if visit.prompt and text else ())]
    drawing["text-tools"] = row(
        button(
            Message("Another example"),
            "another-example",
            kind="quiet repeats",
            on=bool(task.is_public or visit.own_data),
        ),
        when(task.is_public, menu("", "example-menu", *examples, hint=Message("Choose an example"))),
        menu(
            Message("Pin this text"),
            "label-menu",
            caption(Message("Choose the true label. A pinned text is checked after every edit.")),
            *labels,
        ),
    )
    sample = visit.workspace.sample
    is_row_gone = sample.row and visit.opened_row is None
    true_label = Message("True label: {label}", label=html("<b>{}</b>", sample.truth))
    drawing["truth"] = when(sample.truth and not is_row_gone, caption(true_label))


TEXT = Part(
    "Text",
    _layout,
    _draw,
    {
        "playground-line": {
            "text": lambda visit, typed: _type(visit, text=typed),
            "second": lambda visit, typed: _type(visit, second=typed),
            "example": lambda visit, name: visit.workspace.show(Sample(example=name)),
            "another-example": _another,
            "random": _random,
        }
    },
)
