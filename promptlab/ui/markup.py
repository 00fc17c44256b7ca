"""Small pieces of HTML. Everything passes through `html`, which escapes what is not already markup."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import gradio as gr
from markupsafe import Markup

STATIC = Path(__file__).parent / "static"


def html(pattern: str, *values: object) -> Markup:
    return Markup(pattern).format(*values)


def join(parts: Iterable[object], separator: str = "") -> Markup:
    return Markup(separator).join(str(part) if not isinstance(part, Markup) else part for part in parts)


def note(message: object, kind: str = "info", *actions: Markup) -> Markup:
    """A quiet line. The kinds are info, busy, caution and error."""
    return html('<p class="note {}" role="status"><span>{}</span>{}</p>', kind, message, join(actions))


def button(text: str, action: str, value: object = "", *, kind: str = "", hint: str = "") -> Markup:
    """A click reaches the Python handler that `Context.on_action` set for `action`."""
    pattern = '<button type="button" class="chip {}" data-action="{}" data-value="{}" title="{}">{}</button>'
    return html(pattern, kind, action, value, hint, text)


def select(title: str, action: str, options: Iterable[tuple[object, object]], chosen: object) -> Markup:
    """A menu of (name, value). A choice reaches Python as a button's click does."""
    items = join(
        html('<option value="{}"{}>{}</option>', value, " selected" * (value == chosen), shortened(str(name), 40))
        for name, value in options
    )
    return html('<label>{0} <select data-action="{1}" aria-label="{0}">{2}</select></label>', title, action, items)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def label_tag(label: str, colour: str) -> Markup:
    return html('<span class="tag"><i style="background:{}"></i>{}</span>', colour, label)


def add_word(word: str, label: str, colour: str, text: str) -> Markup:
    """A button that puts a word into the table, in the browser."""
    pattern = (
        '<button type="button" class="chip add" style="--label:{2}" data-word="{0}" data-label="{1}" '
        'aria-label="Add {0} under {1}" title="Add “{0}” under {1}">{3}</button>'
    )
    return html(pattern, word, label, colour, text)


def table(head: Sequence[object], rows: Iterable[Sequence[object]]) -> Markup:
    def line(cell: str, values: Sequence[object]) -> Markup:
        return html("<tr>{}</tr>", join(html("<{0}>{1}</{0}>", cell, value) for value in values))

    body = join(line("td", row) for row in rows)
    return html(
        '<div class="scroll"><table class="plain"><thead>{}</thead><tbody>{}</tbody></table></div>',
        line("th", head),
        body,
    )


def progress_bar(done: int, total: int, text: str) -> Markup:
    pattern = '<div class="run"><progress value="{}" max="{}" aria-label="Progress"></progress><span>{}</span></div>'
    return html(pattern, done, total, text)


def script(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def panel(elem_id: str, value: str = "") -> gr.HTML:
    """A place for markup whose buttons work."""
    template = '<div class="content">${value}</div>'
    return gr.HTML(
        value, elem_id=elem_id, html_template=template, js_on_load=script("actions.js"), apply_default_css=False
    )


@contextmanager
def fold(title: str, elem_id: str) -> Iterator[None]:
    """A section that starts closed. gr.Accordion builds its contents when it opens, and can miss an update then."""
    with gr.Column(elem_id=elem_id, elem_classes="fold", min_width=0):
        gr.HTML(str(html("<details><summary>{}</summary></details>", title)), js_on_load=None, apply_default_css=False)
        with gr.Column(elem_classes="folded", min_width=0):
            yield
