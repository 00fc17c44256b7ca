"""The command line. A command imports what it needs when it runs, so --help and refusals are quick."""

import sys
from collections.abc import Sequence
from importlib import import_module

from promptlab.cli.arguments import build_parser, prompt_from
from promptlab.errors import PromptlabError


def main(argv: Sequence[str] | None = None) -> int:
    try:
        options = build_parser().parse_args(argv)
        if "preset" in options:
            options.prompt = prompt_from(options)
        module, function = options.command.split(":")
        getattr(import_module(f"promptlab.cli.{module}"), function)(options)
    except PromptlabError as error:
        print(f"promptlab: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else error
        print(f"promptlab: {cause}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nStopped. The same command goes on from here.", file=sys.stderr)
        return 130
    return 0
