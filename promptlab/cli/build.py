"""promptlab build."""

import json
from argparse import Namespace

from promptlab.cli.classify import check_outputs
from promptlab.cli.data import chosen_data, chosen_task
from promptlab.cli.progress import say
from promptlab.cli.running import tell
from promptlab.engine.engine import Engine
from promptlab.errors import PromptlabError
from promptlab.prompt import Prompt, describe
from promptlab.prompt.settings import SETTINGS
from promptlab.workbench.builder import Builder, Finding


def build(options: Namespace) -> None:
    check_outputs(options, "out")
    engine, told = Engine(), set[str]()
    start = _start(options)
    data = chosen_data(engine, options, "tuning" if chosen_task(options) else "test")
    if not (options.labels or start or data.labels):
        raise PromptlabError(f'No row of {data.name} has a label. Name the labels, as in --labels "billing,delivery".')
    builder = Builder(engine, data, options.labels, start=start, model=options.model, minutes=options.minutes)
    tell(data.notes, told)
    say(f"Searching for at most {builder.minutes} min. Ctrl-C saves the best prompt so far.")
    stage = builder.outcome.stage
    try:
        for _ in builder.steps():
            tell(engine.problems, told)
            if builder.outcome.stage != stage:
                stage = builder.outcome.stage
                say(f"{stage}.")
    finally:
        if builder.outcome.prompt:
            builder.outcome.prompt.save(options.out)
            tell(builder.outcome.notes, told)
            say(f"The prompt is in {options.out}.")
    print(json.dumps(_fields(builder.outcome)) if options.json else _describe(builder.outcome))


def _start(options: Namespace) -> Prompt | None:
    """None where it starts from the labels' names."""
    if options.has_start or options.words:
        return options.prompt
    for name in ("template", *SETTINGS):
        if name != "model" and getattr(options, name, None) is not None:
            raise PromptlabError(f"--{name.replace('_', '-')} changes a start. Add --preset, --prompt or --words.")
    return None if options.data or options.labels else options.prompt


def _fields(finding: Finding) -> dict[str, object]:
    assert finding.prompt
    prompt = describe(finding.prompt) | {"words": finding.prompt.words.pairs, "labels": finding.prompt.labels}
    figure = {"accuracy": finding.accuracy, "n": finding.n}
    return prompt | figure | {"summary": finding.summary, "warnings": finding.notes}


def _describe(finding: Finding) -> str:
    assert finding.prompt
    pairs = finding.prompt.words.pairs
    words = [f"{label}: {', '.join(word for word, own in pairs if own == label)}" for label in finding.prompt.labels]
    return "\n".join([finding.summary, "", *words])
