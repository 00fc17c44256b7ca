"""The Learn tab: one file per lesson."""

from promptlab.ui.learn.bias import BIAS
from promptlab.ui.learn.chat import CHAT
from promptlab.ui.learn.contents import with_contents
from promptlab.ui.learn.exercises import EXERCISES_PART
from promptlab.ui.learn.few_labels import FEW_LABELS
from promptlab.ui.learn.glossary import GLOSSARY
from promptlab.ui.learn.in_context import IN_CONTEXT
from promptlab.ui.learn.paradigms import PARADIGMS
from promptlab.ui.learn.pretraining import PRETRAINING
from promptlab.ui.learn.steps import STEPS
from promptlab.ui.learn.vectors import VECTORS

_LESSONS = {
    "pretraining": PRETRAINING,
    "vectors": VECTORS,
    "paradigms": PARADIGMS,
    "steps": STEPS,
    "bias": BIAS,
    "few-labels": FEW_LABELS,
    "in-context": IN_CONTEXT,
    "chat": CHAT,
    "exercises": EXERCISES_PART,
    "glossary": GLOSSARY,
}
LEARN = with_contents(_LESSONS)
