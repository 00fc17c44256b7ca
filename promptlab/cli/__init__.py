"""The command line. Each command imports its dependencies when it runs, so --help and refusals are quick."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from promptlab.cli.arguments import build_parser, prompt_from
from promptlab.cli.outputs import check_outputs
from promptlab.errors import PromptlabError

_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def process_main() -> int:
    """Run a command in a process of its own."""
    # The libraries' objects last to the end. Searching them for garbage would take a quarter of a short command.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    return main()


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would write redirected output in cp1252
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    try:
        _run(argv)
    except BrokenPipeError:  # the receiving program closed the pipe, as `head` does
        for stream in (sys.stdout, sys.stderr):  # Python flushes them once more as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return 141
    except PromptlabError as error:
        print(f"promptlab: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else error
        print(f"promptlab: {cause}", file=sys.stderr)
        return 2
    except KeyboardInterrupt as stop:
        print(f"\nStopped. {str(stop) or 'Run the same command again to resume.'}", file=sys.stderr)
        return 130
    return 0


def _run(argv: Sequence[str] | None) -> None:
    """Parse the arguments, and run the command that they name."""
    try:
        options = build_parser().parse_args(argv)
        if "preset" in options:
            options.has_starting_prompt = bool(options.preset or options.prompt)
            prompt = prompt_from(options)
            check_outputs(options, prompt)
            options.prompt = prompt
        module, function = options.command.split(":")
        getattr(import_module(f"promptlab.cli.{module}"), function)(options)
    finally:
        sys.stdout.flush()  # so that a closed pipe raises here, where main() handles it
