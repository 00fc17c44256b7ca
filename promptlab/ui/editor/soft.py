"""A soft prompt in the editor: its learned tokens with their nearest words, and its retirement after an edit."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from promptlab.messages import Message
from promptlab.prompt.soft import Soft
from promptlab.ui.app.part import Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, html, join, menu, note, row, table

if TYPE_CHECKING:
    from promptlab.model.soft import LearnedToken

_RETIRED = Message(
    "The soft prompt was retired, because its vectors belong to one template and one model. Undo brings it back.",
    code="soft-prompt-retired",
)


def _before_edit(visit: Visit) -> Soft | None:
    """Return the soft prompt that the editor had, if the last step changed the template or the model."""
    draft, past = visit.draft, visit.workspace.past
    earlier = past[-1].draft if past else draft
    return None if (earlier.template, earlier.model) == (draft.template, draft.model) else earlier.soft


def _retire(visit: Visit) -> Workspace:
    """Drop the vectors once an edit has outdated them. The step before the edit keeps them for Undo."""
    draft, prompt = visit.draft, visit.prompt
    is_edited = draft.soft and draft.soft == _before_edit(visit)
    if not is_edited or (prompt and visit.engine.resolve(prompt)[0].soft_of(prompt)):
        return visit.workspace
    return replace(visit.workspace, draft=replace(draft, **_without_vectors(visit)))


def _without_vectors(visit: Visit) -> dict[str, Any]:
    """Return the changes to the draft that undo a training. Its rows can then count towards an accuracy again.

    They stay excluded if the label words have changed since, because those may have been fitted to the same rows.
    """
    draft = visit.draft
    for trial in visit.workspace.trials:
        if trial.start and (trial.prompt.soft, trial.prompt.words.pairs) == (draft.soft, draft.words):
            return {"soft": None} | {name: getattr(trial.start, name) for name in ("calibration", "priors", "chosen")}
    return {"soft": None}


def _draw(visit: Visit, drawing: Drawing) -> None:
    prompt = visit.prompt
    drawing.clear("soft")
    if prompt and prompt.soft:
        from promptlab.model.soft import learned_tokens  # here, because it imports torch

        model = visit.engine.resolve(prompt)[0]
        tokens = learned_tokens(model, prompt.soft) if model.soft_of(prompt) else []
        remove = button(Message("Remove the vectors"), "drop-soft", kind="quiet")
        title = caption(Message("Soft prompt: the model reads a learned vector in place of each marked token."))
        drawing["soft"] = join([title, row(*map(_token, range(len(tokens)), tokens), remove)]) if tokens else remove
    elif _before_edit(visit) and not visit.draft.soft:
        drawing["soft"] = note(_RETIRED)


def _token(number: int, token: "LearnedToken") -> Markup:
    """Draw a learned token as a button that opens the list of its nearest words."""
    words = table([Message("Nearest words"), Message("Cosine")], [(word, f"{cos:.2f}") for word, cos in token.nearest])
    warning = caption(Message("A learned vector is not a word, so its nearest words say little about what it does."))
    hint = Message("Show the nearest words")
    return menu(html("<mark>{}</mark>", token.piece), f"learned-{number}", words, warning, hint=hint)


SOFT = Part(
    "Soft prompt",
    lambda: panel("soft"),
    _draw,
    {"editor-line": {"drop-soft": lambda visit, _: visit.workspace.edit(**_without_vectors(visit))}},
    [_retire],
)
