"""What the lessons share."""

import json
import re
from collections.abc import Callable, Iterable

from markupsafe import Markup

from promptlab.datasets.task import DEFAULT_TASK
from promptlab.engine.results import Score
from promptlab.errors import PromptlabError
from promptlab.host.paths import DATA
from promptlab.model.loading import Model
from promptlab.prompt import Prompt
from promptlab.prompt.presets import preset
from promptlab.reporting.charts import MOST_BARS, colours
from promptlab.reporting.formatting import percent
from promptlab.ui.app.remarks import NO_PROMPT
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.components import fixed, read_asset
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, html, join, note, term

LESSONS = json.loads((DATA / "lessons.json").read_bytes())
_TERM = re.compile(r"\[\[(.+?)\|(.+?)]]")  # in the prose: [[the glossary's id|the words]]


def prose(name: str) -> None:
    text = _TERM.sub(lambda found: term(found[2], found[1]), read_asset(__file__, f"prose/{name}.html"))
    fixed(f'<div class="lesson">{text}</div>')


def lesson_text(visit: Visit, name: str) -> str:
    """What the visitor typed into a lesson's field, or else our text in the prompt's language."""
    typed: str | None = getattr(visit.choices, name)
    return LESSONS["texts"][visit.language][name] if typed is None else typed


def drawn_in(
    view: str, result: Callable[[Visit, Drawing, Prompt], Markup], *fields: str
) -> Callable[[Visit, Drawing], None]:
    """A lesson's drawing: its text fields, and in the panel `view` its result or why there is none."""

    def draw(visit: Visit, drawing: Drawing) -> None:
        drawing.fields.update({name: lesson_text(visit, name) for name in fields})
        try:
            drawing[view] = result(visit, drawing, visit.prompt) if visit.prompt else NO_PROMPT
        except PromptlabError as error:
            drawing[view] = note(error, "error")

    return draw


def drawn_for_model(
    view: str, result: Callable[[Visit, Model], Markup], *fields: str
) -> Callable[[Visit, Drawing], None]:
    """The same for a lesson that needs only the editor's model, whatever state the prompt is in."""

    def draw(visit: Visit, drawing: Drawing) -> None:
        drawing.fields.update({name: lesson_text(visit, name) for name in fields})
        try:
            visit.limits.check_model(visit.draft.model)
            if loading := visit.services.loading(visit.draft.model):
                drawing[view], drawing.waiting = note(loading, "busy"), True
            else:
                drawing[view] = result(visit, visit.engine.models.load(visit.draft.model))
        except PromptlabError as error:
            drawing[view] = note(error, "error")

    return draw


def written_for(visit: Visit, name: str) -> Markup:
    """Offers the preset that a lesson's text is about, if the editor has another task, model or template."""
    draft, prompt = visit.draft, preset(name).prompt
    if (draft.task, draft.model, draft.template) == (DEFAULT_TASK, prompt.model, str(prompt.template)):
        return Markup()
    message = f"The text above is about the {name} preset. The numbers below are your own prompt's."
    return note(message, "caution", button(f"Use {name}", "lesson-preset", name))


def bars(rows: Iterable[tuple[str, float, str]]) -> Markup:
    """Rows of a name, a probability and a colour, on a scale from 0 to 1."""
    pattern = '<li><span>{}</span><span><i style="width:{:.1%};background:{}"></i></span><span>{}</span></li>'
    items = join(html(pattern, name, share, colour, percent(share)) for name, share, colour in rows)
    return html('<ol class="bars">{}</ol>', items)


def word_bars(score: Score) -> Markup:
    palette = colours(list(score.probabilities))
    return bars((word.word, word.probability, palette[word.label]) for word in score.words[:MOST_BARS])
