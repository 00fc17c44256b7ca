"""Running a plan in the terminal. What will slow it or lose its work is told first, and then its cost."""

from collections.abc import Iterable
from pathlib import Path

from promptlab.cli.progress import bar, say
from promptlab.datasets.dataset import Dataset
from promptlab.engine.calibration import Calibration
from promptlab.engine.engine import Engine
from promptlab.engine.plan import Plan
from promptlab.engine.results import Evaluation
from promptlab.prompt import Prompt
from promptlab.reporting.formatting import counted, duration


def complete(engine: Engine, plan: Plan, limit: int | None, told: set[str]) -> Evaluation:
    """Finish a plan, with its cost told first and a progress bar. The notes that were said join `told`."""
    rows = min(len(plan.data), limit or len(plan.data))
    if plan.done >= rows:
        return engine.complete(plan, rows)
    if not plan.calibration.ready:
        plan.seconds_for(rows)  # which tries the cache
        tell(engine.problems, told)
        _run_sample(plan.calibration)
    for masks, one in plan.passes.items():
        if missing := len(one.missing(rows)):
            purpose = f" again, for the words of {masks} tokens" if masks > 1 and len(plan.passes) > 1 else ""
            seconds = one.seconds_for(rows)
            tell(engine.problems, told)
            say(f"Encoding {counted(missing, 'text')}{purpose}: {duration(seconds)} on this machine.")
    if plan.done >= rows:
        return engine.complete(plan, rows)
    with bar(plan.data.name, rows, plan.done) as progress:

        def step() -> None:
            tell(engine.problems, told)
            progress.update(min(rows, plan.done) - progress.n)

        return engine.complete(plan, rows, step)


def calibrated(engine: Engine, prompt: Prompt, data: Dataset | None = None) -> Prompt:
    """As `Engine.calibrated`, with a progress bar."""
    calibration = engine.calibration(prompt, data)
    if problem := calibration.model.problem:
        say(f"Note: {problem}")
    if not calibration.ready:
        _run_sample(calibration)
    return calibration.calibrated()


def save_prompt(prompt: Prompt, data: Dataset, path: Path) -> None:
    """It names the task that it was run on, and none for a file."""
    prompt.replace(task=data.task.id or None).save(path)


def _run_sample(calibration: Calibration) -> None:
    with bar("Calibration sample", calibration.size, calibration.done) as progress:
        for _ in calibration.run():
            progress.update(calibration.done - progress.n)


def tell(problems: Iterable[str], told: set[str]) -> None:
    for problem in problems:
        if problem not in told:
            told.add(problem)
            say(f"Note: {problem}")
