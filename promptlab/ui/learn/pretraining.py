"""Lesson 1: hide a word, and see the model's guesses."""

import gradio as gr
from markupsafe import Markup

from promptlab.errors import quoted
from promptlab.lessons.hiding import Guesses, Span, guess, hideable
from promptlab.prompt import Prompt
from promptlab.prompt.template import MASK
from promptlab.reporting.formatting import percent
from promptlab.ui.context import Context, Visit
from promptlab.ui.learn.lesson import Lesson, bars, prose, recall
from promptlab.ui.markup import button, html, join, note, panel


class Pretraining(Lesson):
    def __init__(self, context: Context, sentence: str) -> None:
        self._engine = context.engine
        prose("pretraining")
        self.sentence = gr.Textbox(sentence, label="Sentence", max_lines=3, elem_id="lesson-sentence")
        self.view, line = panel("hiding"), panel("hiding-line")
        context.register(sentence=self.sentence)
        context.on_action([self.view], {"hide": self._hide}, line)

    def _hide(self, visit: Visit, start: str) -> None:
        sentence = visit[self.sentence] or ""
        visit.memory["hidden"] = next(((sentence[a:b], a) for a, b in hideable(sentence) if str(a) == start), None)

    def _chosen(self, visit: Visit, sentence: str, spans: list[Span]) -> Span:
        """The word that was clicked, wherever edits have moved it; else a typed [MASK]; else the last word."""
        word, start = visit.memory.get("hidden") or (None, 0)
        same = [span for span in spans if sentence[slice(*span)] == word]
        typed = [span for span in spans if sentence[slice(*span)].upper() == MASK]
        return min(same, key=lambda span: abs(span[0] - start)) if same else (typed or spans)[-1]

    def result(self, visit: Visit, prompt: Prompt) -> Markup:
        model, sentence = self._engine.resolve(prompt)[0], visit[self.sentence] or ""
        spans = hideable(sentence)
        hidden = self._chosen(visit, sentence, spans)
        found = recall(visit, (model.fingerprint, sentence, hidden), lambda: guess(model, sentence, hidden))
        word = sentence[slice(*hidden)]
        chips = join(
            button(MASK, "hide", span[0], kind="main", hint=f"Hidden: {word}")
            if span == hidden
            else button(sentence[slice(*span)], "hide", span[0])
            for span in spans
        )
        right = found.pieces[0] if found.rank else None
        rows = [(piece, p, "var(--primary-500)" if piece == right else "var(--neutral-400)") for piece, p in found.top]
        return html(
            '<div class="chips choices"><span>Hide</span>{}</div><h2>The guesses of {}</h2>{}{}',
            chips, model.name, bars(rows), _outcome(word, found),
        )  # fmt: skip


def _outcome(word: str, found: Guesses) -> Markup:
    if found.rank and found.probability is not None:
        place = f"guess number {found.rank:,} of {found.vocabulary:,}, at {percent(found.probability)}"
        return note(f"The hidden word, {quoted(word)}, was {place}. Pre-training would push that towards 100%.", "cost")
    if found.pieces:
        pieces = " + ".join(found.pieces)
        return note(f"{quoted(word)} is {len(found.pieces)} tokens ({pieces}), so one blank cannot hold it.", "cost")
    return Markup()
