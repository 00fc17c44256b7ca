"""promptlab suggest, and promptlab sweep."""

import json
from argparse import Namespace

from promptlab.cli.built_words import remember_origin
from promptlab.cli.classify import check_writable
from promptlab.cli.data import chosen_data
from promptlab.cli.progress import announce_download, bar, say
from promptlab.cli.running import complete
from promptlab.engine.engine import Engine
from promptlab.reporting.formatting import counted, duration, interval, percent
from promptlab.workbench.suggest import Suggester, rows_needed
from promptlab.workbench.sweep import Sweep


def suggest(options: Namespace) -> None:
    if options.build:
        check_writable(options.build)
    announce_download(options.prompt.model)
    engine = Engine()
    plan = engine.plan(options.prompt, chosen_data(engine, options, "tuning"))
    complete(engine, plan, rows_needed(plan), set())
    suggester = Suggester(plan, use_labels=not options.no_labels)
    say(f"Ranked on {plan.data.name}, {'with' if suggester.used_labels else 'without'} its labels.")
    ranking = {label: [one.word for one in pool[: options.count]] for label, pool in suggester.ranking.items()}
    print(
        json.dumps(ranking)
        if options.json
        else "\n".join(f"{label}: {', '.join(words)}" for label, words in ranking.items())
    )
    if options.build:
        built = suggester.build(options.count)
        built.save(options.build)
        say(f"A prompt with the chosen words is in {options.build}.")
        if not plan.data.task.is_public:
            say(remember_origin(built, plan.data, options))


def sweep(options: Namespace) -> None:
    announce_download(options.prompt.model)
    engine = Engine()
    data = chosen_data(engine, options, "tuning")
    work, limit = Sweep.of(engine, options.prompt, options.templates, data), min(len(data), options.limit)
    if work.done < limit:
        size = f"{counted(len(work.plans), 'template')} on {counted(limit, data.task.noun)}"
        say(f"{size}: {duration(work.seconds_for(limit))} on this machine.")
        with bar(data.name, limit, work.done) as progress:
            for _ in work.run(limit):
                progress.update(min(limit, work.done) - progress.n)
    ranking = work.ranking(limit)
    if options.json:
        print(json.dumps([{"template": str(result.prompt.template), **result.to_dict()} for result in ranking]))
        return
    print(f"{data.name}, first {counted(limit, data.task.noun)}; accuracy and its 95% interval")
    for result in ranking:
        if metrics := result.metrics:
            print(f"{percent(metrics.accuracy):>6}  ({interval(metrics.interval)})  {result.prompt.template}")
