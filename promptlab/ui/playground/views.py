"""One text's answer as markup: the filled template, the model's top guesses, and the predicted label."""

import json
import re
from collections.abc import Iterator

from markupsafe import Markup

from promptlab.engine.results import Score
from promptlab.engine.top_tokens import Guess, TopTokens
from promptlab.messages import Message, Plural, joined
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import percent, shortened
from promptlab.ui.app.remarks import label_tag
from promptlab.ui.framework.markup import caption, details, html, join, when
from promptlab.workbench.explain import Explanation, support

_FIRST_GUESSES = 5
_MAX_SPLIT_WORDS = 2  # how many multi-token words are spelled out
_VISIBLE_CHARACTERS = 70  # characters at each end of a long text that stay in view
_SPECIAL = re.compile(r"(\[CLS\]|\[SEP\]|</?s>)")
_SPECIAL_HINT = Message("A special token, which tells the model where a text starts or ends")


def heading(title: str, tool: object = "", *, subtitle: str = "") -> Markup:
    pattern = '<div class="heading"><h2 class="numbered">{} <span class="caption">{}</span></h2>{}</div>'
    return html(pattern, title, subtitle, tool)


def reading(blank: TopTokens, score: Score | None) -> Markup:
    """Draw the filled template as the model sees it."""
    pattern = '<span class="read-{}"{}>{}</span>'  # the demonstrations scroll, so the keyboard must reach them
    reachable = Markup(' tabindex="0"')
    parts = join(
        (html(pattern, kind, when(kind == "shown", reachable), _input_part(kind, one)) for kind, one in blank.reading),
        " ",
    )
    remarks = joined(_input_remarks(score) if score else ())
    return html('<div class="reading">{}</div>{}', parts, when(remarks, caption(remarks)))


def _input_remarks(score: Score) -> Iterator[Message]:
    """Say whether the text was truncated, and which label words have several tokens."""
    if score.truncated:
        yield Plural(
            "The text was truncated to {kept:,} of its {n:,} token.",
            "The text was truncated to {kept:,} of its {n:,} tokens.",
            score.tokens,
            kept=score.kept,
        )
    split = [f"{word.word} = {' + '.join(word.pieces)}" for word in score.words if len(word.pieces) > 1]
    named = "; ".join(split[:_MAX_SPLIT_WORDS])
    if len(split) > _MAX_SPLIT_WORDS:
        yield Plural(
            "Scored token by token: {words}; and {n} more word.",
            "Scored token by token: {words}; and {n} more words.",
            len(split) - _MAX_SPLIT_WORDS,
            words=named,
        )
    elif split:
        yield Message("Scored token by token: {words}.", words=named)


def _input_part(kind: str, string: str) -> object:
    """Draw one part of the filled template. Collapse a long text's middle, so that the bars stay in view."""
    if kind in ("template", "shown"):
        parts = enumerate(_SPECIAL.split(string))
        special = '<span class="read-special" title="{}">{}</span>'
        return join(html(special, _SPECIAL_HINT, part) if place % 2 else part for place, part in parts)
    if len(string) <= 3 * _VISIBLE_CHARACTERS:
        return string
    start, end = string[:_VISIBLE_CHARACTERS], string[-_VISIBLE_CHARACTERS:]
    start, end = start.rsplit(" ", 1)[0], end.split(" ", 1)[-1]  # whole words
    return join([start, details("…", join([string[len(start) : len(string) - len(end)]])), end])


def guesses(blank: TopTokens, labels: tuple[str, ...]) -> Markup:
    """Draw the model's most likely words for the blank, with their probabilities."""
    rows = [html("<li>{}{}</li>", _guess(one, labels), caption(percent(one.probability))) for one in blank.guesses]
    rest = html('<ol class="guesses">{}</ol>', join(rows[_FIRST_GUESSES:]))
    if blank.share is not None:
        rest += caption(Message("Your label words together get {share}.", share=percent(blank.share)))
    return html(
        '<h2>{}</h2>{}<ol class="guesses">{}</ol>{}',
        Message("The model's top guesses"),
        caption(Message("probability among all words")),
        join(rows[:_FIRST_GUESSES]),
        details(Message("More. Click a word to add it"), rest, kind="caption"),
    )


