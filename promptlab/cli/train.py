"""promptlab train."""

import json
from argparse import Namespace

import numpy as np

from promptlab.cli.baselines import beside_baselines, run_baselines
from promptlab.cli.data import chosen_data
from promptlab.cli.progress import announce_download, say
from promptlab.cli.running import complete, print_notes, run
from promptlab.datasets.dataset import Dataset
from promptlab.datasets.language import language_of_texts
from promptlab.datasets.splits import Splits
from promptlab.engine.engine import Engine
from promptlab.engine.languages import about_data_language
from promptlab.engine.starting import runnable_start
from promptlab.engine.training import Trained, Training
from promptlab.engine.training_rows import TrainingRows
from promptlab.metrics import wilson
from promptlab.prompt import Prompt
from promptlab.prompt.file import IN_FOLDER
from promptlab.prompt.presets import Preset
from promptlab.reporting.formatting import counted, duration, interval
from promptlab.reporting.shell import for_this_machine
from promptlab.workbench.suggest import FOLDS


def train(options: Namespace) -> None:
    """Run `promptlab train`: fine-tune a model or train a soft prompt on labelled rows, and save it."""
    announce_download(options.prompt.model)
    engine, printed = Engine(), set[str]()
    data = chosen_data(engine, options, "test")
    source = engine.dataset(data.task, "tuning") if data.task.is_public else data
    soft, folder = options.trains_soft, options.out.resolve()
    start = _starting_prompt(engine, options, source)
    rows = TrainingRows.split(start.prompt, Splits(source), options.shots, options.seed, max_test=options.limit)
    if start.description:
        say(start.description)
    work = Training(engine, start.prompt, rows, options.out, options.seed, force=options.force, soft=soft)
    print_notes([*data.notes, *about_data_language(work.model, start.prompt, source), *engine.problems], printed)
    trained = _train(work, rows)
    if not options.json:
        option = for_this_machine("--prompt", options.out / IN_FOLDER)
        print(f"Trained on {counted(trained.rows, 'labelled row')}. Use the result with {option}")

    test, correct, baselines = trained.test, trained.correct, None
    try:
        if test is None and len(held_out := _held_out(trained.prompt, data, options.limit)):
            test, correct = (
                held_out,
                tuple(complete(engine, engine.measure(trained.prompt, held_out), printed).right.tolist()),
            )
        if options.limit:
            baselines = run_baselines(trained.prompt, rows.labelled, test)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"The result was already saved in {options.out}.") from None

    accuracy = sum(correct) / len(correct) if correct else None
    ends = None if accuracy is None else wilson(accuracy, len(correct))
    if options.json:
        about = {"folder": str(folder), "prompt": str(folder / IN_FOLDER), "rows": trained.rows}
        about |= {"steps": len(trained.losses), "losses": trained.losses, "seconds": trained.seconds}
        about |= {"n": len(correct) or None, "accuracy": accuracy, "interval": ends}
        print(json.dumps(about | {"rivals": baselines and baselines.to_dict()}))
    elif baselines and accuracy is not None and ends:
        print(f"\nAccuracy on {counted(len(correct), 'held-out row')} of {data.name}:\n")
        print(*beside_baselines({"The trained prompt": accuracy}, baselines), sep="\n")
        print(f"\nThe trained prompt's 95% interval is {interval(ends)}. {baselines.verdict(correct)}")
        if trained.test:
            print("After this test, the saved result was also trained on the held-out rows.")
    elif baselines:
        print(
            "\nEvery labelled row was used to tune this prompt. For an accuracy, run “promptlab evaluate” on new rows."
        )
        print(f"The baselines' accuracy in {FOLDS}-fold cross-validation:\n")
        print(*beside_baselines({}, baselines), sep="\n")


def _starting_prompt(engine: Engine, options: Namespace, data: Dataset) -> Preset:
    """Return the options' prompt. If they name none and the file is not in English, make one for its language."""
    is_named = options.has_starting_prompt or options.model or options.template or options.words
    if is_named or data.task.is_public or language_of_texts(data) == "english":
        return Preset(options.prompt, "")
    return runnable_start(engine.models.load, data)


def _train(work: Training, rows: TrainingRows) -> Trained:
    """Print a time estimate, run the training with a progress bar, and return its result."""
    what = f"{work.model.name} on {counted(len(rows.labelled), 'labelled row')} for {work.step_count:,} steps"
    what = f"a soft prompt for {what}" if work.is_soft else what
    say(f"Training {what}: {duration(work.seconds_left())} on this machine.")
    try:
        run(work, "Training")
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Nothing was saved. The same command trains again from the beginning.") from None
    assert work.outcome
    return work.outcome


def _held_out(prompt: Prompt, data: Dataset, limit: int) -> Dataset:
    """Return up to `limit` labelled rows that were not used to tune or train the prompt."""
    return data.take(np.flatnonzero(Splits(data).scorable(prompt))[:limit], whole=data)
