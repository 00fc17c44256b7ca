"""Running work in the terminal, with warnings, a time estimate and a progress bar."""

from collections.abc import Callable, Iterable
from pathlib import Path

from promptlab.cli.progress import bar, say
from promptlab.datasets.dataset import Dataset
from promptlab.engine.engine import Engine
from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.engine.work import Work
from promptlab.prompt import Prompt
from promptlab.reporting.formatting import counted, duration


def complete(engine: Engine, measurement: Measurement, printed: set[str]) -> Evaluation:
    """Print a time estimate, then finish the measurement with a progress bar. Add the printed notes to `printed`."""
    if not measurement.calibration.ready:
        measurement.seconds_left()  # this opens the cache, which reveals any problem with it
        print_notes(engine.problems, printed)
        run(measurement.calibration, "Calibration sample")
    for masks, one in measurement.passes.items():
        if missing := len(one.missing(measurement.rows)):
            purpose = (
                f" again, for the label words that have {masks} tokens"
                if masks > 1 and len(measurement.passes) > 1
                else ""
            )
            seconds = one.seconds_for(measurement.rows)
            print_notes(engine.problems, printed)
            say(f"Processing {counted(missing, 'text')}{purpose}: {duration(seconds)} on this machine.")
    run(measurement, measurement.data.name, lambda: print_notes(engine.problems, printed))
    return engine.complete(measurement)


def calibrated(engine: Engine, prompt: Prompt, data: Dataset | None = None) -> Prompt:
    """Return the prompt with its priors, as `Engine.calibrated` does, and show a progress bar."""
    calibration = engine.calibration(prompt, data)
    run(calibration, "Calibration sample")
    return calibration.calibrated()


def save_prompt(prompt: Prompt, data: Dataset, path: Path) -> None:
    """Save the prompt with the task of `data`, or with no task if `data` is the user's file."""
    prompt.replace(task=data.task.id or None).save(path)


def run(work: Work, title: str, after_step: Callable[[], object] = lambda: None) -> None:
    """Run any remaining steps of the work, with a progress bar."""
    done, total = work.progress
    if done < total:
        with bar(title, total, done) as progress:
            for _ in work.steps():
                after_step()
                progress.update(work.progress[0] - progress.n)


def print_notes(problems: Iterable[str], printed: set[str]) -> None:
    """Print each problem that is not yet in `printed`, and add it there."""
    for problem in problems:
        if problem not in printed:
            printed.add(problem)
            say(f"Note: {problem}")