def _guess(guess: Guess, labels: tuple[str, ...]) -> Markup:
    """Draw one guess. A word that is not in the verbalizer is a menu of the labels to add it under."""
    if guess.label:
        return html('<b title="{}">{}</b>', Message("Your word for {label}", label=guess.label), guess.piece)
    if guess.word is None:
        return html('<i title="{}">{}</i>', Message("Not a whole word"), guess.piece)
    choices = join(html('<option value="{}">{}</option>', json.dumps([guess.word, label]), label) for label in labels)
    return html(
        '<select class="commands" data-action="add-word" aria-label="{2}">'
        '<option value="" hidden>{0}</option><optgroup label="{3}">{1}</optgroup></select>',
        guess.word,
        choices,
        Message("Add {word} under", word=guess.word),
        Message("Add the word under"),
    )


def verdict(score: Score, rule: str, state: str, reference: Markup) -> Markup:
    """Draw the predicted label and its probability, with `state` as the subtitle, above the reference's answer."""
    tag = label_tag(score.label, colours(list(score.probabilities))[score.label])
    title, meaning = _explain_rule(score, rule)
    answer = html('<p class="verdict" aria-live="polite">{} <b>{}</b></p>', tag, percent(score.probability))
    return heading(title, subtitle=state) + answer + reference + caption(meaning)


def _explain_rule(score: Score, rule: str) -> tuple[Message, Message]:
    """Return the answer's heading, and a caption that says what its probability is a share of."""
    if score.by_words != score.probabilities:
        meaning = Message("probability of the label, from the words' scores, the hidden state and the text's meaning")
        return Message("The learned head decides the label"), meaning
    if rule == "mean":
        meaning = Message("probability of the label, after averaging each label's log-probabilities")
        return Message("The highest mean decides the label"), meaning
    if rule == "sum":
        meaning = Message("probability of the label, after adding up each label's words")
        return Message("The highest sum decides the label"), meaning
    best_bars: dict[str, float] = {}
    for word in sorted(score.words, key=lambda word: -word.probability):
        best_bars.setdefault(word.label, word.probability)
    meaning = Message(
        "this label's best word against each label's best word: {best} ÷ ({bars})",
        best=percent(best_bars[score.label]),
        bars=shortened(" + ".join(map(percent, best_bars.values())), 40),
    )
    return Message("The best word decides the label"), meaning


def shaded_sentences(score: Score, explanation: Explanation) -> Markup:
    """Shade each sentence in the colour of the label that it supports, darker for a larger effect."""
    palette = colours(list(score.probabilities))
    shifts = [support(explanation.whole, one) for one in list(explanation.without)]
    runner_up = max((label for label in palette if label != score.label), key=score.probabilities.__getitem__)
    largest, spans = max(map(abs, shifts), default=0) or 1, []
    for sentence, shift, without in zip(explanation.parts, shifts, explanation.without, strict=False):
        shade = f"{palette[score.label if shift > 0 else runner_up]}{round(140 * abs(shift) / largest):02x}"
        probability = percent(without.probabilities[score.label])
        hint = Message("Without this sentence: {label} {probability}", label=score.label, probability=probability)
        spans.append(html('<span style="background:{}" title="{}">{}</span>', shade, hint, sentence))
    first, second = (label_tag(label, palette[label]) for label in (score.label, runner_up))
    key = [
        Message("Each sentence's colour shows the label it supports: {first} or {second}.", first=first, second=second)
    ]
    if score.truncated:
        key.append(Message("The truncated part is not shown."))
    return html('<p class="shaded">{}</p>{}', join(spans), caption(joined(key)))
