"""The Compare tab: the history of prompts, and the saved trials."""

from promptlab.ui.compare.history import HISTORY
from promptlab.ui.compare.trials import TRIALS
from promptlab.ui.framework.part import together

COMPARE = together("Compare", [HISTORY, TRIALS])
