"""promptlab fetch."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial

from promptlab.cli.progress import announce_download
from promptlab.datasets.public import load_split
from promptlab.datasets.task import tasks
from promptlab.errors import PromptlabError
from promptlab.messages import Message, joined
from promptlab.model import auxiliary, checkpoint, embeddings
from promptlab.prompt.file import preset_names
from promptlab.prompt.presets import preset


def fetch(_options: Namespace) -> None:
    """Download every preset's model and every task's data. Report any failures at the end."""
    models = {preset(name).prompt.model for name in preset_names()}
    downloads: dict[str, Callable[[], object]] = {name: partial(checkpoint.locate, name) for name in sorted(models)}
    downloads[embeddings.ENGLISH.repo] = partial(auxiliary.locate, embeddings.ENGLISH)
    for task in tasks().values():
        downloads[task.name] = partial(load_split, task, "tuning")  # this downloads the test set too
    failures = []
    for name, download in downloads.items():
        try:
            announce_download(name)
            download()
            print(f"{name} is on disk.")
        except PromptlabError as error:
            failures.append(error.message)
    if failures:
        raise PromptlabError(Message("Some downloads failed. {reasons}", code="fetch-failed", reasons=joined(failures)))
