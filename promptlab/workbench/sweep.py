"""Several templates on exactly the same tuning rows, for the command line."""

import time
from collections.abc import Generator, Sequence
from dataclasses import replace

from promptlab.datasets.dataset import Dataset
from promptlab.engine.engine import Engine
from promptlab.engine.plan import Plan
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt import Prompt

MOST_TEMPLATES = 12
_STEP = 40  # rows that one template reads before the next has its turn


def listed_templates(templates: Sequence[str]) -> list[str]:
    wanted = list(dict.fromkeys(template.strip() for template in templates if template.strip()))
    if not 0 < len(wanted) <= MOST_TEMPLATES:
        raise PromptlabError(f"A sweep takes 1 to {MOST_TEMPLATES} templates, not {len(wanted):,}.")
    return wanted


class Sweep:
    def __init__(
        self, engine: Engine, prompt: Prompt, templates: Sequence[str], tuning: Dataset, *, estimate: bool = False
    ) -> None:
        """With `estimate`, a template is measured exactly only where the method does not suit it."""
        wanted = listed_templates(templates)
        if not tuning.is_tuning or not tuning.labels:
            raise PromptlabError("A sweep needs a tuning set with true labels.", "data")
        plans = {}
        for template in wanted:
            try:
                plan = engine.plan(prompt.replace(template=template), tuning)
            except PromptlabError as error:
                raise PromptlabError(f"{quoted(template)}: {error}") from error
            plans[plan.name] = (estimate and engine.estimates.plan(plan)) or plan
        self.plans: list[Plan] = list(plans.values())
        self._seconds = dict.fromkeys(self.plans, 0.0)

    def done(self, limit: int) -> int:
        """The rows that have been read, over all templates."""
        return sum(min(limit, _asked(plan, limit).done) for plan in self.plans)

    def seconds_for(self, limit: int) -> float:
        """Of the exact passes."""
        return sum(plan.seconds_for(limit) for plan in self.plans if not plan.preparation)

    def run(self, limit: int) -> Generator[None, None, None]:
        """The templates take turns, so that a prepared row serves them all before it makes way for others."""
        for start in range(0, limit, _STEP):
            stop = min(limit, start + _STEP)
            for plan in self.plans:
                if plan.preparation:
                    yield from plan.preparation.load(range(start, stop))
                started = time.perf_counter()
                yield from _asked(plan, stop).run(stop)
                self._seconds[plan] += time.perf_counter() - started

    def ranking(self, limit: int) -> list[Evaluation]:
        """Best first. An entry's seconds leave out the preparation."""
        results = []
        for plan in self.plans:
            encoded = sum(one.encoded for one in plan.passes.values())
            if (result := _asked(plan, limit).evaluate(limit)) and result.metrics:
                results.append(replace(result, encoded=encoded, encode_seconds=self._seconds[plan] if encoded else 0.0))
        return sorted(results, key=lambda result: -result.right.mean())


def _asked(plan: Plan, rows: int) -> Plan:
    """An estimate reads only the rows that were asked for, so they are its calibration sample too."""
    return plan.sampling(rows) if plan.preparation else plan
