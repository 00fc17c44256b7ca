"""The head that learns as the visitor labels. It is fitted again after each label, and after an edit retires it."""

from dataclasses import replace

from markupsafe import Markup

from promptlab.datasets.dataset import Dataset
from promptlab.engine.head import (
    HeadFit,
    auxiliary_models,
    cross_validation,
    labelling_of,
    rows_to_learn_from,
    source_of,
)
from promptlab.engine.scorer import head_for
from promptlab.errors import PromptlabError
from promptlab.messages import Message, joined
from promptlab.model import auxiliary
from promptlab.prompt.head import LearnedHead
from promptlab.serving.jobs import Owner
from promptlab.ui.app.part import PAGE_LINE, Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Step, Workspace
from promptlab.ui.framework.markup import button, note, notes
from promptlab.ui.improve import runs
from promptlab.workbench.trials import Tally, Trial

_DROPPED = Message(
    "The learned head was retired, because it belongs to the prompt as it was. Undo brings it back.",
    code="head-dropped",
)


def scoreboard_owner(visit: Visit) -> Owner:
    """Return the owner of the page's Scoreboard job, which also fits a head when that takes time."""
    return Owner(visit.activity.page, "scoreboard")


def _answering_head(visit: Visit) -> LearnedHead | None:
    return head_for(visit.engine.resolve(visit.prompt)[0], visit.prompt) if visit.prompt else None


def _rows(visit: Visit) -> Dataset | None:
    """Return the rows that a head for the editor's prompt would learn from, or None without a file that fits."""
    data = visit.own_data
    return rows_to_learn_from(data) if visit.prompt and data and not visit.lacks_prompt else None


def _learns_from(visit: Visit, head: LearnedHead, rows: Dataset) -> bool:
    """Return whether the head was fitted on this file, and all its labels are here or were removed in this browser.

    Any other head knows labels that a new fit would lose, so it stays as it is.
    """
    if head.source != source_of(rows):
        return False
    if head.labelling == labelling_of(rows):
        return True
    taught = {rows.hashes[row] for row in head.cross_validated(rows.hashes)[0].tolist()}
    return all(text in visit.workspace.labels or text not in rows.unlabelled_texts for text in taught)


def learned_rows(visit: Visit) -> Dataset | None:
    """Return the rows that the editor's head learns from, or None if no head of this file gives the answers."""
    head, rows = _answering_head(visit), _rows(visit)
    return rows if head and rows and _learns_from(visit, head, rows) else None


def due_fit(visit: Visit) -> HeadFit | None:
    """Plan a fit if the head is retired, or if the labels that it learns from have changed."""
    if not (visit.prompt and visit.prompt.head) or runs.running(visit) or (rows := _rows(visit)) is None:
        return None
    head = _answering_head(visit)
    if head and (head.labelling == labelling_of(rows) or not _learns_from(visit, head, rows)):
        return None
    return HeadFit(visit.engine, visit.prompt, rows)


def keep_fitted(visit: Visit) -> Workspace:
    """Put a newly fitted head into the editor. That is no edit, so it adds no step for Undo."""
    try:
        fit = due_fit(visit)
    except PromptlabError:  # the Scoreboard says why
        return visit.workspace
    if fit is None:
        return _without_outdated_weights(visit)
    job = visit.services.jobs.find(scoreboard_owner(visit))
    fitted = job.outcome if job and job.key == fit.key else None
    if fitted is None and fit.is_quick:
        fit.finish()
        fitted = fit.outcome
    if fitted is None:
        return visit.workspace
    prompt, problems = fitted
    if problems:
        visit.outbox.message = notes(problems, "caution")
    workspace, source = visit.workspace, source_of(fit.data)
    return replace(
        workspace,
        draft=replace(visit.draft, head=prompt.head, priors=prompt.priors),
        past=_without_weights(workspace.past, source),
        future=_without_weights(workspace.future, source),
    )


def _without_weights(steps: tuple[Step, ...], source: str) -> tuple[Step, ...]:
    """Retire this file's older heads, which would fill the browser's storage. Undo fits them again."""
    return tuple(
        replace(step, draft=replace(step.draft, head=LearnedHead()))
        if step.draft.head and step.draft.head.source == source
        else step
        for step in steps
    )


def _without_outdated_weights(visit: Visit) -> Workspace:
    """Drop the weights of a head that an edit has retired. On a task, nothing fits it again, so drop it whole."""
    if not (visit.prompt and visit.prompt.head) or _answering_head(visit):
        return visit.workspace
    if visit.task.is_public:
        visit.outbox.message = note(_DROPPED)
    return replace(visit.workspace, draft=replace(visit.draft, head=None if visit.task.is_public else LearnedHead()))


def cross_validated_trial(visit: Visit, rows: Dataset) -> Trial | None:
    """Return the head's cross-validated result, which needs no model. Return None if no labelled row counts."""
    assert visit.prompt
    tested, correct = cross_validation(visit.prompt, rows)
    tally = Tally.of(rows, tested, correct)
    return Trial.on(rows, visit.prompt, tally, source=visit.source) if tally else None


def offer(visit: Visit) -> Markup:
    """Offer a head for this file's labels, unless one learns from them already."""
    rows = _rows(visit)
    if rows is None or learned_rows(visit) or (visit.draft.head and not _answering_head(visit)):
        return Markup()
    sentences = [Message("Your labels test the editor's prompt, but do not teach it.", code="labels-teach-nothing")]
    if missing := auxiliary.downloads(auxiliary_models(rows, len(visit.labels))):
        sentences.append(Message("The first head downloads {models}.", models=joined(missing, ", ")))
    return notes(sentences) + button(Message("Learn a head from them"), "learn-head")


HEAD = Part(
    "Head",
    actions={PAGE_LINE: {"learn-head": lambda visit, _: visit.workspace.edit(head=LearnedHead())}},
    settle=[keep_fitted],
)
