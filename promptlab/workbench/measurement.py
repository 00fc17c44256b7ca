"""A figure on its way: one plan on the first tuning rows, exact or estimated."""

from collections.abc import Generator
from dataclasses import dataclass, replace

from promptlab.datasets.dataset import Dataset
from promptlab.engine.engine import Engine
from promptlab.engine.plan import Plan
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.prompt import Prompt
from promptlab.states.estimates import MOST_ROWS


@dataclass(frozen=True)
class Measurement:
    plan: Plan
    rows: int

    @classmethod
    def exact(cls, engine: Engine, prompt: Prompt, tuning: Dataset, rows: int = MOST_ROWS) -> "Measurement":
        if not tuning.is_tuning:
            raise PromptlabError("Choosing a prompt needs a tuning set. Test rows are never read for it.", "data")
        return cls(engine.plan(prompt, tuning), min(rows, len(tuning)))

    def estimate(self, engine: Engine) -> "Measurement | None":
        """None where the method does not suit. It has fewer rows if a preparation cannot hold them all."""
        plan = engine.estimates.plan(self.plan)
        return Measurement(plan, self.rows).first(plan.preparation.rows) if plan and plan.preparation else None

    def first(self, rows: int) -> "Measurement":
        """On fewer rows. They are then all that its calibration sample has."""
        return replace(self, plan=self.plan.sampling(rows), rows=rows) if rows < self.rows else self

    @property
    def done(self) -> int:
        return min(self.rows, *(one.done for one in self.plan.passes.values()))

    @property
    def is_complete(self) -> bool:
        return self.plan.done >= self.rows

    @property
    def is_prepared(self) -> bool:
        """Whether an estimate can run without reading any text in full."""
        return self.plan.preparation is not None and self.plan.preparation.done >= self.rows

    def run(self) -> Generator[None, None, None]:
        return self.plan.run(self.rows)

    def result(self) -> Evaluation | None:
        """On the rows that have been read so far."""
        done = self.done
        return self.first(done).plan.evaluate(done) if done else None
