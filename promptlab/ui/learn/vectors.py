"""Lesson 2: static and contextual vectors. Every layer's heatmap is sent, so that the slider needs no server."""

import gradio as gr
from markupsafe import Markup

from promptlab.errors import quoted
from promptlab.lessons.shipped import LESSONS
from promptlab.lessons.vectors import Similarities, compare_contexts
from promptlab.messages import Message
from promptlab.model.model import Model
from promptlab.ui.app.part import Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel, read_asset, text_field
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import html, join, note, row, toggle, when
from promptlab.ui.learn.lesson import drawn_in, lesson_text, masked_model, prose, with_texts

_FIELDS = ("vector_word", "vector_sentences")


def _layout() -> None:
    prose("vectors")
    panel("vector-examples")
    with gr.Row(equal_height=False, elem_id="vector-fields"):
        text_field("vector_word", "vector-word", Message("Word"), rows=0)
        text_field("vector_sentences", "vector-sentences", Message("Sentences with that word, one per line"), rows=4)
    panel("vectors", script=read_asset(__file__, "layers.js"))


def _examples(visit: Visit) -> dict[str, str]:
    """Return the lesson's example sentences by their shared word, in the prompt's language."""
    first = LESSONS["texts"][visit.language]
    return {first["vector_word"]: first["vector_sentences"], **LESSONS["other_vector_words"][visit.language]}


def _use_example(visit: Visit, word: str) -> Workspace:
    return with_texts(visit, vector_word=word, vector_sentences=_examples(visit).get(word))


def _result(visit: Visit, drawing: Drawing) -> Markup:
    """Draw the example buttons, and how similar a word's vectors are across the sentences."""
    word, lines = (lesson_text(visit, name) for name in _FIELDS)
    drawing.fields.update(vector_word=word, vector_sentences=lines)
    chips = [toggle(one[0], "vector-example", one[0], pressed=one == (word, lines)) for one in _examples(visit).items()]
    drawing["vector-examples"] = row(Message("Examples:"), *chips)
    if word.strip().lower() not in lines.lower():
        return note(
            Message(
                "Write two or more sentences with {word}. Give the word different meanings if you can.",
                code="lesson-needs-sentences",
                word=quoted(word.strip()),
            )
        )
    return _layers(masked_model(visit), word, lines)


def _layers(model: Model, word: str, lines: str) -> Markup:
    """Draw a heatmap of the word's cosine similarities for each layer, with a slider to choose the layer."""
    found = compare_contexts(model, word, lines)
    last = len(found.cosines) - 1
    slider = html(
        '<label class="layer"><span>{}</span><input type="range" min="0" max="{}" value="0" '
        'aria-label="{}"><span>{}</span></label>',
        Message("Embedding table"),
        last,
        Message("Layer"),
        Message("Last layer"),
    )
    caveat = Message(
        "The word has different tokens in some sentences, so even its static vectors differ.",
        code="lesson-different-tokens",
    )
    maps = join(_heatmap(found, layer) for layer in range(last + 1))
    return slider + maps + (Markup() if found.same_tokens else note(caveat))


def _heatmap(found: Similarities, layer: int) -> Markup:
    lowest = min(float(found.cosines.min()), 0.99)  # one scale for all layers
    head = join(html('<th scope="col">{}</th>', number + 1) for number in range(len(found.sentences)))
    rows = []
    for number, (sentence, (start, stop)) in enumerate(found.sentences):
        cells = join(
            html('<td style="--heat:{:.2f}">{:.2f}</td>', (cosine - lowest) / (1 - lowest), cosine)
            for cosine in found.cosines[layer, number].tolist()
        )
        name = html("{}. {}<b>{}</b>{}", number + 1, sentence[:start], sentence[start:stop], sentence[stop:])
        rows.append(html('<tr><th scope="row">{}</th>{}</tr>', name, cells))
    if layer:
        title = Message(
            "Cosine similarity of the word's vectors after layer {layer} of {layers}",
            layer=layer,
            layers=len(found.cosines) - 1,
        )
    else:
        title = Message("Cosine similarity of the word's static vectors, in the embedding table")
    return html(
        '<table class="heat" data-layer="{}"{}><caption>{}</caption>'
        "<thead><tr><td></td>{}</tr></thead><tbody>{}</tbody></table>",
        layer, when(layer, " hidden"), title, head, join(rows),
    )  # fmt: skip


VECTORS = Part(
    Message("2 Vectors"),
    _layout,
    drawn_in("vectors", _result),
    {
        "page-line": {
            "vector_word": lambda visit, typed: with_texts(visit, vector_word=typed),
            "vector_sentences": lambda visit, typed: with_texts(visit, vector_sentences=typed),
            "vector-example": _use_example,
        }
    },
)
