"""Lesson 1: hide a word, and see the model's guesses."""

from markupsafe import Markup

from promptlab.errors import quoted
from promptlab.lessons.hiding import Guesses, Span, guess, hideable
from promptlab.model.loading import Model
from promptlab.prompt.template import MASK
from promptlab.reporting.formatting import percent
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel, text_field
from promptlab.ui.framework.markup import button, html, note, row
from promptlab.ui.framework.part import Part
from promptlab.ui.learn.lesson import bars, drawn_for_model, lesson_text, prose


def _layout() -> None:
    prose("pretraining")
    text_field("sentence", "lesson-sentence", "Sentence")
    panel("hiding", "hiding-line")


def _type(visit: Visit, sentence: str) -> Workspace:
    """A newly typed [MASK] takes over from the word that was clicked."""
    typed_blank = sentence.upper().count(MASK) > lesson_text(visit, "sentence").upper().count(MASK)
    return visit.workspace.choose(sentence=sentence, hidden=None if typed_blank else visit.choices.hidden)


def _hide(visit: Visit, place: str) -> Workspace:
    sentence = lesson_text(visit, "sentence")
    words = ((sentence[start:stop], start) for start, stop in hideable(sentence) if str(start) == place)
    return visit.workspace.choose(hidden=next(words, None))


def _chosen(visit: Visit, sentence: str, spans: list[Span]) -> Span:
    """The word that was clicked, wherever edits have moved it; else a typed [MASK]; else the last word."""
    word, start = visit.choices.hidden or (None, 0)
    same = [span for span in spans if sentence[slice(*span)] == word]
    typed = [span for span in spans if sentence[slice(*span)].upper() == MASK]
    return min(same, key=lambda span: abs(span[0] - start)) if same else (typed or spans)[-1]


def _result(visit: Visit, model: Model) -> Markup:
    sentence = lesson_text(visit, "sentence")
    spans = hideable(sentence)
    hidden = _chosen(visit, sentence, spans)
    found, word = guess(model, sentence, hidden), sentence[slice(*hidden)]
    chips = [
        button(MASK, "hide", span[0], kind="main", hint=f"Hidden: {word}")
        if span == hidden
        else button(sentence[slice(*span)], "hide", span[0])
        for span in spans
    ]
    right = found.pieces[0] if found.rank else None
    rows = [(piece, p, "var(--primary-500)" if piece == right else "var(--neutral-400)") for piece, p in found.top]
    return html("{}<h2>The guesses of {}</h2>{}{}", row(*chips), model.name, bars(rows), _outcome(word, found))


def _outcome(word: str, found: Guesses) -> Markup:
    if found.rank and found.probability is not None:
        place = f"guess number {found.rank:,} of {found.vocabulary:,}, at {percent(found.probability)}"
        return note(f"The hidden word, {quoted(word)}, was {place}. Pre-training would push that towards 100%.")
    if found.pieces:
        pieces = " + ".join(found.pieces)
        return note(f"{quoted(word)} is {len(found.pieces)} tokens ({pieces}), so one blank cannot hold it.")
    return Markup()


PRETRAINING = Part(
    "1 Pre-training",
    _layout,
    drawn_for_model("hiding", _result, "sentence"),
    {"hiding-line": {"sentence": _type, "hide": _hide}},
)
