"""The glossary: as a page of Learn, and as cards that a term opens from any tab."""

from markupsafe import Markup

from promptlab.lessons.shipped import LESSONS
from promptlab.messages import Message
from promptlab.ui.app.part import Part
from promptlab.ui.framework.components import fixed
from promptlab.ui.framework.markup import html, join


def _meaning(entry: dict[str, str]) -> Markup:
    if "paper" not in entry:
        return html("{}", entry["meaning"])
    return html(
        '{} <a href="{}" target="_blank" rel="noreferrer">{}</a>', entry["meaning"], entry["url"], entry["paper"]
    )


def cards() -> None:
    """Lay out a pop-up card for each term. Call this outside the tabs: a card inside a closed tab cannot open."""
    card = '<div popover id="term-{}"><b>{}</b><br>{}</div>'
    fixed(join(html(card, id_, one["name"], _meaning(one)) for id_, one in LESSONS["glossary"].items()), "terms")


def _layout() -> None:
    entries = join(html("<dt>{}</dt><dd>{}</dd>", one["name"], _meaning(one)) for one in LESSONS["glossary"].values())
    fixed(html("<dl>{}</dl>", entries), "glossary")


GLOSSARY = Part(Message("Glossary"), _layout)
