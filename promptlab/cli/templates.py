"""promptlab sweep, and promptlab suggest --templates."""

import json
from argparse import Namespace
from dataclasses import replace
from typing import Any

from promptlab.cli.data import chosen_data, chosen_prompt
from promptlab.cli.progress import announce_download, bar, say
from promptlab.cli.running import calibrated, save_prompt, tell
from promptlab.datasets.public import with_texts
from promptlab.engine.engine import Engine
from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.reporting.formatting import counted, duration, interval, percent
from promptlab.workbench import sweep as sweeping
from promptlab.workbench.ensemble import describe_spread, ensemble
from promptlab.workbench.race import Race
from promptlab.workbench.standings import Entry


def sweep(options: Namespace) -> None:
    announce_download(options.prompt.model)
    engine = Engine()
    data = chosen_data(engine, options, "tuning")
    measurements = sweeping.sweep(
        engine, chosen_prompt(engine, options, data), options.templates, data, options.limit, estimate=options.estimate
    )
    limit = measurements[0].rows
    if not all(one.is_complete for one in measurements):
        _tell_cost(measurements, options)
        with bar(data.name, limit * len(measurements), sum(one.progress[0] for one in measurements)) as progress:
            for _ in sweeping.in_turns(measurements):
                progress.update(sum(one.progress[0] for one in measurements) - progress.n)
    tell(engine.problems, set())
    ranking = sweeping.ranking(measurements)
    if not ranking:
        raise PromptlabError(f"None of the first {counted(limit, 'row')} has a true label. Raise --limit.", "data")
    average, title = ensemble(ranking), f"the average of {counted(len(ranking), 'template')}"
    if options.json:
        entries = [_fields(result) | {"ensemble": False} for result in ranking]
        if options.ensemble:
            entries.append(_fields(average) | {"template": title, "ensemble": True})
        print(json.dumps(entries))
        return
    print(f"{data.name}, first {counted(limit, data.task.noun)}; accuracy and its 95% interval")
    for result in ranking:
        print(_line(result))
    if options.ensemble:
        print(_line(average, title))
    if len(ranking) > 1:
        print(describe_spread(ranking))


def _tell_cost(measurements: list[Measurement], options: Namespace) -> None:
    if exact := [one for one in measurements if not one.is_estimate]:
        rows, seconds = counted(exact[0].rows, exact[0].data.task.noun), sum(one.seconds_left() for one in exact)
        say(f"{counted(len(exact), 'template')} on {rows}: {duration(seconds)} on this machine.")
    if exact and options.estimate:
        say("Note: Those are measured exactly, because the estimate does not suit them, the texts or the model.")
    if any(one.is_estimate and not one.is_prepared for one in measurements):
        say("The estimate first reads each text once for each side of the blank, and keeps what it needs.")


def suggest_templates(options: Namespace) -> None:
    if options.no_labels:
        raise PromptlabError("Templates are ranked by true labels, so --templates does not go with --no-labels.")
    announce_download(options.prompt.model)
    engine = Engine()
    data = with_texts(chosen_data(engine, options, "tuning"))
    race = Race.search(engine, chosen_prompt(engine, options, data), data, task_list=not options.no_task_templates)
    say(f"About {race.size} templates on {data.name}: {duration(race.seconds())} on this machine.")
    stage, told = race.standings.stage, set[str]()
    for _ in race.steps():
        tell(engine.problems, told)
        if race.standings.stage != stage:
            stage = race.standings.stage
            say(f"{stage}.")
    ranking = race.standings.ranking()
    print(json.dumps(list(map(_entry_fields, ranking))) if options.json else _describe(ranking[: options.count], race))
    if ranking[0].is_overfitted:
        say("Note: The best template did over 5 points worse on the unused rows, so the race flattered it.")
    if options.build:
        save_prompt(calibrated(engine, ranking[0].prompt, data), data, options.build)
        say(f"The prompt with the best template is in {options.build}.")


def _describe(ranking: list[Entry], race: Race) -> str:
    lines = [f"Exact, on {counted(len(race.unused_rows), 'tuning row')} that the race did not use"]
    for entry in ranking:
        if entry.final and entry.raced:
            lines.append(f"{_line(entry.final)}  (in the race: {percent(entry.raced.right.mean())})")
    others = [f"{_line(entry.raced)}  (n = {entry.raced.n})" for entry in ranking if entry.raced and not entry.final]
    return "\n".join([*lines, "", "Out of the race", *others] if others else lines)


def _line(result: Evaluation, title: str = "") -> str:
    assert result.metrics
    figures = f"{percent(result.metrics.accuracy):>6}  ({interval(result.metrics.interval)})"
    return f"{figures}  {title or result.prompt.template}{'  (estimate)' if result.estimated else ''}"


def _fields(result: Evaluation) -> dict[str, Any]:
    return {"template": str(result.prompt.template), **result.to_dict(), "estimated": result.estimated}


def _entry_fields(entry: Entry) -> dict[str, Any]:
    assert entry.raced
    both = [entry.raced, entry.final] if entry.final else [entry.raced]
    encoded, seconds = sum(one.encoded for one in both), sum(one.encode_seconds for one in both)
    result = replace(both[-1], encoded=encoded, encode_seconds=seconds)
    return _fields(result) | {
        "origin": entry.origin,
        "finalist": bool(entry.final),
        "race_accuracy": entry.raced.accuracy,
    }
