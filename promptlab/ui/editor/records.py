"""What the editor's prompt has learned from data: its priors, and the rows whose labels chose it."""

from contextlib import suppress
from dataclasses import replace
from itertools import compress

from promptlab.datasets.dataset import NO_LABEL
from promptlab.errors import PromptlabError
from promptlab.prompt import Prompt, chosen_on
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.workbench.trials import data_id

_MOST_ROWS_READ = 1_200  # of a tuning set, by any tool


def keep_records(visit: Visit) -> Workspace:
    """On the visitor's own data they go into the draft, so that they hold for the next file too."""
    prompt, data = visit.prompt, visit.own_data
    if prompt is None or data is None:
        return visit.workspace
    with suppress(PromptlabError):  # the Playground says why it cannot be calibrated
        calibration = visit.engine.calibration(prompt, data)
        if calibration.sample and calibration.ready:
            prompt = calibration.calibrated()
    if data.tuning:
        tuning_id = data_id(data.tuning)
        if sum(entry.data_id == tuning_id for entry in visit.workspace.history) > 1:  # prompts were compared on them
            labelled = data.tuning.truth[:_MOST_ROWS_READ] != NO_LABEL
            prompt = chosen_on(prompt, compress(data.tuning.hashes, labelled))
    return replace(visit.workspace, draft=replace(visit.draft, priors=prompt.priors, chosen=prompt.chosen))


def to_take_away(visit: Visit) -> Prompt:
    """The prompt that gives the page's answers elsewhere."""
    prompt = visit.read_prompt()
    if prompt.calibration != "sample":
        return prompt.replace(priors=())
    calibration = visit.engine.calibration(prompt, visit.sample_data)
    if calibration.ready:
        return calibration.calibrated()
    if visit.task.is_public:  # it names its task, whose sample is the same anywhere
        return prompt.replace(priors=())
    raise PromptlabError("This prompt is not yet calibrated. Press “Calibrate on the sample” in the Playground first.")
