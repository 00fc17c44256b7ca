"""What the editor's prompt has learned from data: its priors, and the rows that it was tuned on."""

from contextlib import suppress
from dataclasses import replace

from promptlab.datasets.dataset import NO_LABEL
from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.prompt import Prompt
from promptlab.prompt.chosen import Chosen
from promptlab.states import estimate
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.workbench import suggest


def keep_priors(visit: Visit) -> Workspace:
    """Put the priors from the visitor's own data into the draft, so that they hold for the next file too."""
    prompt, data = visit.prompt, visit.own_data
    if prompt is None or data is None:
        return visit.workspace
    with suppress(PromptlabError):  # the Playground says why it cannot be calibrated
        calibration = visit.engine.calibration(prompt, data)
        if calibration.sample and calibration.ready:
            prompt = calibration.calibrated()
    return replace(visit.workspace, draft=replace(visit.draft, priors=prompt.priors))


def record_comparison(visit: Visit) -> Workspace:
    """Record the rows that a prompt was tuned on, if the visitor changed it after seeing its score on them."""
    draft, before = visit.draft, visit.before.draft
    on_this_file = (trial for trial in visit.trials if trial.source == visit.source)
    scored = [trial.prompt for trial in on_this_file if trial.tuning and trial.origin == "edit"]
    is_in_words = (visit.choices.tab, visit.choices.tool) == ("improve", "words")
    # A head's own result is cross-validated, but Words ranks its suggestions by the very labels.
    has_seen_labels = is_in_words and draft.words != before.words if draft.head else bool(scored)
    if not (has_seen_labels and visit.own_data and draft.task == before.task and draft.differences(before)):
        return visit.workspace
    is_edit = draft.template == before.template or draft.words == before.words
    is_chosen_again = visit.prompt and any(map(visit.prompt.same_as, scored))
    if not (is_edit or is_chosen_again):  # it came whole from elsewhere
        return visit.workspace
    tuning = visit.data("tuning")
    rows = suggest.MAX_ROWS if is_in_words else estimate.MAX_ROWS  # as many as Words or the Scoreboard uses
    shown = tuning.hashes[: min(rows, int((tuning.y_true != NO_LABEL).sum()))]
    chosen = (draft.chosen or Chosen()).with_compared(shown) if shown else draft.chosen
    return replace(visit.workspace, draft=replace(draft, chosen=chosen))


def exportable_prompt(visit: Visit) -> Prompt:
    """Return the editor's prompt with the priors that it needs to give the same answers elsewhere."""
    prompt = visit.read_prompt()
    if prompt.head and not prompt.fitted_head:
        raise PromptlabError(
            Message(
                "The head is not fitted to this prompt yet. Wait for it, or press “Use the words alone”.",
                code="head-not-fitted",
            )
        )
    if prompt.calibration != "sample":
        return prompt.replace(priors=())
    calibration = visit.engine.calibration(prompt, visit.sample_data)
    if calibration.ready:
        return calibration.calibrated()
    if visit.task.is_public:  # it names its task, whose sample is the same anywhere
        return prompt.replace(priors=())
    raise PromptlabError(
        Message(
            "This prompt is not yet calibrated. Press “Calibrate on the sample” in the Playground first.",
            code="calibrate-before-sharing",
        )
    )
