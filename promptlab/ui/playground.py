"""The Playground tab: one review, and each label word's probability."""

import random
from dataclasses import replace

import gradio as gr
from markupsafe import Markup

from promptlab import cautions
from promptlab.blank import Blank, Guess, look_into_blank
from promptlab.datasets.imdb import load_imdb
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt import Prompt
from promptlab.prompt_file import preset, presets
from promptlab.results import Score
from promptlab.ui import charts
from promptlab.ui.context import Context, Visit
from promptlab.ui.editor import Editor
from promptlab.ui.markup import add_word, button, colours, html, join, label_tag, note, panel
from promptlab.wording import duration, percent

_MOST_BUTTONS = 2


class Playground:
    def __init__(self, context: Context, editor: Editor) -> None:
        self._context, self._editor, self._lab = context, editor, context.lab
        first = next(iter(preset("baseline").examples.values()))
        self.text = gr.Textbox(
            first, label="Review", lines=2, max_lines=5, placeholder="Type or paste a review", elem_id="review"
        )
        self.examples = panel("examples")
        self.remarks = panel("remarks")
        with gr.Column(elem_id="answer") as self.answer:
            with gr.Row(equal_height=False):
                with gr.Column(scale=3, min_width=300):
                    self.verdict = panel("verdict")
                    self.bars = gr.Plot(show_label=False, container=False, visible=False, elem_id="bars")
                with gr.Column(scale=2, min_width=300):
                    self.guesses = panel("guesses")
            self.reading = panel("reading")
        context.register(
            drawn=[self.examples, self.remarks, self.verdict, self.bars, self.guesses, self.reading], text=self.text
        )
        context.on(editor.preset.change, self._follow_preset, [self.text])
        actions = {"example": self._example, "random": self._random, "sample": self._sample, "stop": self._stop}
        context.on_action([self.examples, self.remarks], actions, [self.text])

    def open_text(self, visit: Visit, text: str, truth: str | None) -> None:
        visit[self.text] = text
        visit.memory["true label"] = text, truth

    def _example(self, visit: Visit, name: str) -> None:
        visit[self.text] = preset(visit[self._editor.preset]).examples.get(name, "")

    def _random(self, visit: Visit, _value: str) -> None:
        try:
            data = load_imdb("tuning")
        except PromptlabError as error:
            visit.memory["no random text"] = str(error)
            return
        row = random.randrange(len(data))
        self.open_text(visit, (data.texts or [])[row], data.labels[data.truth[row]])

    def _follow_preset(self, visit: Visit) -> None:
        """An example turns into the new preset's. The user's own text stays."""
        for other in presets().values():
            for name, text in other.examples.items():
                if text == visit[self.text]:
                    self._example(visit, name)

    def _sample(self, visit: Visit, _value: str) -> None:
        calibration = self._lab.calibration(self._editor.read(visit))
        self._context.jobs.start((visit.visitor, "sample"), calibration, calibration.size)

    def _stop(self, visit: Visit, _value: str) -> None:
        self._context.jobs.stop((visit.visitor, "sample"))

    def draw(self, visit: Visit) -> None:
        self._draw_examples(visit)
        try:
            if visit.prompt is None:
                visit[self.remarks] = html('<i class="stale"></i>')
            else:
                self._draw_answer(visit, visit.prompt, visit[self.text] or "")
        except PromptlabError as error:
            visit[self.remarks] = note(error, "error stale")

    def _draw_examples(self, visit: Visit) -> None:
        text, examples = visit[self.text], preset(visit[self._editor.preset]).examples
        chips = [button(name, "example", name, kind="on" * (example == text)) for name, example in examples.items()]
        chips.append(button("A random IMDB review", "random"))
        known, truth = visit.memory.get("true label", (None, None))
        if truth and known == text:
            chips.append(html('<span id="truth">True label: <b>{}</b></span>', truth))
        problem = visit.memory.pop("no random text", None)
        visit[self.examples] = html(
            '<div class="chips"><span>Try</span>{}</div>{}', join(chips), note(problem, "error") if problem else ""
        )

    def _draw_answer(self, visit: Visit, asked: Prompt, text: str) -> None:
        remarks = self._sample_remarks(visit, asked)
        prompt = replace(asked, calibration="none") if remarks else asked
        score, blank = self._lab.score(prompt, text), look_into_blank(self._lab, prompt, text)
        about_table = set(cautions.about_words(prompt, self._lab.resolve(prompt)[1]))  # these stand on their rows
        remarks += [note(warning, "caution") for warning in score.warnings if warning not in about_table]
        tallest = max(score.words, key=lambda word: word.probability)
        if score.probabilities[tallest.label] < score.probability:
            remarks.append(
                note(
                    f"The tallest bar, {quoted(tallest.word)}, does not win: under the {prompt.rule} rule "
                    f"all of a label's words count, and together those of {quoted(score.label)} score higher."
                )
            )
        visit[self.remarks] = join(remarks)
        visit[self.verdict] = _verdict(
            score, "not yet calibrated" if prompt is not asked else "calibrated" * (prompt.calibration != "none")
        )
        visit.plot(self.bars, charts.word_bars(score))
        visit[self.guesses] = _guesses(blank, colours(prompt.labels))
        visit[self.reading] = _reading(blank, score)

    def _sample_remarks(self, visit: Visit, prompt: Prompt) -> list[Markup]:
        """Nothing, unless a sample prior is still to be computed. A keystroke never starts that."""
        jobs, subscriber = self._context.jobs, (visit.visitor, "sample")
        try:
            calibration = self._lab.calibration(prompt)
        except PromptlabError as error:
            return [note(f"Not yet calibrated. {error}", "caution")]
        if calibration.ready:
            return []
        status = jobs.status(subscriber)
        if status and status.work.name == calibration.name:
            return [
                note("Not yet calibrated: reading the sample.", "busy", button("Stop", "stop")),
                visit.progress(status),
            ]
        wait = duration(calibration.seconds_left())
        cost = f"Not yet calibrated. Reading the sample of {calibration.size} texts takes {wait}."
        return [note(jobs.failure(subscriber) or cost, "caution", button("Calibrate on the sample", "sample"))]


