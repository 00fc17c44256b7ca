"""One text's answer as markup: the verdict, the model's own guesses, and what it read."""

import json

from markupsafe import Markup

from promptlab.engine.results import Score
from promptlab.engine.top_tokens import Guess, TopTokens
from promptlab.reporting import charts
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import percent
from promptlab.ui.app.remarks import add_word, label_tag
from promptlab.ui.framework.markup import html, join, when
from promptlab.workbench.explain import Explanation, support

_MOST_BUTTONS = 2


def verdict(score: Score, state: str) -> Markup:
    tag = label_tag(score.label, colours(list(score.probabilities))[score.label])
    caption = "Each word's share of the blank"
    if len(score.words) > charts.MOST_BARS:
        caption = f"The top {charts.MOST_BARS} of {len(score.words):,} words"
    return html(
        '<p class="verdict" aria-live="polite">{} <b>{}</b></p><p class="caption">{}{}</p>',
        tag,
        percent(score.probability),
        caption,
        when(state, f" ({state})"),
    )


def guesses(blank: TopTokens, palette: dict[str, str]) -> Markup:
    rows = [
        html(
            "<li><span>{}</span><span>{}</span><span>{}</span></li>",
            guess.piece,
            percent(guess.probability),
            _adders(guess, palette),
        )
        for guess in blank.guesses
    ]
    share = (
        "The table has no one-token words to compare with these."
        if blank.share is None
        else html("Your words hold <b>{}</b> of all probability.", percent(blank.share))
    )
    return html(
        '<h2>The model\'s own top ten</h2><ol class="guesses">{}</ol><p class="caption">{}</p>', join(rows), share
    )


def _adders(guess: Guess, palette: dict[str, str]) -> Markup:
    if guess.label:
        return html('<span class="caption">yours, {}</span>', label_tag(guess.label, palette[guess.label]))
    if guess.word is None:
        return html('<span class="caption">not a whole word</span>')
    if len(palette) <= _MOST_BUTTONS:
        return join(add_word(guess.word, label, colour, f"+ {label}") for label, colour in palette.items())
    choices = join(html('<option value="{}">{}</option>', json.dumps([guess.word, label]), label) for label in palette)
    return html(
        '<select data-action="add-word" aria-label="Add {0} under"><option value="">add under…</option>{1}</select>',
        guess.word,
        choices,
    )


def reading(blank: TopTokens, score: Score, noun: str) -> Markup:
    parts = join((html('<span class="{}">{}</span>', f"read-{kind}", string) for kind, string in blank.reading), " ")
    length = when(score.truncated, f"The {noun} was cut: the model read {score.kept:,} of its {score.tokens:,} tokens.")
    long = [f"{word.word} = {' + '.join(word.pieces)}" for word in score.words if len(word.pieces) > 1]
    pieces = f" One mask a piece: {'; '.join(long[: charts.MOST_BARS])}." if long else ""
    return html(
        '<h2>What the model reads</h2><p class="caption">{}{}</p><p class="reading">{}</p>', length, pieces, parts
    )


def shaded_sentences(score: Score, explanation: Explanation) -> Markup:
    """Each sentence in the colour of the label that it speaks for, the stronger the more it moves the answer."""
    palette = colours(list(score.probabilities))
    shifts = [support(explanation.whole, one) for one in list(explanation.without)]
    rival = max((label for label in palette if label != score.label), key=score.probabilities.__getitem__)
    largest, spans = max(map(abs, shifts), default=0) or 1, []
    for sentence, shift, without in zip(explanation.parts, shifts, explanation.without, strict=False):
        shade = f"{palette[score.label if shift > 0 else rival]}{round(140 * abs(shift) / largest):02x}"
        hint = f"Without this: {score.label} {percent(without.probabilities[score.label])}"
        spans.append(html('<span style="background:{}" title="{}">{}</span>', shade, hint, sentence))
    key = html("Speaks for {} or {}.", label_tag(score.label, palette[score.label]), label_tag(rival, palette[rival]))
    caption = html('<p class="caption">{}{}</p>', key, when(score.truncated, " Only the part that was read is shown."))
    return html('<h2>Which sentences decide</h2>{}<p class="shaded">{}</p>', caption, join(spans))
