"""The commands and their options."""

import re
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any, NoReturn

from promptlab.cli.options import add_data_options, add_reading_options, int_list, non_negative_int, pairs, positive_int
from promptlab.errors import PromptlabError
from promptlab.host.version import __version__
from promptlab.messages import Message
from promptlab.prompt import Prompt
from promptlab.prompt.file import preset_names
from promptlab.prompt.presets import preset
from promptlab.prompt.settings import SETTINGS


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._negative_number_matcher = re.compile(r"-\d")  # a value such as "-1=" is not an option, as in Python 3.14

    def error(self, message: str) -> NoReturn:
        raise PromptlabError(
            Message("{problem}. See: {command} --help", code="bad-arguments", problem=message, command=self.prog)
        )


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="promptlab", description="Classify texts by letting a language model fill in a blank.")
    parser.add_argument("--version", action="version", version=f"promptlab {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = _command(commands, "serve", "serve:serve", "start the web app")
    serve.add_argument(
        "--host", help="the address to listen on (default: 127.0.0.1); a network address turns on public mode"
    )
    serve.add_argument("--port", type=positive_int, help="the port to listen on (default: 7860, or the next free one)")

    score = _command(commands, "score", "classify:score", "predict the label of one text")
    score.add_argument("text", metavar="TEXT", help="the text to classify, which fills [X]")
    score.add_argument("--second", metavar="TEXT", help="the second text of a pair, which fills [Y]")
    score.add_argument("--json", action="store_true", help="print the result as JSON")
    _add_prompt_options(score)

    evaluate = _command(commands, "evaluate", "classify:evaluate", "measure a prompt's accuracy on a data set")
    evaluate.add_argument("--split", choices=["test", "tuning"], default="test", help="the set to use (default: test)")
    evaluate.add_argument(
        "--limit", type=positive_int, metavar="N", help="use only N rows, which are the same in every run"
    )
    evaluate.add_argument("--fresh", action="store_true", help="run the model again, and ignore the cache and packs")
    evaluate.add_argument(
        "--predictions", type=Path, metavar="OUT.csv", help="save the predictions as CSV, TSV or XLSX"
    )
    evaluate.add_argument("--report", type=Path, metavar="OUT.html", help="save a report as one HTML file")
    evaluate.add_argument("--report-texts", action="store_true", help="quote your misclassified texts in the report")
    evaluate.add_argument("--save", type=Path, metavar="OUT.json", help="save the prompt, with its calibration")
    evaluate.add_argument("--json", action="store_true", help="print the result as JSON")
    add_data_options(evaluate)
    _add_prompt_options(evaluate)

    predict = _command(commands, "predict", "classify:predict", "predict a label for each row of a file")
    predict.add_argument("data", metavar="FILE", help="a CSV, TSV, XLSX, JSON(L), Parquet, TXT or ZIP file")
    predict.add_argument("--out", type=Path, required=True, metavar="OUT.csv", help="where to save the predictions")
    predict.add_argument("--json", action="store_true", help="print the result as JSON")
    add_reading_options(predict.add_argument_group("data options"))
    predict.set_defaults(label_column="none", map_labels=None, tuning_share=None, split_column=None)
    _add_prompt_options(predict)
    for command in (evaluate, predict):
        command.add_argument("--probabilities", action="store_true", help="add a column for each label's probability")

    find = _command(commands, "build", "build:build", "search for a prompt, given labels or labelled rows")
    find.add_argument("--labels", default="", metavar="NAMES", help='the labels, as in billing,"late, lost"')
    find.add_argument(
        "--minutes", type=positive_int, metavar="N", help="time limit (default: 2 or more, depending on the data)"
    )
    find.add_argument("--no-head", action="store_true", help="save a plain prompt, whose label words give the answers")
    find.add_argument("--out", type=Path, required=True, metavar="OUT.json", help="where to save the best prompt")
    find.add_argument("--json", action="store_true", help="print the result as JSON")
    add_data_options(find)
    _add_prompt_options(find, with_shots=False)

    suggest = _command(commands, "suggest", "suggest:suggest", "suggest label words or templates from the tuning set")
    suggest.add_argument(
        "--count",
        type=positive_int,
        default=10,
        metavar="N",
        help="how many words per label (up to 50) or templates to list (default: 10)",
    )
    suggest.add_argument(
        "--no-labels", action="store_true", help="rank by the prompt's label words, not by true labels"
    )
    suggest.add_argument("--build", type=Path, metavar="OUT.json", help="save a prompt with the best suggestions")
    suggest.add_argument("--templates", action="store_true", help="suggest templates, and keep the label words")
    suggest.add_argument("--no-task-templates", action="store_true", help="skip the task's example templates")
    sweep = _command(commands, "sweep", "templates:sweep", "compare your templates on the tuning set")
    sweep.add_argument("templates", metavar="TEMPLATE", nargs="+", help='such as "It was [MASK]. [X]"')
    sweep.add_argument("--limit", type=positive_int, default=200, metavar="N", help="rows to use (default: 200)")
    sweep.add_argument(
        "--estimate", action="store_true", help="estimate the accuracy; about 10 times faster on long texts"
    )
    sweep.add_argument("--ensemble", action="store_true", help="also score the average of the templates' predictions")
    curve = _command(commands, "curve", "curve:curve", "show how accuracy grows with the number of labelled rows")
    curve.add_argument("--shots", type=int_list, metavar="N,N", help="labelled rows per label (default: 0 to 64)")
    curve.add_argument(
        "--split", choices=["tuning", "test"], default="tuning", help="the set to score (default: tuning)"
    )
    curve.add_argument("--limit", type=positive_int, metavar="N", help="score only the first N rows")
    for tool in (suggest, sweep, curve):
        tool.add_argument("--json", action="store_true", help="print the result as JSON")
        add_data_options(tool)
        _add_prompt_options(tool, with_shots=tool is not curve)

    train = _command(commands, "train", "train:train", "fine-tune a prompt's model, or train a soft prompt")
    train.add_argument(
        "--out", type=Path, required=True, metavar="FOLDER", help="where to save the model and its prompt"
    )
    train.add_argument(
        "--soft", dest="trains_soft", action="store_true", help="train only the template's vectors, not the model"
    )
    train.add_argument("--force", action="store_true", help="replace a trained model that is already in FOLDER")
    train.add_argument("--shots", type=positive_int, metavar="N", help="training rows per label (default: all)")
    train.add_argument("--seed", type=non_negative_int, default=0, metavar="N", help="the random seed (default: 0)")
    train.add_argument(
        "--limit", type=non_negative_int, default=500, metavar="N", help="rows to test on (default: 500)"
    )
    train.add_argument("--json", action="store_true", help="print the result as JSON")
    add_data_options(train)
    _add_prompt_options(train, with_shots=False)

    _command(commands, "fetch", "fetch:fetch", "download the usual models and the tasks' data for offline use")

    packs = commands.add_parser("pack", help="build or verify packs of precomputed hidden states")
    actions = packs.add_subparsers(required=True, metavar="ACTION")
    build = _command(
        actions, "build", "packs:build", "precompute a prompt's hidden states for a task; resumes after a stop"
    )
    build.add_argument("name", metavar="NAME", help="a name for the pack in the cache, or the path of a folder")
    build.add_argument("--split", choices=["test", "tuning"], help="the set to precompute (default: both)")
    build.add_argument("--limit", type=positive_int, metavar="N", help="use only the first N rows of each set")
    build.add_argument("--mixed", action="store_true", help="use bfloat16, which is faster on some processors")
    _add_prompt_options(build)
    verify = _command(actions, "verify", "packs:verify", "recompute a random sample of a pack, and compare")
    verify.add_argument("names", metavar="NAME", nargs="*", help="the packs' names or paths (default: all)")
    verify.add_argument("--rows", type=positive_int, default=20, metavar="N", help="rows to recompute (default: 20)")
    return parser


def prompt_from(options: Namespace) -> Prompt:
    """Return the prompt that --prompt or --preset names, with the other options applied to it."""
    start = Prompt.load(options.prompt) if options.prompt else preset(options.preset or "baseline").prompt
    changes = {name: getattr(options, name) for name in vars(start) if getattr(options, name, None) is not None}
    if options.template and not (options.prompt or options.preset):  # a new template is not for IMDB
        changes["task"] = None
    return start.replace(**changes)


def _command(commands: Any, name: str, target: str, summary: str) -> ArgumentParser:
    """Add a subcommand that runs `target`, given as "module:function", and return its parser."""
    parser: ArgumentParser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    parser.set_defaults(command=target)
    return parser


def _add_prompt_options(parser: ArgumentParser, *, with_shots: bool = True) -> None:
    group = parser.add_argument_group(
        "prompt options", "Start from a preset or a prompt file. The other options override its settings."
    )
    start = group.add_mutually_exclusive_group()
    start.add_argument("--preset", metavar="NAME", help=f"one of {', '.join(preset_names())} (default: baseline)")
    start.add_argument("--prompt", type=Path, metavar="FILE", help="a saved prompt file")
    group.add_argument("--template", help='the words around the text and the blank, such as "It was [MASK]. [X]"')
    group.add_argument("--words", type=pairs, help='the label words, such as "good=positive,bad=negative"')
    group.add_argument("--model", help=SETTINGS["model"].help)
    group.add_argument("--priors", type=pairs, help=SETTINGS["priors"].help)
    if with_shots:
        group.add_argument(
            "--shots", type=non_negative_int, metavar="N", help="draw N demonstrations per label from the tuning set"
        )
        group.add_argument(
            "--seed", type=non_negative_int, metavar="N", help="the random seed for --shots (default: 0)"
        )
    for name, setting in SETTINGS.items():
        option = f"--{name.replace('_', '-')}"
        if setting.kind == "choice":
            group.add_argument(option, choices=list(setting.choices), help=setting.help)
        elif setting.kind == "switch":
            group.add_argument(option, action=BooleanOptionalAction, help=setting.help)
        elif setting.kind == "number":
            group.add_argument(option, type=positive_int, metavar="N", help=setting.help)
