"""The demonstrations: a list that can be sampled from the tuning set, edited and reordered.

A button names its demonstration by the text's hash, because the list may change while a click is on its way.
"""

import random
from contextlib import suppress
from dataclasses import replace
from functools import partial

from markupsafe import Markup

from promptlab.datasets.dataset import text_hash
from promptlab.engine.demonstrations import with_drawn
from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.prompt.demonstrations import Demonstration, Demonstrations, read_demonstrations
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import excerpt
from promptlab.ui.app.part import Part
from promptlab.ui.app.remarks import label_tag
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, html, join, menu, row, when

_SHOTS = (1, 2, 4, 8)
_ICON = (
    '<button type="button" class="chip quiet" data-action="{0}" data-value="{1}" aria-label="{2}" title="{2}" '
    'aria-disabled="{3}">{4}</button>'
)


def _id(one: Demonstration) -> str:
    return text_hash(one.text).hex()


def _with_demonstrations(visit: Visit, demonstrations: object) -> Workspace:
    return visit.workspace.edit(demonstrations=read_demonstrations(demonstrations))


def _sampled(visit: Visit, shots: int, seed: int) -> Demonstrations:
    """Draw `shots` rows of each label. Refuse them if they leave the text less room than one of them takes."""
    prompt = replace(visit.draft, demonstrations=()).prompt()  # the old ones may be what makes it invalid
    visit.limits.check_model(prompt.model)
    tokenizer = visit.engine.resolve(prompt)[0].tokenizer
    drawn, limit = with_drawn(tokenizer, prompt, visit.data("tuning"), shots, seed), tokenizer.limit(prompt)
    with suppress(PromptlabError):  # they leave no room at all
        tokens = tokenizer.fill(drawn, "")
        if limit - len(tokens.ids) >= len(tokens.demonstrations) / len(drawn.demonstrations):
            return drawn.demonstrations
    raise PromptlabError(
        Message(
            "With {shots} per label, too few of the {limit:,} tokens would remain for the text.",
            code="sample-too-long",
            shots=shots,
            limit=limit,
        )
    )


def _offer_samples(visit: Visit, _value: str) -> Workspace:
    """Offer the sizes of sample that fit. Each button carries its seed, so it draws the rows that were checked."""
    seed, sizes, why_no_more = random.getrandbits(32), [], Markup()
    try:
        for shots in _SHOTS:
            _sampled(visit, shots, seed)
            sizes.append(button(Message("{shots} per label", shots=shots), "draw-demonstrations", f"{shots} {seed}"))
    except PromptlabError as error:
        if not sizes:
            raise
        why_no_more = caption(error)
    visit.outbox.message = caption(Message("Pick random rows from the tuning set.")) + row(*sizes) + why_no_more
    visit.outbox.focus = "shown-line"
    return visit.workspace


def _sample(visit: Visit, offer: str) -> Workspace:
    """Replace the demonstrations with a sample that was offered."""
    shots, _, seed = offer.partition(" ")
    visit.outbox.focus = "shown"
    return _with_demonstrations(visit, _sampled(visit, max(1, int(shots)), int(seed or 0)))


def _add(visit: Visit, label: str) -> Workspace:
    """Add the Playground's text if it fits. If it is a demonstration already, move it to the end with this label."""
    if not visit.text:
        raise PromptlabError(
            Message("There is no text to add. Type one in the Playground first.", code="no-text-to-demonstrate")
        )
    others = [one for one in visit.draft.demonstrations if one.text != visit.text]
    added = _with_demonstrations(visit, [*others, (visit.text, label)])
    if visit.prompt and (error := replace(visit, workspace=added).checked.error):
        raise PromptlabError(
            Message("The text was not added. {reason}", code="demonstration-not-added", reason=error.message)
        )
    return added


def _remove(visit: Visit, id_: str) -> Workspace:
    return _with_demonstrations(visit, [one for one in visit.draft.demonstrations if _id(one) != id_])


def _move(step: int, visit: Visit, id_: str) -> Workspace:
    """Move a demonstration `step` places down the list, or up if `step` is negative."""
    shown = list(visit.draft.demonstrations)
    if id_ in (ids := [_id(one) for one in shown]):
        place = ids.index(id_)
        shown.insert(max(0, place + step), shown.pop(place))
    return _with_demonstrations(visit, shown)


def _shuffle(visit: Visit, _value: str) -> Workspace:
    """Shuffle the demonstrations into a different order, if there is one."""
    shown = list(visit.draft.demonstrations)
    while len(set(shown)) > 1 and tuple(shown) == visit.draft.demonstrations:
        random.shuffle(shown)
    return _with_demonstrations(visit, shown)


def _draw(visit: Visit, drawing: Drawing) -> None:
    shown, labels = visit.draft.demonstrations, visit.labels
    palette = colours(labels)
    add_buttons = [button(label, "add-demonstration", label) for label in labels]
    drawing.fields["demonstrations_summary"] = str(len(shown)) if shown else Message("none")
    drawing["shown-controls"] = row(
        button(Message("Sample"), "offer-samples", kind="quiet"),
        menu(Message("Add the current text"), "add-menu", caption(Message("With which label?")), *add_buttons),
        when(len(shown) > 1, button(Message("Shuffle"), "shuffle-demonstrations", kind="quiet repeats")),
        when(shown, button(Message("Remove all"), "clear-demonstrations", kind="quiet")),
    )
    items = [_list_item(one, place, len(shown), palette.get(one.label, "gray")) for place, one in enumerate(shown)]
    about = Message("Labelled examples that go before each text, in your template. Accuracy excludes their rows.")
    drawing["shown"] = html('<ol class="shown">{}</ol>', join(items)) if shown else caption(about)


def _list_item(one: Demonstration, place: int, count: int, colour: str) -> Markup:
    def icon(sign: str, action: str, title: str, *, on: bool = True) -> Markup:
        return html(_ICON, action, _id(one), title, str(not on).lower(), sign)

    number = place + 1
    tools = [
        icon("↑", "raise-demonstration", Message("Move demonstration {number} up", number=number), on=place > 0),
        icon(
            "↓", "lower-demonstration", Message("Move demonstration {number} down", number=number), on=place < count - 1
        ),
        icon("×", "remove-demonstration", Message("Remove demonstration {number}", number=number)),
    ]
    text = excerpt(one.text, length=160)
    return html(
        "<li><p>{} {}</p>{}</li>",
        label_tag(one.label, colour),
        html('<span class="caption">{}</span>', text),
        join(tools),
    )


DEMONSTRATIONS = Part(
    "Demonstrations",
    lambda: panel("shown-controls", "shown-line", "shown"),
    _draw,
    {
        "shown-line": {
            "offer-samples": _offer_samples,
            "draw-demonstrations": _sample,
            "add-demonstration": _add,
            "remove-demonstration": _remove,
            "raise-demonstration": partial(_move, -1),
            "lower-demonstration": partial(_move, 1),
            "shuffle-demonstrations": _shuffle,
            "clear-demonstrations": lambda visit, _: _with_demonstrations(visit, ()),
        }
    },
)
