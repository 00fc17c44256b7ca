"""The exercises, checked at every edit."""

from markupsafe import Markup

from promptlab.errors import PromptlabError
from promptlab.lessons.exercises import EXERCISES, Outcome
from promptlab.prompt import Prompt
from promptlab.ui.context import Context, Visit
from promptlab.ui.editor import Editor
from promptlab.ui.learn.lesson import Lesson, prose
from promptlab.ui.markup import button, html, join, note, panel


class Exercises(Lesson):
    def __init__(self, context: Context, editor: Editor) -> None:
        self._engine = context.engine
        prose("exercises")
        self.view = panel("exercises")
        context.on_action([self.view], {"begin": editor.load_preset}, editor.line, editor.outputs)

    def result(self, visit: Visit, prompt: Prompt) -> Markup:
        solved, items = visit.memory.setdefault("solved", set()), []
        for exercise in EXERCISES:
            try:
                outcome = exercise.check(self._engine, prompt)
            except PromptlabError as error:
                outcome = Outcome(False, str(error))
            if outcome and outcome.solved:
                solved.add(exercise.task)
            rule = f"Change only the {exercise.free} of the {exercise.start} preset."
            begin = button("Start from it", "begin", exercise.start)
            now = note(f"Now: {outcome.finding}", "cost") if outcome else Markup()
            items.append(
                html(
                    '<li class="{}"><b>{}</b>{}{}{}</li>',
                    "solved" * (exercise.task in solved), exercise.task,
                    html(' <span class="badge">Solved</span>') * (exercise.task in solved),
                    note(f"{rule} {exercise.hint}", "info", begin), now,
                )
            )  # fmt: skip
        return html('<ol class="steps exercises">{}</ol>', join(items))
