"""The method in one picture, from the visitor's own prompt and text: template, blank, words, label."""

from markupsafe import Markup

from promptlab.engine.top_tokens import top_tokens
from promptlab.errors import PromptlabError
from promptlab.prompt import Prompt
from promptlab.prompt.slots import MASK, SECOND, TEXT
from promptlab.prompt.text import Pair, Text, parts_of
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import percent, shortened
from promptlab.ui.app.remarks import excerpt, label_tag
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import html, join, term, when
from promptlab.ui.framework.part import Part

_LINES = 3


def _draw(visit: Visit, drawing: Drawing) -> None:
    try:
        drawing["picture"] = _picture(visit, visit.prompt) if visit.prompt else ""
    except PromptlabError:  # the Playground says what is wrong with the text
        drawing.clear("picture")


def _picture(visit: Visit, asked: Prompt) -> Markup:
    engine, text = visit.engine, visit.text
    is_ready = engine.calibration(asked, visit.sample_data).ready
    prompt = asked if is_ready else asked.replace(calibration="none")
    score, palette = engine.score(prompt, text, visit.sample_data), colours(prompt.labels)
    guesses = top_tokens(engine, prompt, text).guesses[:_LINES]
    words = sorted(score.words, key=lambda word: -word.probability)[:_LINES]
    state = when(prompt.calibration != "none", ", calibrated")
    boxes = [
        (html("The {} takes a text", term("template", "template")), _filled(prompt, text)),
        ("The model fills the blank", _lines([(guess.piece, guess.probability) for guess in guesses])),
        (
            html("Only {} count{}", term("your words", "verbalizer"), state),
            _lines([(label_tag(word.word, palette[word.label]), word.probability) for word in words]),
        ),
        ("They vote for a label", _lines([(label_tag(score.label, palette[score.label]), score.probability)])),
    ]
    return html('<ol aria-label="The method">{}</ol>', join(html("<li><h2>{}</h2>{}</li>", *box) for box in boxes))


def _filled(prompt: Prompt, text: Text) -> Markup:
    slots = {
        slot: html("<i>{}</i>", excerpt(own, length=28))
        for slot, own in zip((TEXT, SECOND), parts_of(text), strict=False)
    }
    slots[MASK] = html('<span class="read-blank">{}</span>', MASK)
    parts = prompt.template.pair_parts() if isinstance(text, Pair) else prompt.template.parts
    return html("<p>{}</p>", join(slots.get(part) or shortened(part, 60) for part in parts))


def _lines(rows: list[tuple[str, float]]) -> Markup:
    return join(html('<p class="share"><span>{}</span><span>{}</span></p>', name, percent(p)) for name, p in rows)


PICTURE = Part("The method", lambda: panel("picture"), _draw)
