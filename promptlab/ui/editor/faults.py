"""Errors and warnings about the label words, the model or a setting. They stay outside collapsed sections."""

from collections.abc import Iterator
from itertools import islice

from promptlab.errors import quoted
from promptlab.messages import Message
from promptlab.prompt import Prompt
from promptlab.ui.app.part import Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, note, notes

_NOTES = {"model": "model-note", "words": "words-note", "options": "options-note"}
_MAX_WORD_WARNINGS = 3
_LOADING_POLL_SECONDS = 0.2  # a model on disk loads in a second or two, unlike one that has to be downloaded


def _draw(visit: Visit, drawing: Drawing) -> None:
    checked = visit.checked
    drawing.clear(*_NOTES.values())
    if checked.error and checked.error.field != "template":
        drawing[_NOTES.get(checked.error.field or "", "options-note")] = note(checked.error, "error")
    elif checked.loading:
        drawing["model-note"], drawing.waiting = note(checked.loading, "busy"), True
        if checked.loading.code == "model-loading":
            drawing.wait_seconds = _LOADING_POLL_SECONDS
    elif visit.prompt:
        if problem := visit.engine.resolve(visit.prompt)[0].problem:
            drawing["model-note"] = note(problem, "caution")
        if visit.prompt.calibration == "content-free" and visit.supports and not visit.supports.content_free:
            instead = button(Message("Calibrate on a sample"), "calibration", "sample")
            warning = Message("Calibrating on an empty text often harms this kind of model.", code="content-free-harms")
            drawing["options-note"] = note(warning, "caution", instead)
        drawing["words-note"] = notes(islice(_unused_words(visit, visit.prompt), _MAX_WORD_WARNINGS), "caution")


def _unused_words(visit: Visit, prompt: Prompt) -> Iterator[Message]:
    """Yield a warning for each word or label in the table that gets no bar."""
    model, words = visit.engine.resolve(prompt)
    scored, by_ids = {word.text for word in words}, {word.ids: word.text for word in words}
    for word, label in ((word.strip(), label.strip()) for word, label in visit.draft.words):
        if label and not word:
            yield Message(
                "Add a word for {label}, or the label is ignored.", code="label-needs-word", label=quoted(label)
            )
        elif word and not label:
            yield Message("Give {word} a label, or the word is ignored.", code="word-needs-label", word=quoted(word))
        elif word in scored:
            scored.remove(word)  # so that a second copy is reported
        elif word:
            yield Message(
                "The model reads {word} as {first}, so the two count as one word.",
                code="word-repeated",
                word=quoted(word),
                first=quoted(by_ids[tuple(model.tokenizer.word_ids(prompt, word))]),
            )


FAULTS = Part("Faults", lambda: panel("model-note", "options-note"), _draw)
