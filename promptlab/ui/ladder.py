"""The three steps above the tabs, from the tutorial's prompt to a good one."""

from markupsafe import Markup

from promptlab.lessons.ladder import STEPS, recorded_steps
from promptlab.prompt import Prompt
from promptlab.prompt.presets import preset
from promptlab.reporting.formatting import percent
from promptlab.ui.context import Context, Visit
from promptlab.ui.editor import Editor
from promptlab.ui.markup import html, join, panel

_TEXTS = {
    "baseline": ("Tutorial", "Its accuracy on IMDB is low: the top word is nearly always a positive one."),
    "calibrated": ("Calibrate", "Subtract each word's score for an empty review, then average a label's words."),
    "roberta": (
        "Better model and prompt",
        "RoBERTa has read ten times more text, and meets the blank after the review.",
    ),
}


class Ladder:
    def __init__(self, context: Context, editor: Editor) -> None:
        self._editor, self._figures = editor, recorded_steps()
        self.steps = panel("ladder", str(self._markup(preset(STEPS[0]).prompt)))
        context.register(drawn=[self.steps])
        context.on_action([self.steps], {"step": self._climb}, editor.line, editor.outputs)

    def _climb(self, visit: Visit, name: str) -> None:
        """Calibrate keeps the visitor's words, and their model and template too unless it is a step down."""
        editor, target = self._editor, preset(name).prompt
        if name != "calibrated":
            editor.load_preset(visit, name)
        elif visit[editor.preset] == STEPS[-1]:
            editor.load_preset(visit, name)
            del visit.updates[editor.settings["words"]]
        else:
            editor.change(visit, rule=target.rule, calibration=target.calibration)
            if visit[editor.preset] in STEPS:
                visit[editor.preset] = visit.memory["preset"] = name

    def draw(self, visit: Visit) -> None:
        if visit.prompt:
            visit[self.steps] = self._markup(visit.prompt)

    def _markup(self, prompt: Prompt) -> Markup:
        reached = 2 if prompt.model.split("/")[-1].startswith("roberta") else int(prompt.calibration != "none")
        pattern = (
            '<button type="button" class="step {}" data-action="step" data-value="{}" aria-pressed="{}" title="{}">'
            "<span><i>{}</i>{}</span><b>{}</b><small>{}</small></button>"
        )
        steps = []
        for place, name in enumerate(STEPS):
            (title, why), figures = _TEXTS[name], self._figures[name]
            here = "true" if prompt.same_as(preset(name).prompt) else "false"
            hint = f"Accuracy of the {name} preset on all {figures['n']:,} IMDB test reviews"
            kind, mark = ("next", "Next:") if place == reached + 1 else ("", place + 1)
            steps.append(html(pattern, kind, name, here, hint, mark, title, percent(figures["accuracy"]), why))
        return html('<nav class="ladder" aria-label="Three steps to a better prompt">{}</nav>', join(steps))
