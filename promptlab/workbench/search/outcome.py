"""The result of a search. Nothing here holds a model, so a result can be kept after its search."""

from collections.abc import Sequence
from dataclasses import dataclass

from promptlab.datasets.dataset import Dataset, Mask
from promptlab.messages import Message, Plural
from promptlab.metrics import MIN_ROWS_TO_TELL, SIGNIFICANCE_LEVEL, disagreements, mcnemar, wilson
from promptlab.prompt import Prompt

MIN_ROWS_FOR_ACCURACY = 10
_STARTING = Message("Starting")


@dataclass(frozen=True)
class Candidate:
    """One model with one template, and the words and calibration that suit them best."""

    prompt: Prompt  # with the record of the rows that chose it. Unless it is estimated, it has its priors too
    estimated: bool
    correct: tuple[bool, ...]  # cross-validated, for each of `SearchResult.shared`

    @property
    def accuracy(self) -> float | None:
        return accuracy_of(self.correct)

    @property
    def interval(self) -> tuple[float, float] | None:
        """Return the accuracy's 95% interval."""
        return None if self.accuracy is None else wilson(self.accuracy, len(self.correct))


@dataclass(frozen=True)
class SearchResult:
    stage: str = _STARTING
    progress: tuple[int, int] = (0, 1)  # seconds, of the time limit
    prompt: Prompt | None = None  # the best so far, with its priors and the record of the rows that chose it
    tuning: Dataset | None = None  # from which the search took its rows
    scored: Dataset | None = None  # the rows of the best prompt's accuracy. It runs on more rows than the others
    correct: tuple[bool, ...] = ()  # cross-validated, for each of `scored`
    summary: str = ""  # what was chosen, and how
    warnings: tuple[str, ...] = ()
    is_final: bool = False
    candidates: tuple[Candidate, ...] = ()  # the one that has `prompt`, and then the others by accuracy
    shared: Dataset | None = None  # the truly labelled rows on which all candidates were scored

    @property
    def accuracy(self) -> float | None:
        return accuracy_of(self.correct)

    @property
    def n(self) -> int:
        return 0 if self.accuracy is None else len(self.correct)

    @property
    def verdict(self) -> str:
        if len(self.candidates) < 2:
            return ""
        best, following = self.candidates[:2]
        return ranking_verdict(best.correct, following.correct, estimated=following.estimated)


def ranking_verdict(best: Sequence[bool] | Mask, following: Sequence[bool] | Mask, *, estimated: bool) -> Message:
    """Say whether the best candidate is significantly more accurate than the next, by McNemar's test."""
    if len(best) < MIN_ROWS_TO_TELL:
        return Message(
            "Comparing the two best candidates needs {minimum} labelled rows, and the search had {count}.",
            code="ranking-too-few-rows",
            minimum=MIN_ROWS_TO_TELL,
            count=len(best),
        )
    gained, lost = disagreements(best, following)
    p_value = mcnemar(gained, lost)
    p = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    evidence = Plural("{p} on {n:,} row", "{p} on {n:,} rows", len(best), p=p)
    if estimated:
        evidence = Plural(
            "{p} on {n:,} row, with an estimate for the second",
            "{p} on {n:,} rows, with an estimate for the second",
            len(best),
            p=p,
        )
    if p_value >= SIGNIFICANCE_LEVEL:
        return Message(
            "The chosen candidate is not significantly better than the second ({evidence}).",
            code="ranking-not-significant",
            evidence=evidence,
        )
    if gained > lost:
        return Message(
            "The chosen candidate is significantly better than the second ({evidence}).",
            code="ranking-significant",
            evidence=evidence,
        )
    return Message(
        "The first candidate has the lowest cross-entropy, but the second is more accurate ({evidence}).",
        code="ranking-second-more-accurate",
        evidence=evidence,
    )


def accuracy_of(correct: tuple[bool, ...]) -> float | None:
    """Return the proportion of rows that are correct, or None if the rows are too few."""
    return sum(correct) / len(correct) if len(correct) >= MIN_ROWS_FOR_ACCURACY else None
