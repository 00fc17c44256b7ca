"""Lesson 2: static and contextual vectors. Every layer's heatmap is sent, so that the slider needs no server."""

import gradio as gr
from markupsafe import Markup

from promptlab.errors import quoted
from promptlab.lessons.vectors import Likeness, compare_contexts
from promptlab.model.loading import Model
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel, read_asset, text_field
from promptlab.ui.framework.markup import html, join, note, when
from promptlab.ui.framework.part import Part, choosing
from promptlab.ui.learn.lesson import LESSONS, drawn_for_model, lesson_text, prose

_FIELDS = ("vector_word", "vector_sentences")


def _layout() -> None:
    prose("vectors")
    with gr.Row(equal_height=False, elem_id="vector-fields"):
        text_field("vector_word", "vector-word", "Word", rows=0)
        text_field("vector_sentences", "vector-sentences", "Sentences with that word, one a line", rows=4)
    panel("vectors", script=read_asset(__file__, "layers.js"))


def _type_word(visit: Visit, word: str) -> Workspace:
    """While the sentences are still ours, they follow a word that we have sentences for."""
    first = LESSONS["texts"][visit.language]
    ours = {first["vector_word"]: first["vector_sentences"], **LESSONS["other_vector_words"][visit.language]}
    workspace, sentences = visit.workspace.choose(vector_word=word), ours.get(word.strip().lower())
    if sentences and lesson_text(visit, "vector_sentences") in ours.values():
        return workspace.choose(vector_sentences=sentences)
    return workspace


def _result(visit: Visit, model: Model) -> Markup:
    word, lines = (lesson_text(visit, name) for name in _FIELDS)
    if word.strip().lower() not in lines.lower():
        return note(f"Now write two or more sentences with {quoted(word.strip())}, in different meanings if you can.")
    return _layers(model, word, lines)


def _layers(model: Model, word: str, lines: str) -> Markup:
    found = compare_contexts(model, word, lines)
    last = len(found.cosines) - 1
    slider = html(
        '<label class="layer"><span>Embedding table</span><input type="range" min="0" max="{}" value="0" '
        'aria-label="Layer"><span>Last layer</span></label>',
        last,
    )
    caveat = "This model has other tokens for the word in some sentences, so even the table's vectors differ."
    maps = join(_heatmap(found, layer) for layer in range(last + 1))
    return slider + maps + (Markup() if found.same_tokens else note(caveat, "caution"))


def _heatmap(found: Likeness, layer: int) -> Markup:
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
    place = f"after layer {layer} of {len(found.cosines) - 1}" if layer else "in the embedding table (static)"
    return html(
        '<table class="heat" data-layer="{}"{}><caption>Cosine similarity of the word\'s vectors {}</caption>'
        "<thead><tr><td></td>{}</tr></thead><tbody>{}</tbody></table>",
        layer, when(layer, " hidden"), place, head, join(rows),
    )  # fmt: skip


VECTORS = Part(
    "2 Vectors",
    _layout,
    drawn_for_model("vectors", _result, *_FIELDS),
    {"page-line": {"vector_word": _type_word, **choosing("vector_sentences")}},
)
