"""Sentences that several tabs say."""

from markupsafe import Markup

from promptlab.datasets.dataset import DEFAULT_TUNING_PERCENT
from promptlab.errors import PromptlabError, quoted
from promptlab.metrics import Metrics
from promptlab.prompt import Prompt, describe
from promptlab.reporting.formatting import interval, percent
from promptlab.ui.framework.markup import button, note
from promptlab.ui.framework.visit import NoTuningShareError

NO_PROMPT = note("This waits until the editor's prompt and its model are ready.")


def obstacle(error: PromptlabError) -> Markup:
    """Why a tab has nothing to show, with the way out where there is one."""
    if isinstance(error, NoTuningShareError):
        cost = "Rows that are set aside leave the test figures, so earlier trials no longer compare with new ones."
        offer = button(f"Set {DEFAULT_TUNING_PERCENT}% aside", "share", DEFAULT_TUNING_PERCENT, kind="main")
        return note(f"{error} {cost}", "info", offer)
    return note(error, "caution")


def earlier_prompt(earlier: Prompt, current: Prompt | None) -> str:
    """Names a prompt, and how it differs from the editor's."""
    name = f"{quoted(earlier.template)} on {earlier.model}"
    if current is None:
        return name
    ours, theirs = describe(earlier), describe(current)
    differing = [setting.replace("_", " ") for setting in ours if ours[setting] != theirs[setting]]
    return f"{name}, which differs in its {' and '.join(differing)}" if differing else name


def accuracy_with_interval(metrics: Metrics) -> str:
    return f"{percent(metrics.accuracy)} ({interval(metrics.interval)})"
