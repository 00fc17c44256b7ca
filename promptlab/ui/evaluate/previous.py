"""The previous prompt's result, set beside the current one on the rows that both have predicted."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from promptlab.datasets.dataset import NO_LABEL
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.metrics import MIN_ROWS_TO_TELL, Metrics, measure
from promptlab.scoring import Ints
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.drawing import Drawing
from promptlab.workbench.trials import Trial, data_id

_MAX_PROMPTS = 5  # how far back to look for a prompt that has predicted these rows


class Previous(NamedTuple):
    """An earlier prompt's result, small enough to keep for each open page."""

    trial: Trial
    predicted: Ints  # for each row of the data; NO_LABEL where the row is not predicted or cannot test the prompt

    @classmethod
    def of(cls, result: Evaluation) -> "Previous":
        predicted = np.full(len(result.data), NO_LABEL, np.int16)
        predicted[result.labelled] = result.held_out.predicted[result.labelled]
        return cls(Trial.of(result), predicted)

    def metrics_beside(self, result: Evaluation) -> Metrics | None:
        """Return the metrics on those of `result`'s test rows that this prompt has too, unless they are too few."""
        rows = result.labelled[self.predicted[result.labelled] != NO_LABEL]
        if len(rows) < MIN_ROWS_TO_TELL:
            return None
        return measure(result.y_true[rows], self.predicted[rows], len(result.labels), result.positive)


def previous_result(visit: Visit, drawing: Drawing, result: Evaluation) -> Previous | None:
    """Return the latest of the Scoreboard's earlier prompts that has a result on this data. This runs no model."""
    prompts = [trial.prompt for trial in visit.activity.board.earlier[::-1][:_MAX_PROMPTS]]
    prompts = [one for one in prompts if one.labels == result.prompt.labels and not one.same_as(result.prompt)]
    prompts = [one for one in prompts if one.head is one.fitted_head]  # a head without its weights cannot be measured
    wanted = prompts, data_id(result.data)
    if drawing.kept.get("previous for") != wanted:
        drawing.kept["previous for"], drawing.kept["previous"] = wanted, None
        for prompt in prompts:
            with suppress(PromptlabError):  # such as a model that this request may not use
                visit.limits.check_model(prompt.model)
                earlier = visit.chosen_measurement(prompt).result() if prompt.model in visit.engine.models else None
                if earlier and len(earlier.labelled) >= MIN_ROWS_TO_TELL:
                    drawing.kept["previous"] = Previous.of(earlier)
                    break
    return drawing.kept["previous"]
