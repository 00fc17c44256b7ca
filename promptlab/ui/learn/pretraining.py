"""Lesson 1: hide a word, and see the model's guesses."""

from markupsafe import Markup

from promptlab.errors import quoted
from promptlab.host.trained_models import title_of
from promptlab.lessons.fill_in import BLANK
from promptlab.lessons.hiding import SECOND_BLANK, Guesses, Span, guess, hideable
from promptlab.messages import Message
from promptlab.prompt.template import MASK
from promptlab.reporting.formatting import percent
from promptlab.ui.app.part import Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, html, note, row
from promptlab.ui.learn.lesson import bars, drawn_in, example_field, lesson_text, masked_model, prose, typing_in


def _layout() -> None:
    prose("pretraining")
    example_field("sentence", Message("Sentence"))
    panel("hiding-line", "hiding")


def _sentence(visit: Visit) -> str:
    """Return the lesson's sentence, with any spelling of the blank written as [MASK]."""
    return BLANK.sub(MASK, lesson_text(visit, "sentence"))


def _hide(visit: Visit, place: str) -> Workspace:
    """Hide the word that starts at character `place` of the lesson's sentence."""
    sentence = _sentence(visit)
    words = {str(start): (sentence[start:stop], start) for start, stop in hideable(sentence)}
    if MASK in sentence and words.get(place, ("",))[0] != MASK:
        visit.outbox.message = note(SECOND_BLANK, "caution")
    return visit.workspace.choose(hidden=words.get(place))


def _span_to_hide(visit: Visit, sentence: str, spans: list[Span]) -> Span:
    """Return the span to hide: a typed [MASK], or else the clicked word, or else the last word."""
    word, start = visit.choices.hidden or (None, 0)
    typed = [span for span in spans if sentence[slice(*span)] == MASK]
    same = [span for span in spans if sentence[slice(*span)] == word]
    return min(typed or same or spans[-1:], key=lambda span: abs(span[0] - start))


def _result(visit: Visit, _drawing: Drawing) -> Markup:
    """Draw the sentence with one word hidden, and the model's guesses for that word."""
    model, sentence = masked_model(visit), _sentence(visit)
    spans = hideable(sentence)
    hidden = _span_to_hide(visit, sentence, spans)
    found, word = guess(model, sentence, hidden), sentence[slice(*hidden)]
    chips = [
        button(MASK, "hide", span[0], kind="main", hint=Message("Hidden: {word}", word=word))
        if span == hidden
        else button(sentence[slice(*span)], "hide", span[0])
        for span in spans
    ]
    right = found.pieces[0] if found.rank else None
    rows = [(piece, p, "var(--primary-500)" if piece == right else "var(--neutral-400)") for piece, p in found.top]
    title = Message("The guesses of {model}", model=title_of(model.name))
    return html("{}<h2>{}</h2>{}{}", row(*chips), title, bars(rows), _outcome(word, found))


def _outcome(word: str, found: Guesses) -> Markup:
    """Draw a note on the hidden word's rank among the model's guesses, or on why it has none."""
    if found.is_unknown:
        return note(
            Message(
                "The model can never guess {word}, because its vocabulary has no tokens for that word.",
                code="lesson-word-unknown",
                word=quoted(word),
            )
        )
    if found.rank and found.probability is not None:
        return note(
            Message(
                "The hidden word, {word}, was guess number {rank:,} of {vocabulary:,}. "
                "Pre-training would raise its probability from {probability} towards 100%.",
                code="lesson-word-rank",
                word=quoted(word),
                rank=found.rank,
                vocabulary=found.vocabulary,
                probability=percent(found.probability),
            )
        )
    if found.pieces:
        pieces = " + ".join(found.pieces)
        return note(
            Message(
                "{word} is {count} tokens ({pieces}), but a blank holds only one token.",
                code="lesson-word-split",
                word=quoted(word),
                count=len(found.pieces),
                pieces=pieces,
            )
        )
    return Markup()


PRETRAINING = Part(
    Message("1 Pre-training"),
    _layout,
    drawn_in("hiding", _result, "sentence"),
    {"hiding-line": {"hide": _hide, **typing_in("sentence")}},
)