def _verdict(score: Score, state: str) -> Markup:
    tag = label_tag(score.label, colours(list(score.probabilities))[score.label])
    shown = (
        f"the top {charts.MOST_BARS} of {len(score.words):,} label words"
        if len(score.words) > charts.MOST_BARS
        else "each label word"
    )
    caption = f"Probability of {shown} in the blank, among the table's words{f' ({state})' if state else ''}"
    return html(
        '<p class="verdict" aria-live="polite">{} <b>{}</b></p><p class="caption">{}</p>',
        tag,
        percent(score.probability),
        caption,
    )


def _guesses(blank: Blank, palette: dict[str, str]) -> Markup:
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
        else html("Your words hold <b>{}</b> of the whole vocabulary's probability.", percent(blank.share))
    )
    return html(
        '<h2>The model\'s own top ten</h2><ol class="guesses">{}</ol><p class="caption">{}</p>', join(rows), share
    )


def _adders(guess: Guess, palette: dict[str, str]) -> Markup:
    if guess.label:
        return html('<span class="caption">in the table, {}</span>', label_tag(guess.label, palette[guess.label]))
    if guess.word is None:
        return html('<span class="caption">not a whole word</span>')
    if len(palette) <= _MOST_BUTTONS:
        return join(add_word(guess.word, label, colour, f"+ {label}") for label, colour in palette.items())
    choices = join(html('<option value="{0}">{0}</option>', label) for label in palette)
    return html(
        '<select data-word="{0}" aria-label="Add {0} under"><option value="">add under…</option>{1}</select>',
        guess.word,
        choices,
    )


def _reading(blank: Blank, score: Score) -> Markup:
    parts = join((html('<span class="{}">{}</span>', f"read-{kind}", string) for kind, string in blank.reading), " ")
    length = (
        f"The review was cut: the model read {score.kept:,} of its {score.tokens:,} tokens."
        if score.truncated
        else f"All {score.tokens:,} tokens of the review were read."
    )
    long = [f"{word.word} = {' + '.join(word.pieces)}" for word in score.words if len(word.pieces) > 1]
    pieces = f" One mask a piece: {'; '.join(long[: charts.MOST_BARS])}." if long else ""
    return html(
        '<h2>What the model reads</h2><p class="caption">{}{}</p><p class="reading">{}</p>', length, pieces, parts
    )
