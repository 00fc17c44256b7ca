"""Running a plan in the terminal, with its cost told first."""

from promptlab.cli.progress import bar, say
from promptlab.engine.engine import Engine
from promptlab.engine.plan import Calibration, Plan
from promptlab.engine.results import Evaluation
from promptlab.reporting.formatting import counted, duration


def complete(engine: Engine, plan: Plan, limit: int | None) -> Evaluation:
    """Finish a plan, with its cost told first and a progress bar."""
    rows = min(len(plan.data), limit or len(plan.data))
    calibrate(plan.calibration)
    if plan.done >= rows:
        return engine.complete(plan, rows)
    for masks, one in plan.passes.items():
        if missing := len(one.missing(rows)):
            purpose = f" again, for the words of {masks} tokens" if masks > 1 and len(plan.passes) > 1 else ""
            say(f"Encoding {counted(missing, 'text')}{purpose}: {duration(one.seconds_for(rows))} on this machine.")
    with bar(plan.data.name, rows, plan.done) as progress:
        return engine.complete(plan, rows, lambda: progress.update(min(rows, plan.done) - progress.n))


def calibrate(calibration: Calibration) -> None:
    if not calibration.ready:
        with bar("Calibration sample", calibration.size, calibration.done) as progress:
            for _ in calibration.run():
                progress.update(calibration.done - progress.n)
