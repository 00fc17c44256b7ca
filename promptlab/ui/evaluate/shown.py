"""The result that Evaluate shows. It only scores states that exist, and never starts the encoder on the data."""

from dataclasses import dataclass

from promptlab.engine.plan import Plan
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.prompt import Prompt
from promptlab.ui.framework.visit import Visit


@dataclass(frozen=True)
class Shown:
    plan: Plan
    limit: int
    result: Evaluation | None


def shown(visit: Visit, prompt: Prompt) -> Shown:
    plan, size = visit.plan(prompt, visit.choices.split), visit.choices.size
    limit = len(plan.data) if size == "all" else min(len(plan.data), int(size))
    return Shown(plan, limit, plan.evaluate(limit))


def shown_result(visit: Visit) -> Evaluation:
    """For a handler."""
    result = shown(visit, visit.read_prompt()).result
    if result is None:
        raise PromptlabError("This prompt has no result yet. Press Start in Evaluate.")
    return result
