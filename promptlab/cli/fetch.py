"""promptlab fetch."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial

from promptlab.cli.progress import announce_download
from promptlab.datasets.public import load_split
from promptlab.datasets.task import tasks
from promptlab.errors import PromptlabError
from promptlab.messages import Message, joined
from promptlab.model import auxiliary, checkpoint, embeddings, entailment
from promptlab.prompt.file import preset_names
from promptlab.prompt.presets import preset
from promptlab.workbench.search.candidates import INSTRUCTED_MODEL


def fetch(_options: Namespace) -> None:
    """Download the models of the presets and the search, and every task's data. Report any failures at the end."""
    models = {INSTRUCTED_MODEL, *(preset(name).prompt.model for name in preset_names())}
    downloads: dict[str, Callable[[], object]] = {name: partial(checkpoint.locate, name) for name in sorted(models)}
    for listed in (embeddings.ENGLISH, embeddings.MULTILINGUAL, entailment.ENGLISH, entailment.MULTILINGUAL):
        downloads[listed.repo] = partial(auxiliary.locate, listed)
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
