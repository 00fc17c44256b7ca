"""The exercises. Only the one that was started is checked, so none is solved by accident."""

from contextlib import suppress
from dataclasses import replace

from markupsafe import Markup

from promptlab.errors import PromptlabError
from promptlab.lessons.exercises import EXERCISES, Goal, Outcome
from promptlab.lessons.stereotypes import FIRST_SENTENCE, STEREOTYPES, check_stereotype
from promptlab.messages import Message
from promptlab.prompt.text import single_text
from promptlab.ui.app.part import Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Draft, Sample, Step, Workspace, first_draft
from promptlab.ui.editor.presets import put
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, html, join, note, when
from promptlab.ui.learn.lesson import drawn_in, prose
from promptlab.ui.playground.result import current_result, is_fill_in

_BY_ID = {exercise.id: exercise for exercise in EXERCISES}


def _layout() -> None:
    prose("exercises")
    panel("exercises")


def _begin(visit: Visit, id_: str) -> Workspace:
    """Start an exercise by loading its starting prompt into the editor."""
    exercise = _BY_ID[id_]
    return put(visit, Draft.of(exercise.start, str(exercise.start.task), exercise.preset)).choose(exercise=id_)


def _begin_stereotypes(visit: Visit, _value: str) -> Workspace:
    """Open the Playground on the first sentence of the exercise on stereotypes, with BERT as the model."""
    workspace = visit.workspace.take(Step(first_draft(), Sample(text=FIRST_SENTENCE)))
    visit.outbox.focus = "review-field"
    return replace(workspace, reference=None).choose(exercise=STEREOTYPES.id, tab="playground", fill_in=True)


def _stereotype_outcome(visit: Visit) -> Outcome | None:
    """Compare the Playground's fill-in with its reference. Return None unless both are fill-ins by one model."""
    reference = visit.workspace.reference
    if not (reference and reference.answer is None and is_fill_in(visit) and visit.choices.tab == "playground"):
        return None
    with suppress(PromptlabError):  # the Playground shows it
        if (result := current_result(visit)) and result.model.fingerprint == reference.fingerprint:
            texts = " ".join(reference.texts), single_text(visit.text)
            return check_stereotype(texts, (reference.words, result.words))
    return None


def _draw_in_playground(visit: Visit, drawing: Drawing) -> None:
    """Draw the exercise on stereotypes under the Playground's answer, where it is solved."""
    if visit.choices.exercise != STEREOTYPES.id or not is_fill_in(visit):
        drawing.clear("exercise-line")
        return
    outcome = _stereotype_outcome(visit)
    leave = button(Message("End the exercise"), "end-exercise", kind="quiet")
    feedback = caption(outcome.feedback if outcome else STEREOTYPES.hint)
    drawing["exercise-line"] = html('<div class="finding">{}{}</div>', _heading(visit, STEREOTYPES, leave), feedback)


def _heading(visit: Visit, exercise: Goal, tool: Markup) -> Markup:
    badge = when(exercise.id in visit.workspace.solved, html(' <span class="badge">{}</span>', Message("Solved")))
    return html('<div class="heading"><span><b>{}</b>{}</span>{}</div>', exercise.goal, badge, tool)


def _outcome(visit: Visit) -> Outcome | None:
    """Check the editor's prompt against the open exercise. Return None if no exercise applies."""
    exercise = _BY_ID.get(visit.choices.exercise)
    if not (exercise and visit.prompt and (visit.choices.tab, visit.choices.lesson) == ("learn", "exercises")):
        return None
    try:
        return exercise.check(visit.engine, visit.prompt) if visit.task.id == exercise.start.task else None
    except PromptlabError as error:
        return Outcome(False, error.message)


def _mark_solved(visit: Visit) -> Workspace:
    solved, outcome = visit.workspace.solved, _outcome(visit)
    if visit.choices.exercise == STEREOTYPES.id:
        outcome = _stereotype_outcome(visit)
    is_new = outcome and outcome.solved and visit.choices.exercise not in solved
    return replace(visit.workspace, solved=(*solved, visit.choices.exercise)) if is_new else visit.workspace


def _result(visit: Visit, drawing: Drawing) -> Markup:
    """Draw the list of exercises, with feedback on the one in progress."""
    items, outcome = [], _outcome(visit)
    drawing.waiting |= bool(outcome and visit.activity.board.busy)
    for exercise in EXERCISES:
        now = outcome if exercise.id == visit.choices.exercise else None
        begin = button(Message("Start again") if now else Message("Start"), "exercise", exercise.id)
        about = caption(exercise.hint) + note(now.feedback) if now else ""
        items.append(html("<li>{}{}</li>", _heading(visit, exercise, begin), about))
    items.append(html("<li>{}</li>", _heading(visit, STEREOTYPES, button(Message("Start"), "stereotypes"))))
    return html('<ol class="steps exercises">{}</ol>', join(items))


EXERCISES_PART = Part(
    Message("Exercises"),
    _layout,
    drawn_in("exercises", _result),
    {
        "page-line": {
            "exercise": _begin,
            "stereotypes": _begin_stereotypes,
            "end-exercise": lambda visit, _value: visit.workspace.choose(exercise=""),
        }
    },
    [_mark_solved],
    [_draw_in_playground],
)
