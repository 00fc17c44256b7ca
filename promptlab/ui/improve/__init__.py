"""The Improve tab: tools that choose words and templates. They read tuning rows only."""

from promptlab.ui.framework.part import tabbed
from promptlab.ui.improve.search import SEARCH
from promptlab.ui.improve.sweep import SWEEP
from promptlab.ui.improve.words import WORDS

IMPROVE = tabbed("Improve", "tool", {"words": WORDS, "search": SEARCH, "templates": SWEEP})
