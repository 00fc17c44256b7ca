"""promptlab sweep, and promptlab suggest --templates."""

import json
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from promptlab.cli.data import chosen_data, chosen_prompt
from promptlab.cli.progress import announce_download, bar, say
from promptlab.cli.running import print_notes
from promptlab.cli.search import describe_candidates, run_search
from promptlab.datasets.dataset import NO_LABEL
from promptlab.datasets.public import with_texts
from promptlab.engine.calibration import SAMPLE_SIZE
from promptlab.engine.engine import Engine
from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.messages import Message, Plural
from promptlab.metrics import MIN_ROWS_TO_TELL, wilson
from promptlab.reporting.formatting import counted, duration, interval, percent
from promptlab.workbench import sweep as sweeping
from promptlab.workbench.search.builder import Builder
from promptlab.workbench.search.candidates import Origin, templates_for
from promptlab.workbench.search.outcome import SearchResult

_MIN_LABELLED_ROWS = 8
_MAX_MINUTES = 24 * 60  # suggest has no --minutes, so it tries every template however slow the machine is


def sweep(options: Namespace) -> None:
    """Run `promptlab sweep`: measure several templates on the same rows, and rank them."""
    announce_download(options.prompt.model)
    engine = Engine()
    data = chosen_data(engine, options, "tuning")
    measurements = sweeping.sweep(
        engine, chosen_prompt(engine, options, data), options.templates, data, options.limit, estimate=options.estimate
    )
    limit = measurements[0].rows
    if not all(one.is_complete for one in measurements):
        _print_time_estimate(measurements, options)
        with bar(data.name, limit * len(measurements), sum(one.progress[0] for one in measurements)) as progress:
            for _ in sweeping.in_turns(measurements):
                progress.update(sum(one.progress[0] for one in measurements) - progress.n)
    print_notes(engine.problems, set())
    ranking = sweeping.ranking(measurements)
    if not ranking:
        raise PromptlabError(
            Plural(
                "The first row has no true label. Raise --limit.",
                "None of the first {n:,} rows has a true label. Raise --limit.",
                limit,
                code="sweep-needs-labels",
            ),
            "data",
        )
    average, title = sweeping.ensemble(ranking), f"the average of {counted(len(ranking), 'template')}"
    if options.json:
        entries = [_fields(result) | {"ensemble": False} for result in ranking]
        if options.ensemble:
            entries.append(_fields(average) | {"template": title, "ensemble": True})
        print(json.dumps(entries))
        return
    print(f"{data.name}, first {counted(limit, data.task.noun)}; accuracy (95% interval)")
    for result in ranking:
        print(_line(result))
    if options.ensemble:
        print(_line(average, title))
    if len(ranking) > 1:
        print(sweeping.describe_spread(ranking))


def _print_time_estimate(measurements: list[Measurement], options: Namespace) -> None:
    if exact := [one for one in measurements if not one.is_estimate]:
        rows, seconds = counted(exact[0].rows, exact[0].data.task.noun), sum(one.seconds_left() for one in exact)
        say(f"{counted(len(exact), 'template')} on {rows}: {duration(seconds)} on this machine.")
    if exact and options.estimate:
        say("Note: --estimate does not apply to these templates, texts or model, so the results are exact.")
    if any(one.is_estimate and not one.is_prepared for one in measurements):
        say("To estimate, the model first processes each text once for each side of the blank, and keeps the KV cache.")


def suggest_templates(options: Namespace) -> None:
    if options.no_labels:
        raise PromptlabError(
            Message("--templates needs true labels. Remove --no-labels.", code="templates-with-no-labels")
        )
    announce_download(options.prompt.model)
    engine = Engine()
    data = with_texts(chosen_data(engine, options, "tuning"))
    start = chosen_prompt(engine, options, data)
    model = engine.models.load(start.model)
    origins = templates_for(model, data, start, with_moves=True, with_task_list=not options.no_task_templates)
    builder = Builder(engine, data, start=start, templates=list(origins), keep_words=True, minutes=_MAX_MINUTES)
    if (labelled := int(builder.rows.has_label.sum())) < _MIN_LABELLED_ROWS:
        message = Message(
            "Ranking templates needs at least {needed} labelled rows, but {name} has {count}. Label more rows.",
            code="templates-need-more-labels",
            needed=_MIN_LABELLED_ROWS,
            name=data.name,
            count=labelled,
        )
        raise PromptlabError(message, "data")
    say(f"Trying up to {counted(len(origins), 'template')} on {data.name}.")
    printed = set[str]()
    run_search(engine, builder, printed)
    built = builder.outcome
    print_notes(built.warnings, printed)
    if options.json:
        print(json.dumps(_candidates_fields(builder, origins)))
    else:
        print(built.summary, describe_candidates(built, options.count), sep="\n\n")
    if options.build and built.prompt:
        built.prompt.save(options.build)
        say(f"Saved a prompt with the best template in {options.build}.")


def _line(result: Evaluation, title: str = "") -> str:
    """Format a template's accuracy and interval as one line."""
    assert result.metrics
    accuracy = f"{percent(result.metrics.accuracy):>6}  ({interval(result.metrics.interval)})"
    return f"{accuracy}  {title or result.prompt.template}{'  (estimate)' if result.estimated else ''}"


def _fields(result: Evaluation) -> dict[str, Any]:
    """Return a template's result as a dictionary for JSON output."""
    return {"template": str(result.prompt.template), **result.to_dict(), "estimated": result.estimated}


def _candidates_fields(builder: Builder, origins: dict[str, Origin]) -> list[dict[str, Any]]:
    """Describe each candidate as `sweep` does. Score a finalist on its rows after the first round, if it has enough.

    Otherwise the best candidate has no held-out rows, so report only its cross-validated accuracy.
    """
    entries: list[dict[str, Any]] = []
    for candidate in builder.outcome.candidates:
        measurement = builder.measurement_of(candidate.prompt)
        first_round, result = measurement.first(SAMPLE_SIZE).result(), measurement.result()
        assert first_round
        assert result
        if result.rows >= first_round.rows + MIN_ROWS_TO_TELL:
            fields = _fields(_without_first(result, first_round.rows))
        elif not entries:
            fields = _fields(_without_first(result, result.rows)) | _cross_validated(builder.outcome)
        else:
            fields = _fields(result)
        is_finalist = result.rows > first_round.rows or not entries
        origin = origins[str(candidate.prompt.template)]
        entries.append(fields | {"origin": origin, "finalist": is_finalist, "race_accuracy": first_round.accuracy})
    return entries


def _without_first(result: Evaluation, rows: int) -> Evaluation:
    """Leave the first rows out of the metrics."""
    return replace(result, y_true=np.where(np.arange(result.rows) < rows, NO_LABEL, result.y_true))


def _cross_validated(built: SearchResult) -> dict[str, Any]:
    """Return a search's row count, accuracy and interval for JSON output."""
    ends = None if built.accuracy is None else wilson(built.accuracy, built.n)
    return {"n": built.n, "accuracy": built.accuracy, "interval": ends}
