"""promptlab build."""

import json
from argparse import Namespace

from promptlab.cli.baselines import beside_baselines, run_baselines
from promptlab.cli.data import chosen_data, chosen_task
from promptlab.cli.progress import say
from promptlab.cli.running import print_notes
from promptlab.cli.search import describe_candidates, run_search
from promptlab.engine.engine import Engine
from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.prompt import Prompt, describe
from promptlab.prompt.labels import split_list
from promptlab.prompt.settings import SETTINGS
from promptlab.workbench.search.for_file import plan_search
from promptlab.workbench.search.outcome import SearchResult


def build(options: Namespace) -> None:
    """Run `promptlab build`: search for a prompt, and save the best one."""
    engine, printed = Engine(), set[str]()
    start, names = _starting_prompt(options), split_list(options.labels)
    data = chosen_data(engine, options, "tuning" if chosen_task(options) else "test")
    if not (options.labels or start or data.labels):
        raise PromptlabError(
            Message(
                'No row of {name} has a label. Name the labels, as in --labels "billing,delivery".',
                code="build-needs-labels",
                name=data.name,
            )
        )
    builder = plan_search(
        engine, data, names, start=start, model=options.model, head=not options.no_head, minutes=options.minutes
    )
    print_notes(data.notes, printed)
    say(f"Searching for at most {builder.minutes} min. Ctrl-C saves the best prompt so far.")
    if builder.downloads:
        say(f"The search will download {', '.join(builder.downloads)}. This happens once.")
    try:
        run_search(engine, builder, printed)
    finally:
        if builder.outcome.prompt:
            builder.outcome.prompt.save(options.out)
            print_notes(builder.outcome.warnings, printed)
            say(f"Saved the prompt in {options.out}.")
    built, baselines = builder.outcome, None
    if built.prompt and built.scored and built.accuracy is not None:
        baselines = run_baselines(built.prompt, built.scored)
    if options.json:
        print(json.dumps(_fields(built) | {"rivals": baselines and baselines.to_dict()}))
        return
    print(_describe(built))
    if baselines and built.accuracy is not None:
        print(
            "",
            *beside_baselines({"This prompt": built.accuracy}, baselines),
            "",
            baselines.verdict(built.correct),
            sep="\n",
        )


def _starting_prompt(options: Namespace) -> Prompt | None:
    """Return the starting prompt, or None if the search starts from the labels alone."""
    if options.has_starting_prompt or options.words:
        return options.prompt
    for name in ("template", *SETTINGS):
        if name != "model" and getattr(options, name, None) is not None:
            raise PromptlabError(
                Message(
                    "--{option} needs a starting prompt. Add --preset, --prompt or --words.",
                    code="option-needs-starting-prompt",
                    option=name.replace("_", "-"),
                )
            )
    return None if options.data or options.labels else options.prompt


def _fields(built: SearchResult) -> dict[str, object]:
    """Return a search's result as a dictionary for JSON output."""
    assert built.prompt
    prompt = describe(built.prompt) | {"words": built.prompt.words.pairs, "labels": built.prompt.labels}
    candidates = [
        {
            "model": candidate.prompt.model,
            "template": str(candidate.prompt.template),
            "head": bool(candidate.prompt.head),
            "estimated": candidate.estimated,
            "accuracy": candidate.accuracy,
            "interval": candidate.interval,
            "n": len(candidate.correct),
        }
        for candidate in built.candidates
    ]
    result = {
        "head": bool(built.prompt.head),
        "accuracy": built.accuracy,
        "n": built.n,
        "candidates": candidates,
        "verdict": built.verdict,
    }
    return prompt | result | {"summary": built.summary, "warnings": built.warnings}


def _describe(built: SearchResult) -> str:
    """Format a search's summary, label words and candidates for the terminal."""
    assert built.prompt
    pairs = built.prompt.words.pairs
    words = [
        f"{label}: {', '.join(word for word, of_label in pairs if of_label == label)}" for label in built.prompt.labels
    ]
    rule = f"Label words. {SETTINGS['rule'].choices[built.prompt.rule]}"
    return "\n".join([built.summary, "", rule, *words, "", describe_candidates(built)])
