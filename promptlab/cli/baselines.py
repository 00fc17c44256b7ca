"""Running and printing the baselines in the terminal."""

from promptlab.cli.progress import say
from promptlab.cli.running import run
from promptlab.datasets.dataset import Dataset
from promptlab.errors import PromptlabError
from promptlab.model import auxiliary
from promptlab.prompt import Prompt
from promptlab.reporting.formatting import percent
from promptlab.reporting.tables import TextTable
from promptlab.workbench.baselines import TITLES, BaselineResults, Baselines


def run_baselines(prompt: Prompt, train: Dataset | None, test: Dataset | None = None) -> BaselineResults | None:
    """Run the baselines. If there are too few rows, print a note and return None, so that the command still ends."""
    try:
        baselines = Baselines(prompt, train, test)
    except PromptlabError:
        say("Note: The baselines were skipped, because there are too few different labelled texts.")
        return None
    if not auxiliary.on_disk(listed := baselines.embedder):
        say(f"Downloading {listed.repo} ({listed.megabytes} MB) for the baselines. This happens once.")
    run(baselines, "Baselines")
    if baselines.outcome.problem:
        say(f"Note: {baselines.outcome.problem}")
    return baselines.outcome


def beside_baselines(accuracies: dict[str, float], baselines: BaselineResults) -> list[str]:
    """Return the lines of a table that lists `accuracies` (by title) and then the baselines' accuracies."""
    rows = accuracies | {TITLES[name]: accuracy for name, accuracy in baselines.accuracy.items()}
    return (
        TextTable((), [[title, percent(accuracy)] for title, accuracy in rows.items()])
        .text("left", "right")
        .splitlines()
    )
