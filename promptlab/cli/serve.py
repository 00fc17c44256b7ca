"""promptlab serve."""

from argparse import Namespace

from promptlab.ui import build, launch


def serve(options: Namespace) -> None:
    launch(build(), host=options.host, port=options.port)
