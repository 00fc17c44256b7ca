"""The Compare tab: one list of what was tried, any two of its entries side by side, and ways to take it all away."""

from promptlab.ui.compare.listing import LISTING
from promptlab.ui.compare.saving import SAVING
from promptlab.ui.framework.part import together

COMPARE = together("Compare", [SAVING, LISTING])
