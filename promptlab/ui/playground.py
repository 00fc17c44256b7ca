"""The Playground tab: one review, and each label word's probability."""

import random

import gradio as gr
from markupsafe import Markup

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.datasets.public import load_split, texts_of
from promptlab.datasets.task import default_task
from promptlab.engine import cautions
from promptlab.engine.plan import Calibration
from promptlab.engine.results import Score
from promptlab.engine.top_tokens import top_tokens
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt import Prompt
from promptlab.reporting import charts
from promptlab.reporting.formatting import duration
from promptlab.ui import answer
from promptlab.ui.context import Action, Context, Visit
from promptlab.ui.data_choice import DataChoice
from promptlab.ui.editor import Editor, examples_of
from promptlab.ui.markup import button, html, join, note, panel
from promptlab.workbench.explain import Explanation, sentences


class Playground:
    def __init__(self, context: Context, editor: Editor, choice: DataChoice, tab: gr.Radio) -> None:
        self._editor, self._choice, self._tab, self._engine, self._jobs = (
            editor,
            choice,
            tab,
            context.engine,
            context.jobs,
        )
        first = next(iter(examples_of("baseline").values()))
        self.text = gr.Textbox(
            first, label="Review", lines=2, max_lines=5, placeholder="Type or paste a review", elem_id="review"
        )
        self.examples, line, self.remarks = panel("examples"), panel("playground-line"), panel("remarks")
        with gr.Column(elem_id="answer"):
            with gr.Row(equal_height=False):
                with gr.Column(scale=3, min_width=300):
                    self.verdict = panel("verdict")
                    self.bars = gr.Plot(show_label=False, container=False, visible=False, elem_id="bars")
                with gr.Column(scale=2, min_width=300):
                    self.guesses = panel("guesses")
            self.reading, self.sentences = panel("reading"), panel("sentences")
        self.outputs = [self.text, tab]
        drawn = [self.examples, self.remarks, self.verdict, self.bars, self.guesses, self.reading, self.sentences]
        context.register(drawn=drawn, text=self.text)
        context.on(editor.preset.change, self._follow_preset, line, [self.text])
        actions: dict[str, Action] = {
            "example": self._example,
            "random": self._random,
            "sample": self._sample,
            "stop": lambda visit, _: self._jobs.stop(visit.subscriber("sample")),
            "explain": self._explain,
        }
        context.on_action([self.examples, self.remarks, self.sentences], actions, line, self.outputs)

    def open_row(self, visit: Visit, data: Dataset, row: int) -> None:
        text = texts_of(data)[row]
        visit[self.text], visit[self._tab] = text, "Playground"
        visit.memory["true label"] = text, None if data.truth[row] == NO_LABEL else data.labels[data.truth[row]]

    def _example(self, visit: Visit, name: str) -> None:
        visit[self.text] = examples_of(visit[self._editor.preset]).get(name, "")

    def _random(self, visit: Visit, _value: str) -> None:
        own = self._choice.own(visit)
        data = own.tuning or own if own else load_split(default_task(), "tuning")
        self.open_row(visit, data, random.randrange(len(data)))

    def _follow_preset(self, visit: Visit) -> None:
        """An example turns into the new preset's. The user's own text stays."""
        for other in default_task().examples.values():
            for name, text in other.items():
                if text == visit[self.text]:
                    self._example(visit, name)

    def _sample(self, visit: Visit, _value: str) -> None:
        calibration = self._engine.calibration(self._editor.read(visit), self._choice.own(visit))
        self._jobs.start(visit.subscriber("sample"), calibration, calibration.size)

    def _explain(self, visit: Visit, _value: str) -> None:
        prompt = self._calibration(visit, self._editor.read(visit))[0].prompt
        visit.memory["explanation"] = work = Explanation(
            self._engine, prompt, visit[self.text], self._choice.own(visit)
        )
        self._jobs.start(visit.subscriber("explain"), work, len(sentences(work.text)))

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
        text, examples = visit[self.text], examples_of(visit[self._editor.preset])
        chips = [button(name, "example", name, kind="on" * (example == text)) for name, example in examples.items()]
        chips.append(button("A random text of yours" if self._choice.own(visit) else "A random IMDB review", "random"))
        known, truth = visit.memory.get("true label", (None, None))
        if truth and known == text:
            chips.append(html('<span id="truth">True label: <b>{}</b></span>', truth))
        visit[self.examples] = html('<div class="chips"><span>Try</span>{}</div>', join(chips))

    def _draw_answer(self, visit: Visit, asked: Prompt, text: str) -> None:
        calibration, remarks = self._calibration(visit, asked)
        prompt = calibration.prompt
        state = "not yet calibrated" if remarks else "calibrated" * (prompt.calibration != "none")
        score, blank = self._engine.score(prompt, text, self._choice.own(visit)), top_tokens(self._engine, prompt, text)
        about_table = set(cautions.about_words(prompt, self._engine.resolve(prompt)[1]))  # these stand on their rows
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
        visit[self.verdict] = answer.verdict(score, state)
        visit.plot(self.bars, score.chart())
        visit[self.guesses] = answer.guesses(blank, charts.colours(prompt.labels))
        visit[self.reading] = answer.reading(blank, score)
        visit[self.sentences] = self._sentences(visit, prompt, text, score)

    def _sentences(self, visit: Visit, prompt: Prompt, text: str, score: Score) -> Markup:
        work, subscriber = visit.memory.get("explanation"), visit.subscriber("explain")
        if work and (work.prompt, work.text) == (prompt, text):
            status = self._jobs.status(subscriber)
            return (visit.progress(status, "sentence") if status else Markup()) + answer.shaded_sentences(score, work)
        if visit.memory.pop("explanation", None):
            self._jobs.stop(subscriber)
        return button("Which sentences decide?", "explain") if len(sentences(text)) > 1 else Markup()

    def _calibration(self, visit: Visit, prompt: Prompt) -> tuple[Calibration, list[Markup]]:
        """The prompt's own if it is ready, or else none and why. A keystroke never starts a sample prior."""
        try:
            calibration = self._engine.calibration(prompt, self._choice.own(visit))
            if calibration.ready:
                return calibration, []
            remark = self._sample_remark(visit, calibration)
        except PromptlabError as error:
            remark = note(f"Not yet calibrated. {error}", "caution")
        return self._engine.calibration(prompt.replace(calibration="none")), [remark]

    def _sample_remark(self, visit: Visit, calibration: Calibration) -> Markup:
        subscriber = visit.subscriber("sample")
        if (status := self._jobs.status(subscriber)) and status.work.name == calibration.name:
            line = note("Not yet calibrated: reading the sample.", "busy", button("Stop", "stop"))
            return line + visit.progress(status, "text")
        wait = duration(calibration.seconds_left())
        cost = f"Not yet calibrated. Reading the sample of {calibration.size} texts takes {wait}."
        return note(self._jobs.failure(subscriber) or cost, "caution", button("Calibrate on the sample", "sample"))
