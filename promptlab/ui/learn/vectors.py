"""Lesson 2: static and contextual vectors. Every layer's heatmap is sent, so that the slider needs no server."""

import gradio as gr
from markupsafe import Markup

from promptlab.lessons.vectors import Likeness, compare_contexts
from promptlab.prompt import Prompt
from promptlab.ui.context import Context, Visit
from promptlab.ui.learn.lesson import Lesson, prose, recall
from promptlab.ui.markup import html, join, note, script


class Vectors(Lesson):
    def __init__(self, context: Context, word: str, sentences: str) -> None:
        self._engine = context.engine
        prose("vectors")
        with gr.Row(equal_height=False):
            self.word = gr.Textbox(word, label="Word", max_lines=1, min_width=120, scale=1)
            self.sentences = gr.Textbox(
                sentences, label="Sentences with that word, one a line", lines=4, max_lines=8, min_width=300, scale=5
            )
        self.view = gr.HTML(
            "",
            html_template='<div class="content">${value}</div>',
            js_on_load=script("layers.js"),
            apply_default_css=False,
            elem_id="vectors",
        )
        context.register(vector_word=self.word, vector_sentences=self.sentences)

    def result(self, visit: Visit, prompt: Prompt) -> Markup:
        model, word, lines = self._engine.resolve(prompt)[0], visit[self.word] or "", visit[self.sentences] or ""
        return recall(visit, (model.fingerprint, word, lines), lambda: _layers(compare_contexts(model, word, lines)))


def _layers(found: Likeness) -> Markup:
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
        layer, " hidden" * bool(layer), place, head, join(rows),
    )  # fmt: skip
