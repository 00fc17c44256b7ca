"""Layout and drawing helpers that the lessons share."""

import re
from collections.abc import Callable, Iterable

import gradio as gr
from markupsafe import Markup

from promptlab.errors import PromptlabError
from promptlab.lessons.shipped import LESSONS
from promptlab.messages import Message, joined
from promptlab.model.model import Model
from promptlab.prompt import DEFAULT_MODEL
from promptlab.prompt.language import CHINESE_MODEL, language_of
from promptlab.reporting.formatting import percent
from promptlab.ui.app.part import Handler
from promptlab.ui.app.visit import NotHereYetError, Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import fixed, panel, read_asset, text_field
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, html, join, note, term, when

_TERM = re.compile(r"\[\[(.+?)\|(.+?)]]")  # in the prose: [[the glossary's id|the words]]


def prose(name: str) -> None:
    """Add a lesson's text from prose/NAME.html to the page, with its terms linked to the glossary."""
    text = _TERM.sub(lambda found: term(found[2], found[1]), read_asset(__file__, f"prose/{name}.html"))
    fixed(f'<div class="lesson">{text}</div>')


def lesson_text(visit: Visit, name: str) -> str:
    """Return the visitor's text for a lesson's field in the prompt's language, or else the example text."""
    typed: str | None = getattr(visit.choices, name)
    if typed is not None and visit.choices.typed_in.get(name, language_of([typed])) == visit.language:
        return typed
    return LESSONS["texts"][visit.language][name]


def with_texts(visit: Visit, **texts: str | None) -> Workspace:
    """Store the texts of lesson fields. A value of None restores the example text."""
    return visit.workspace.choose(**texts, typed_in=visit.choices.typed_in | dict.fromkeys(texts, visit.language))


def example_field(name: str, label: Message) -> None:
    """Lay out a field that starts with an example text, and a place for the button that restores the example."""
    with gr.Column(elem_classes="headed", min_width=0):
        text_field(name, f"lesson-{name}", label)
        panel(f"{name}-tools")


def typing_in(name: str) -> dict[str, Handler]:
    """Return the handlers that edit and reset an example field."""
    return {
        name: lambda visit, typed: with_texts(visit, **{name: typed}),
        f"reset-{name}": lambda visit, _: with_texts(visit, **{name: None}),
    }


def drawn_in(view: str, result: Callable[[Visit, Drawing], Markup], *fields: str) -> Callable[[Visit, Drawing], None]:
    """Return a function that draws a lesson's text fields, and its result or error in the panel `view`."""

    def draw(visit: Visit, drawing: Drawing) -> None:
        for name in fields:
            drawing.fields[name] = lesson_text(visit, name)
            is_edited = drawing.fields[name] != LESSONS["texts"][visit.language][name]
            drawing[f"{name}-tools"] = when(
                is_edited, button(Message("Back to the example"), f"reset-{name}", kind="quiet")
            )
        try:
            drawing[view] = result(visit, drawing)
        except NotHereYetError as error:
            drawing[view], drawing.waiting = note(error, "busy"), True
        except PromptlabError as error:
            drawing[view] = note(error, "error")

    return draw


def loaded(visit: Visit, name: str) -> Model:
    """Return the named model. If it is not in memory, start loading it and raise NotHereYetError."""
    visit.limits.check_model(name)
    if name != visit.draft.model and visit.limits.models_in_memory < 2:
        raise PromptlabError(
            Message(
                "This server holds only one model at a time. For this lesson, choose {name} in the Model menu.",
                code="lesson-needs-model",
                name=name,
            )
        )
    if loading := visit.services.loading(name):
        raise NotHereYetError(loading)
    return visit.engine.models.load(name)


def masked_model(visit: Visit) -> Model:
    """Return the editor's model if it is a masked language model, or else BERT."""
    model = loaded(visit, visit.draft.model)
    if model.supports.holes and model.supports.layers:
        return model
    return loaded(visit, CHINESE_MODEL if visit.language == "chinese" else DEFAULT_MODEL)


def finding(*sentences: Message) -> Markup:
    """Draw a lesson's conclusion."""
    return html('<p class="finding">{}</p>', joined(sentences))


def bold(text: object) -> Markup:
    return html("<b>{}</b>", text)


def bars(rows: Iterable[tuple[object, float, str]]) -> Markup:
    """Draw a bar on a scale from 0 to 1 for each (name, probability, colour)."""
    pattern = '<li><span>{}</span><span><i style="width:{:.1%};background:{}"></i></span><span>{}</span></li>'
    items = join(html(pattern, name, share, colour, percent(share)) for name, share, colour in rows)
    return html('<ol class="bars">{}</ol>', items)
