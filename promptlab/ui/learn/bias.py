"""Lesson 5: what a prompt says of no text at all, and what calibration does about it."""

from contextlib import suppress

from markupsafe import Markup

from promptlab.datasets.task import default_task
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt import Prompt
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import percent
from promptlab.ui.context import Context, Visit
from promptlab.ui.editor import Editor, examples_of
from promptlab.ui.learn.lesson import Lesson, prose, word_bars
from promptlab.ui.markup import button, html, join, label_tag, note, panel

_EMPTY = "An empty review"
_FEWEST_ROWS = 100


class Bias(Lesson):
    def __init__(self, context: Context, editor: Editor) -> None:
        self._engine, self._editor = context.engine, editor
        prose("bias")
        self.view, line = panel("bias"), panel("bias-line")
        context.on_action([self.view], {"text": lambda visit, name: visit.memory.update(bias=name)}, line)

    def result(self, visit: Visit, prompt: Prompt) -> Markup:
        texts = {_EMPTY: "", **examples_of(visit[self._editor.preset])}
        chosen = visit.memory["bias"] if visit.memory.get("bias") in texts else _EMPTY
        chips = join(button(name, "text", name, kind="on" * (name == chosen)) for name in texts)
        sides = [
            self._side(title, prompt.replace(calibration=calibration), texts[chosen])
            for title, calibration in (("As the model gives them", "none"), ("Calibrated", "content-free"))
        ]
        shown = note(quoted(texts[chosen], 200) if texts[chosen] else "The model reads only the template.")
        return html(
            '<div class="chips choices"><span>Show</span>{}</div>{}<div class="sides">{}</div>',
            chips,
            shown,
            join(sides),
        )

    def _side(self, title: str, prompt: Prompt, text: str) -> Markup:
        score = self._engine.score(prompt, text)
        verdict = html("{} {}", label_tag(score.label, colours(prompt.labels)[score.label]), percent(score.probability))
        return html("<section><h2>{}: {}</h2>{}{}</section>", title, verdict, word_bars(score), self._on_imdb(prompt))

    def _on_imdb(self, prompt: Prompt) -> Markup:
        """Only where the states exist, and the prompt's labels are IMDB's."""
        with suppress(PromptlabError):
            result = self._engine.plan(prompt, self._engine.dataset(default_task(), "test")).evaluate()
            if result and result.metrics and result.rows >= _FEWEST_ROWS:
                said, true = result.distribution["positive"], result.metrics.confusion[1].sum()
                return note(
                    f"Of {result.rows:,} IMDB test reviews, {percent(true / result.rows)} are positive. This calls "
                    f"{percent(said / result.rows)} positive, and gets {percent(result.metrics.accuracy)} right.",
                    "cost",
                )
        return Markup()
