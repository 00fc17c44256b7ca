"""Small pieces of HTML. Everything passes through `html`, which escapes what is not already markup.

`html` also translates a Message. A control's value goes back to the server, so `str` keeps that one in English.
"""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from promptlab.messages import Message, joined, translated
from promptlab.reporting.formatting import shortened

_OPTION = '<option value="{}"{}>{}</option>'
_BUTTON = '<button type="button" class="chip {}" data-action="{}" data-value="{}" title="{}" aria-{}="{}">{}</button>'


def html(pattern: str, *values: object) -> Markup:
    """Fill the {} fields of an HTML pattern, escaping each value that is not already Markup."""
    return Markup(pattern).format(*values)


def join(parts: Iterable[object], separator: str = "") -> Markup:
    return Markup(separator).join(parts)  # type: ignore[arg-type]


def note(message: object, kind: str = "info", *actions: Markup) -> Markup:
    """Draw one line for the visitor. The kinds are info, busy, caution and error; stale also dims the results."""
    pattern = '<p class="note {}" role="status" data-code="{}"><span>{}</span>{}</p>'
    return html(pattern, kind, getattr(message, "code", ""), message, join(actions))


def notes(messages: Iterable[object], kind: str = "info") -> Markup:
    """Draw several messages as one line, or nothing if there are none."""
    spans = [html('<span data-code="{}">{}</span>', getattr(one, "code", ""), one) for one in messages]
    return note(joined(spans), kind) if spans else Markup()


def caption(text: object) -> Markup:
    return html('<p class="caption" data-code="{}">{}</p>', getattr(text, "code", ""), text)


def button(text: object, action: str, value: object = "", *, kind: str = "", hint: str = "", on: bool = True) -> Markup:
    """Draw a button that sends `action`. With `on=False` it is disabled, but keeps its place and the focus.

    The kinds are main, which is filled, quiet and bare. Only one that `repeats` takes both halves of a double click.
    """
    return html(_BUTTON, kind, action, str(value), hint, "disabled", _aria_flag(not on), text)


def toggle(text: object, action: str, value: object, *, pressed: bool, hint: str = "") -> Markup:
    """Draw a button that sends `action` and shows whether it is pressed."""
    return html(_BUTTON, "", action, str(value), hint, "pressed", _aria_flag(pressed), text)


def term(text: str, id_: str, kind: str = "") -> Markup:
    """Draw a word that opens its entry in the glossary."""
    return html('<button type="button" class="term {}" popovertarget="term-{}">{}</button>', kind, id_, text)


def opener(title: object, id_: str, hint: str = "") -> Markup:
    """Draw a button that opens the pop-up with this id."""
    return html('<button type="button" class="chip quiet" popovertarget="{}" title="{}">{}</button>', id_, hint, title)


def menu(title: object, id_: str, *items: object, hint: str = "") -> Markup:
    """Draw a button that opens a pop-up menu of `items`."""
    return opener(title, id_, hint) + html('<div popover id="{}">{}</div>', id_, join(items))


def select(title: str, action: str, options: Iterable[tuple[object, object]], chosen: object) -> Markup:
    """Draw a menu of (name, value)."""
    names = ((shortened(translated(name), 40), value) for name, value in options)
    items = join(html(_OPTION, str(value), when(value == chosen, " selected"), name) for name, value in names)
    pattern = '<label class="menu"><span>{0}</span><select data-action="{1}" aria-label="{0}">{2}</select></label>'
    return html(pattern, title, action, items)


def radios(title: str, action: str, options: Iterable[tuple[object, object]], chosen: object) -> Markup:
    """Draw a radio button for each (name, value)."""
    pattern = '<label><input type="radio" name="{0}" data-action="{0}" value="{1}"{2}>{3}</label>'
    items = join(html(pattern, action, str(value), when(value == chosen, " checked"), name) for name, value in options)
    return html('<fieldset class="radios"><legend>{}</legend>{}</fieldset>', title, items)


def checkbox(title: str, action: str, *, checked: bool) -> Markup:
    pattern = '<label class="check"><input type="checkbox" data-action="{}"{}>{}</label>'
    return html(pattern, action, when(checked, " checked"), title)


def row(*items: object) -> Markup:
    """Draw controls side by side, wrapping as needed."""
    return html('<div class="chips">{}</div>', join(items))


def details(title: object, body: Markup, *, kind: str = "", opened: bool = False) -> Markup:
    return html('<details class="{}"{}><summary>{}</summary>{}</details>', kind, when(opened, " open"), title, body)


def when(condition: object, content: str) -> str:
    """Return `content` if the condition holds, or else an empty string."""
    return content if condition else ""


def _aria_flag(flag: bool) -> str:
    return "true" if flag else "false"


def table(head: Sequence[object], rows: Iterable[Sequence[object]], kind: str = "") -> Markup:
    titles = join(html("<th>{}</th>", title) if title else Markup("<td></td>") for title in head)
    body = join(html("<tr>{}</tr>", join(html("<td>{}</td>", cell) for cell in cells)) for cells in rows)
    whole = html('<table class="plain {}"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>', kind, titles, body)
    return html('<div class="scroll" tabindex="0">{}</div>', whole)


def progress_bar(done: int, total: int, text: str) -> Markup:
    pattern = '<div class="run"><progress value="{}" max="{}" aria-label="{}"></progress><span>{}</span></div>'
    return html(pattern, done, total, Message("Progress"), text)
