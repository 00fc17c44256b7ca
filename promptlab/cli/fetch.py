"""promptlab fetch."""

from argparse import Namespace

from promptlab.cli.progress import announce_download
from promptlab.datasets.imdb import load_imdb
from promptlab.errors import PromptlabError
from promptlab.model import checkpoint
from promptlab.prompt_file import presets


def fetch(_options: Namespace) -> None:
    """One failure does not keep the rest from being fetched."""
    failures = []
    for name in [*dict.fromkeys(preset.prompt.model for preset in presets().values()), None]:
        try:
            if name:
                announce_download(name)
                checkpoint.locate(name)
            else:
                load_imdb("tuning")  # needs the test set as well
            print(f"{name or 'IMDB'} is on disk.")
        except PromptlabError as error:
            failures.append(str(error))
    if failures:
        raise PromptlabError(" ".join(failures))
