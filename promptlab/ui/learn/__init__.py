"""The Learn tab: one file a lesson. All of them use the editor's model."""

from promptlab.ui.framework.part import tabbed
from promptlab.ui.learn.bias import BIAS
from promptlab.ui.learn.exercises import EXERCISES_PART
from promptlab.ui.learn.paradigms import PARADIGMS
from promptlab.ui.learn.pretraining import PRETRAINING
from promptlab.ui.learn.steps import STEPS
from promptlab.ui.learn.vectors import VECTORS

LEARN = tabbed(
    "Learn",
    "lesson",
    {
        "pretraining": PRETRAINING,
        "vectors": VECTORS,
        "paradigms": PARADIGMS,
        "steps": STEPS,
        "bias": BIAS,
        "exercises": EXERCISES_PART,
    },
)
