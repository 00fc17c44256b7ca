"""The Improve tab: tools that choose words and templates on tuning rows, and what a few labels add."""

from promptlab.ui.framework.part import tabbed
from promptlab.ui.improve.curve import CURVE
from promptlab.ui.improve.search import SEARCH
from promptlab.ui.improve.sweep import SWEEP
from promptlab.ui.improve.words import WORDS

IMPROVE = tabbed("Improve", "tool", {"words": WORDS, "search": SEARCH, "templates": SWEEP, "curve": CURVE})
