"""Lesson 8: a chat model's input tokens, and its reply as one blank after another."""

from markupsafe import Markup

from promptlab.lessons.chat import CHAT_MODEL, converse
from promptlab.messages import Message, joined
from promptlab.ui.app.part import Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, html, join, note, when
from promptlab.ui.learn.lesson import bars, drawn_in, example_field, lesson_text, loaded, prose, typing_in

_BYTE_CODES = Message(
    "A code such as {example} is one byte, and only part of a character. A Chinese character has three bytes, "
    "so the model may need several tokens to write it.",
    code="lesson-byte-codes",
    example=r"\xe7",
)


def _layout() -> None:
    prose("chat")
    example_field("chat_message", Message("Your message"))
    panel("chat")


def _reply(visit: Visit) -> tuple[int, ...]:
    """Return the token ids of the reply so far, or none if the message has changed."""
    message, ids = visit.choices.chat_reply
    return ids if message == lesson_text(visit, "chat_message") else ()


def _with_reply(visit: Visit, *ids: int) -> Workspace:
    return visit.workspace.choose(chat_reply=(lesson_text(visit, "chat_message"), ids))


def _extend_reply(visit: Visit, guess: str) -> Workspace:
    """Put a guess at the place for which it was offered, so that a second click on it changes nothing."""
    id_, _, place = guess.partition(" ")
    return _with_reply(visit, *_reply(visit)[: int(place) if place else None], int(id_))


def _result(visit: Visit, _drawing: Drawing) -> Markup:
    """Draw the chat as tokens, and the model's most likely next tokens."""
    reply = _reply(visit)
    found = converse(loaded(visit, CHAT_MODEL), lesson_text(visit, "chat_message"), reply)
    tokens = join(_token(*one) for one in found.tokens) + when(found.top, html('<span class="blank">{}</span>', "?"))
    count = sum(size for *_, size in found.tokens)
    typed = sum(size for _, kind, size in found.tokens if kind == "typed")
    scope = Message(
        "The input to {model} has {count} tokens. You typed {typed} of them.",
        model=CHAT_MODEL,
        count=count,
        typed=typed,
    )
    if any(size > 1 for *_, size in found.tokens):
        scope = joined([scope, Message("A superscript shows how many tokens one character takes.")])
    again = when(reply, button(Message("Remove the last token"), "shorten-reply", kind="quiet repeats"))
    guesses = bars(
        (button(_shown(piece), "extend-reply", f"{id_} {len(reply)}"), p, "var(--primary-500)")
        for id_, piece, p in found.top
    )
    guesses += when(found.has_byte_codes, caption(_BYTE_CODES))
    title = html('<div class="heading"><h2>{}</h2>{}</div>', Message("Most likely next tokens"), again)
    ended = note(Message("The reply ends here.", code="lesson-reply-ended"))
    return html('<div class="tokens">{}</div>{}{}{}', tokens, caption(scope), title, guesses if found.top else ended)


def _token(string: str, kind: str, size: int) -> Markup:
    count, ends_line = when(size > 1, html("<sup>{}</sup>", size)), when(string.endswith("\n"), Markup("<br>"))
    return html('<span class="{}">{}{}</span>{}', kind, _shown(string), count, ends_line)


def _shown(string: str) -> str:
    """Return a token with a visible sign for a line break, or for a token of only spaces."""
    return string.replace("\n", "↵").strip() or "␣"


CHAT = Part(
    Message("8 The chat format"),
    _layout,
    drawn_in("chat", _result, "chat_message"),
    {
        "page-line": {
            **typing_in("chat_message"),
            "extend-reply": _extend_reply,
            "shorten-reply": lambda visit, _: _with_reply(visit, *_reply(visit)[:-1]),
        }
    },
)
