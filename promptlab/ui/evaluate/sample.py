"""Offering a run: all the rows, or first a random sample where all would take too long."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from markupsafe import Markup

from promptlab.datasets.dataset import NO_LABEL
from promptlab.engine.measurement import Measurement
from promptlab.messages import Message, Plural
from promptlab.metrics import MIN_ROWS_TO_TELL, wilson
from promptlab.reporting.formatting import duration
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.markup import button, join, note, notes, when

LONG_SECONDS, SAMPLE_SECONDS = 600, 130
# Round sizes keep the offer steady while the measured speed varies.
_SIZES = (30, 50, 70, 100, 150, 200, 250, 300, 400, 500, 700, 1_000, 1_500, 2_000, 3_000, 5_000, 7_000, 10_000, 15_000)


def offer(visit: Visit, measurement: Measurement) -> tuple[Markup, Markup]:
    """Draw the buttons that predict the missing rows, and the lines that say what each costs and gives."""
    done, refusal, seconds = measurement.done, visit.services.refusal(measurement), measurement.seconds_left()
    sample = _largest_sample(visit, measurement, seconds) if refusal or seconds > LONG_SECONDS else None
    sentences: list[str] = [*_about_sample(sample)] if sample else []
    buttons = []
    if sample and done:
        buttons.append(button(Message("Add {rows:,} rows", rows=sample.rows - done), "start", sample.rows))
    elif sample:
        buttons.append(button(Message("Start with {rows:,} rows", rows=sample.rows), "start", sample.rows, kind="main"))
    if refusal:
        return join(buttons), note(refusal, "caution") + notes(sentences)
    has_begun = bool(done and sample) or done >= MIN_ROWS_TO_TELL  # a file's first few may be the Scoreboard's
    if has_begun:
        buttons.append(button(Message("Continue to all {rows:,}", rows=measurement.rows), "start"))
    elif sample:
        buttons.append(button(Message("Run all {rows:,}", rows=measurement.rows), "start", kind="quiet"))
    else:  # on a visitor's file, the Scoreboard has the main button
        buttons.append(button(Message("Start"), "start", kind=when(visit.task.is_public, "main")))
    sentences.append(_cost(measurement.rows - done, duration(seconds), is_rest=has_begun, is_alone=not sample))
    if not measurement.calibration.ready:
        sentences.append(Message("That time includes the calibration sample."))
    if measurement.data.texts is None:
        sentences.append(Message("The run first downloads {task}.", task=measurement.data.task.name))
    return join(buttons), notes(sentences)


def _largest_sample(visit: Visit, measurement: Measurement, seconds: float) -> Measurement | None:
    """Add as many rows as take about two minutes and the server allows. The first rows are a random sample."""
    done, calibrating = measurement.progress[0], measurement.calibration.seconds_left()
    missing, predicting = measurement.rows - done, seconds - calibrating
    budget = max(SAMPLE_SECONDS - calibrating, SAMPLE_SECONDS / 2)
    most = max(_SIZES[0], missing * budget / predicting) if predicting > 0 else inf
    samples = (replace(measurement, rows=done + size) for size in reversed(_SIZES) if size <= most and size < missing)
    return next((sample for sample in samples if not visit.services.refusal(sample)), None)


def _about_sample(sample: Measurement) -> Iterator[Message]:
    """Say how long a sample takes and, if it has enough labels, how precise its accuracy will be at worst."""
    time, rows = duration(sample.seconds_left()), sample.rows - sample.done
    if sample.done:
        yield Message("Another {rows:,} rows need {time}.", code="cost-of-larger-sample", rows=rows, time=time)
    else:
        yield Message("A random sample of {rows:,} rows needs {time}.", code="cost-of-sample", rows=rows, time=time)
    if (scored := int((sample.y_true() != NO_LABEL).sum())) >= MIN_ROWS_TO_TELL:
        low, high = wilson(0.5, scored)
        points = 50 * (high - low)
        yield Message("That gives the accuracy to within ±{points:.1f} points.", code="sample-precision", points=points)


def _cost(rows: int, time: str, *, is_rest: bool, is_alone: bool) -> Message:
    """Say how long the missing rows take. `is_alone` means that no sample is offered beside them."""
    if is_rest:
        return Plural(
            "The last row needs {time}.",
            "All the other {n:,} rows need {time}.",
            rows,
            code="cost-of-remaining-rows",
            time=time,
        )
    if is_alone:
        return Plural(
            "Press Start to predict {n:,} row ({time}).",
            "Press Start to predict {n:,} rows ({time}).",
            rows,
            code="cost-of-run",
            time=time,
        )
    return Message("All {rows:,} rows need {time}.", code="cost-of-all-rows", rows=rows, time=time)
