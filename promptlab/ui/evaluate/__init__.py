"""The Evaluate tab: the test figures and the matrix, then where the prompt fails."""

from promptlab.ui.evaluate.cells import CELLS
from promptlab.ui.evaluate.own_data import OWN_DATA_PART
from promptlab.ui.evaluate.run import RUN
from promptlab.ui.evaluate.scores import SCORES
from promptlab.ui.framework.part import tabbed, together

EVALUATE = together("Evaluate", [OWN_DATA_PART, RUN, tabbed("Details", "detail", {"cells": CELLS, "scores": SCORES})])
