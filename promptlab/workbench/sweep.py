"""Several templates on exactly the same tuning rows."""

from collections.abc import Sequence

from promptlab.datasets.dataset import Dataset
from promptlab.engine.engine import Engine
from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.engine.work import Steps
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt import Prompt

MOST_TEMPLATES = 12
_STEP = 40  # rows that one template reads before the next has its turn


def listed_templates(templates: Sequence[str]) -> list[str]:
    wanted = list(dict.fromkeys(template.strip() for template in templates if template.strip()))
    if not 0 < len(wanted) <= MOST_TEMPLATES:
        raise PromptlabError(f"A sweep takes 1 to {MOST_TEMPLATES} templates, not {len(wanted):,}.")
    return wanted


def sweep(
    engine: Engine, prompt: Prompt, templates: Sequence[str], tuning: Dataset, rows: int, *, estimate: bool = False
) -> list[Measurement]:
    """With `estimate`, a template is measured exactly only where the method does not suit it."""
    wanted, measurements = listed_templates(templates), {}
    if not tuning.is_tuning or not tuning.labels:
        raise PromptlabError("A sweep needs a tuning set with true labels.", "data")
    for template in wanted:
        try:
            exact = engine.measure(prompt.replace(template=template), tuning, rows)
        except PromptlabError as error:
            raise PromptlabError(f"{quoted(template)}: {error}") from error
        measurements[exact.key] = (estimate and engine.estimate(exact, within_memory=False)) or exact
    return list(measurements.values())


def in_turns(measurements: Sequence[Measurement]) -> Steps:
    """So that a text's KV cache serves all the templates before it makes way for others."""
    for start in range(0, measurements[0].rows, _STEP):
        for measurement in measurements:
            yield from measurement.first(start + _STEP).steps()


def ranking(measurements: Sequence[Measurement]) -> list[Evaluation]:
    results = [result for one in measurements if (result := one.result()) and result.metrics]
    return sorted(results, key=lambda result: -result.right.mean())
