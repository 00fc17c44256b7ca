"""The Improve tab: find a prompt, choose label words, label rows and train."""

from promptlab.messages import Message
from promptlab.ui.app.part import tabbed, together
from promptlab.ui.improve.baselines import BASELINES
from promptlab.ui.improve.categories import CATEGORIES
from promptlab.ui.improve.find import FIND
from promptlab.ui.improve.head import HEAD
from promptlab.ui.improve.label import LABEL
from promptlab.ui.improve.runs import RUNS
from promptlab.ui.improve.train import TRAIN
from promptlab.ui.improve.trained_models import TRAINED_MODELS
from promptlab.ui.improve.words import WORDS

_TOOLS = {"find": FIND, "words": WORDS, "label": LABEL, "train": together(Message("Train"), [TRAIN, TRAINED_MODELS])}
IMPROVE = together(Message("Improve"), [CATEGORIES, RUNS, HEAD, BASELINES, tabbed(Message("Improve"), "tool", _TOOLS)])
