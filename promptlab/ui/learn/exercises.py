"""The exercises, checked at every edit."""

from dataclasses import replace

from markupsafe import Markup

from promptlab.errors import PromptlabError
from promptlab.lessons.exercises import EXERCISES, Exercise, Outcome
from promptlab.prompt import Prompt
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, html, join, note
from promptlab.ui.framework.part import Part
from promptlab.ui.learn.lesson import drawn_in, prose


def _layout() -> None:
    prose("exercises")
    panel("exercises")


def _outcome(visit: Visit, exercise: Exercise, prompt: Prompt) -> Outcome | None:
    try:
        return exercise.check(visit.engine, prompt)
    except PromptlabError as error:
        return Outcome(False, str(error))


def _mark_solved(visit: Visit) -> Workspace:
    solved = visit.workspace.solved
    if (visit.choices.tab, visit.choices.lesson) == ("learn", "exercises") and visit.prompt:
        for exercise in EXERCISES:
            if exercise.id not in solved and (outcome := _outcome(visit, exercise, visit.prompt)) and outcome.solved:
                solved = (*solved, exercise.id)
    return replace(visit.workspace, solved=solved)


def _result(visit: Visit, _drawing: Drawing, prompt: Prompt) -> Markup:
    items = []
    for exercise in EXERCISES:
        outcome = _outcome(visit, exercise, prompt)
        badge = Markup(' <span class="badge">Solved</span>') if exercise.id in visit.workspace.solved else ""
        rule = f"Change only the {exercise.free} of the {exercise.start} preset. {exercise.hint}"
        now = note(f"Now: {outcome.finding}") if outcome else ""
        begin = note(rule, "info", button("Start from it", "lesson-preset", exercise.start))
        items.append(html("<li><b>{}</b>{}{}{}</li>", exercise.task, badge, begin, now))
    return html('<ol class="steps exercises">{}</ol>', join(items))


EXERCISES_PART = Part("Exercises", _layout, drawn_in("exercises", _result), settle=[_mark_solved])
