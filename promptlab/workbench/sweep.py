"""Several templates on the same tuning rows, advancing together."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

from promptlab.datasets.dataset import Dataset
from promptlab.engine.engine import Engine
from promptlab.engine.plan import Plan, advance
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt import Prompt
from promptlab.states.passes import Pass

MOST_TEMPLATES = 12


@dataclass(frozen=True, eq=False)
class Sweep:
    plans: tuple[Plan, ...]

    @classmethod
    def of(cls, engine: Engine, prompt: Prompt, templates: Sequence[str], tuning: Dataset) -> "Sweep":
        wanted = list(dict.fromkeys(template.strip() for template in templates if template.strip()))
        if not 0 < len(wanted) <= MOST_TEMPLATES:
            raise PromptlabError(f"A sweep takes 1 to {MOST_TEMPLATES} templates, not {len(wanted):,}.")
        if not tuning.is_tuning or not tuning.labels:
            raise PromptlabError("A sweep needs a tuning set with true labels.", "data")
        plans = {}
        for template in wanted:
            try:
                plan = engine.plan(prompt.replace(template=template), tuning)
            except PromptlabError as error:
                raise PromptlabError(f"{quoted(template)}: {error}") from error
            plans[plan.name] = plan
        return cls(tuple(plans.values()))

    @property
    def name(self) -> tuple[object, ...]:
        return tuple(plan.name for plan in self.plans)

    @property
    def done(self) -> int:
        return min(plan.done for plan in self.plans)

    def seconds_for(self, limit: int) -> float:
        return sum(plan.seconds_for(limit) for plan in self.plans)

    def needs(self, limit: int) -> list[tuple[Pass, int]]:
        return [need for plan in self.plans for need in plan.needs(limit)]

    def run(self, limit: int) -> Generator[None, None, None]:
        for plan in self.plans:
            yield from plan.calibration.run()
        yield from advance([one for plan in self.plans for one in plan.passes.values()], limit)

    def without(self, template: str) -> "Sweep":
        return Sweep(tuple(plan for plan in self.plans if str(plan.prompt.template) != template) or self.plans)

    def ranking(self, limit: int) -> list[Evaluation]:
        """Best first, on the rows that every template has read."""
        rows = min(self.done, limit)
        results = [result for plan in self.plans if rows and (result := plan.evaluate(rows)) and result.metrics]
        return sorted(results, key=lambda result: -result.metrics.accuracy if result.metrics else 0)
