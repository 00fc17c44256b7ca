"""The reference: an earlier result that the Playground shows beside the current one."""

from dataclasses import replace

from markupsafe import Markup

from promptlab.errors import PromptlabError, quoted
from promptlab.host.trained_models import title_of
from promptlab.lessons.side_by_side import Change, largest_changes, restored, without_rare
from promptlab.messages import Message, joined
from promptlab.prompt.text import parts_of
from promptlab.reporting.formatting import percent
from promptlab.ui.app.part import Handler
from promptlab.ui.app.remarks import NO_PROMPT
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Reference, Workspace
from promptlab.ui.framework.markup import button, caption, html, join, note, when
from promptlab.ui.playground.result import Result, current_result

_CHANGES = 4  # words that rose, and words that fell
_EXCERPT = 42  # characters
_ROW = "<li><span>{}</span>{}</li>"


def _keep(visit: Visit, _value: str) -> Workspace:
    """Store the current result as the reference."""
    if (result := current_result(visit)) is None:
        raise PromptlabError(NO_PROMPT)
    score = result.score
    reference = Reference(
        draft=replace(visit.draft.for_comparing(), calibration=result.prompt.calibration),
        texts=parts_of(visit.text),
        fingerprint=result.model.fingerprint,
        words=without_rare(result.words),
        bars={word.word: word.probability for word in score.words} if score else {},
        answer=(score.label, score.probability) if score else None,
    )
    return replace(visit.workspace, reference=reference)


def _drop(visit: Visit, _value: str) -> Workspace:
    visit.outbox.focus = "weighing"  # the button that had the focus is about to vanish
    return replace(visit.workspace, reference=None)


REFERENCE_ACTIONS: dict[str, Handler] = {"keep-reference": _keep, "drop-reference": _drop}


def _differences(visit: Visit, reference: Reference, result: Result) -> list[str]:
    """Name what the reference had in each place where it differs from the current result."""
    then, now = reference.draft, replace(visit.draft, calibration=result.prompt.calibration)
    found = [
        _excerpt_if_different(" ⇒ ".join(reference.texts), " ⇒ ".join(parts_of(visit.text))),
        when(then.model != now.model, title_of(then.model)),
    ]
    if reference.answer and result.score:
        settings = replace(then, template=now.template, model=now.model).differences(now)
        found.append(_excerpt_if_different(then.template, now.template))
        found.append(when(settings, Message("differs in: {changes}", changes=settings)))
    elif reference.answer:
        found.append(quoted(then.template))
    elif result.score:
        found.append(Message("its own blank filled in"))
    return [one for one in found if one]


def _excerpt_if_different(earlier: str, current: str) -> str:
    """Quote the earlier string around the first place where it differs from the current one."""
    same = next((place for place, letter in enumerate(earlier) if letter != current[place : place + 1]), len(earlier))
    start = max(0, min(same - _EXCERPT // 2, len(earlier) - _EXCERPT))
    return when(earlier != current, quoted(when(start, "…") + earlier[start:], _EXCERPT + 1))


def compared_reference(visit: Visit, result: Result) -> Reference | None:
    """Return the reference, unless it is the current result itself or belongs to another task."""
    reference = visit.workspace.reference
    is_for_task = reference and reference.draft.task == visit.draft.task
    return reference if reference and is_for_task and _differences(visit, reference, result) else None


def legend(visit: Visit, result: Result) -> Markup:
    """Draw the line that says what the reference is, with the button that removes it."""
    reference = visit.workspace.reference
    if reference is None or reference.draft.task != visit.draft.task:
        return Markup()
    message = Message("Kept. Now change the text, the template or the model.", code="reference-kept")
    if differences := _differences(visit, reference, result):
        message = Message("Reference: {differences}", code="reference", differences=joined(differences, ", "))
    return note(message, "info reference", button(Message("Remove"), "drop-reference", kind="quiet"))


def reference_bars(reference: Reference | None, result: Result) -> dict[str, float]:
    """Return the reference's probabilities on the scale of the current bars: among label words, or among all words."""
    if reference is None:
        return {}
    return reference.bars if result.score else restored(reference.words, reference.fingerprint, result.model)


def reference_answer(reference: Reference | None) -> Markup:
    if reference is None or reference.answer is None:
        return Markup()
    label, probability = reference.answer
    return caption(
        Message("Reference: {label} {share}", code="reference-answer", label=label, share=percent(probability))
    )


def changed_words(reference: Reference, result: Result) -> Markup:
    """Draw the words of the vocabulary whose probability rose most and fell most since the reference."""
    before = restored(reference.words, reference.fingerprint, result.model)
    rose, fell = largest_changes(before, result.words, _CHANGES)
    scale = Message("probability among all words")
    lists = _change_list(Message("Rose most"), scale, rose) + _change_list(Message("Fell most"), scale, fell)
    unchanged = Message("No word's probability among all words has changed.", code="no-word-changed")
    if reference.fingerprint != result.model.fingerprint:
        shared = Message("Only words that are one token in both models are compared.", code="shared-words-only")
        return html('<div class="changes">{}</div>{}', lists, caption(shared))
    return html('<div class="changes">{}</div>', lists or caption(unchanged))


def _change_list(title: Message, scale: Message, changes: list[Change]) -> Markup:
    if not changes:
        return Markup()
    rows = join(html(_ROW, one.word, caption(f"{percent(one.before)} → {percent(one.after)}")) for one in changes)
    return html('<div><h2>{}</h2>{}<ol class="guesses">{}</ol></div>', title, caption(scale), rows)
