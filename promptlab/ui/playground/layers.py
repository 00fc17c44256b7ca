"""Layer by layer: a row of small columns for each word, in the place of the Playground's bars."""

from markupsafe import Markup

from promptlab.errors import PromptlabError
from promptlab.lessons.layers import label_words_by_layer, words_by_layer
from promptlab.messages import Message
from promptlab.model.model import InputPlan
from promptlab.reporting.charts import colours, leading_words
from promptlab.reporting.formatting import percent
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import caption, html, join, note, select, when
from promptlab.ui.playground.result import Result, sample_for

_ROW = '<li style="--label:{}"><span title="{}">{}</span><span aria-hidden="true">{}</span><span>{}</span></li>'
_COLUMN = '<i class="{}" style="--height:{:.1%}" title="{}"></i>'
_READ_THROUGH_HEAD = Message(
    "The last layer gives the bars. Earlier layers are only read through the final head, which was not trained for "
    "them, so they give a rough picture.",
    code="layers-read-through-head",
)


def layer_view(visit: Visit, drawing: Drawing, result: Result, most: int) -> Markup:
    """Draw the probabilities of the `most` leading words after each layer, with the numbers of one chosen layer."""
    try:
        by_layer = _probabilities(visit, drawing, result)
    except PromptlabError as error:
        return note(error, "error")
    count, palette = len(by_layer[result.bars[0].word]), colours(list(result.labels))
    chosen = visit.choices.layer if 0 < visit.choices.layer < count else count
    words, rows = leading_words(result.bars, result.labels, most), []
    tallest = max(max(by_layer[bar.word]) for bar in words)
    for word, label, _ in words:
        columns = join(_column(layer, p, tallest, chosen) for layer, p in enumerate(by_layer[word], start=1))
        rows.append(html(_ROW, palette[label], label or word, word, columns, percent(by_layer[word][chosen - 1])))
    options = [*((layer, layer) for layer in range(1, count)), (Message("{layer} (last)", layer=count), 0)]
    menu = select(Message("Numbers for layer"), "layer", options, chosen % count)
    axis = html('<p class="axis caption"><span>{}</span><span>{}</span></p>', Message("layer 1"), count)
    return html('<ol class="layers">{}</ol>{}{}{}', join(rows), axis, menu, caption(_READ_THROUGH_HEAD))


def _column(layer: int, probability: float, tallest: float, chosen: int) -> Markup:
    hint = Message("Layer {layer}: {probability}", layer=layer, probability=percent(probability))
    return html(_COLUMN, when(layer == chosen, "chosen"), probability / tallest, hint)


def _probabilities(visit: Visit, drawing: Drawing, result: Result) -> dict[str, list[float]]:
    """Return each word's probability after each layer. The model runs again only if the bars have changed."""
    key = result.prompt, result.text, result.bars
    if drawing.kept.get("layers", (None,))[0] != key:
        if result.score:
            calibration = visit.engine.calibration(result.prompt, sample_for(visit, result.prompt), like=result.text)
            found = label_words_by_layer(calibration, result.text)
        else:
            found = words_by_layer(
                InputPlan(result.model, result.prompt), result.text, [bar.word for bar in result.bars]
            )
        drawing.kept["layers"] = key, found
    return drawing.kept["layers"][1]
