"""Running a search in the terminal, and printing its candidates."""

from promptlab.cli.progress import say
from promptlab.cli.running import print_notes
from promptlab.engine.engine import Engine
from promptlab.reporting.formatting import counted, interval, percent
from promptlab.workbench.search.base import Search
from promptlab.workbench.search.outcome import Candidate, SearchResult


def run_search(engine: Engine, builder: Search, printed: set[str]) -> None:
    """Run the search to its end, and print each stage as it begins. Add the printed notes to `printed`."""
    stage = builder.outcome.stage
    for _ in builder.steps():
        print_notes(engine.problems, printed)
        if builder.outcome.stage != stage:
            stage = builder.outcome.stage
            say(f"{stage}.")


def describe_candidates(built: SearchResult, count: int | None = None) -> str:
    """List the first `count` candidates, or all, with their accuracies and the verdict on the best."""
    if not any(candidate.interval for candidate in built.candidates):
        return "\n".join(["Candidates, the chosen one first", *map(_line, built.candidates[:count])])
    rows = counted(len(built.candidates[0].correct), "row")
    title = f"Candidates, best first; cross-validated accuracy (95% interval) on the same {rows}"
    return "\n".join([title, *map(_line, built.candidates[:count]), built.verdict]).rstrip()


def _line(candidate: Candidate) -> str:
    """Format a candidate's accuracy, interval, template and model as one line."""
    template = str(candidate.prompt.template).replace("\n", "\\n")
    remarks = ["with a head"] * bool(candidate.prompt.head) + ["estimate"] * candidate.estimated
    name = f"{template}  ({', '.join([candidate.prompt.model, *remarks])})"
    if candidate.accuracy is None or candidate.interval is None:
        return name
    return f"{percent(candidate.accuracy):>6}  ({interval(candidate.interval)})  {name}"
