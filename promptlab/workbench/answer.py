"""The answer for a user's file, as the page, the report and the command line give it."""

from typing import NamedTuple

from promptlab.datasets.dataset import NO_LABEL
from promptlab.datasets.splits import Splits
from promptlab.engine.results import Evaluation
from promptlab.engine.shares import Share
from promptlab.messages import Message, Plural
from promptlab.reporting.formatting import interval, percent
from promptlab.reporting.tables import TextTable


class ShareRow(NamedTuple):
    label: str
    share: float
    interval: tuple[float, float] | None  # None for an exact share, and for a plain count
    predicted: int  # how many rows were predicted as the label


class Answer(NamedTuple):
    """Each label's share, the largest first, and the rows to check. The messages say how sure each is."""

    title: Message
    shares: list[ShareRow]
    is_corrected: bool
    about_shares: Message
    to_check: Message
    about_rest: Message

    @classmethod
    def of(cls, result: Evaluation) -> "Answer":
        file, counts = result.data.file, result.distribution
        if shares := result.shares:
            title = Plural("Shares of the {n:,} row", "Shares of all {n:,} rows", len(file))
        else:
            title = Plural("Predictions for {n:,} row", "Predictions for {n:,} rows", result.rows)
            shares = {label: Share(n / result.rows, (0, 1)) for label, n in counts.items()}
        is_estimate = result.shares and NO_LABEL in file.y_true
        rows = [
            ShareRow(label, share, ends if is_estimate else None, counts[label])
            for label, (share, ends) in sorted(shares.items(), key=lambda item: -item[1].share)
        ]
        to_check = Plural(
            "{n:,} row to check", "{n:,} rows to check", int(result.needs_review.sum()), code="rows-to-check"
        )
        return cls(title, rows, bool(result.shares), _about_shares(result), to_check, _about_rest(result))

    def table(self) -> TextTable:
        """Return the shares as a table, beside the plain counts of the predictions."""
        head = [Message("Label"), Message("Share"), Message("95% interval"), Message("Rows predicted")]
        rows = [
            [one.label, percent(one.share), interval(one.interval) if one.interval else "–", f"{one.predicted:,}"]
            for one in self.shares
        ]
        return TextTable(head, rows)


def _about_shares(result: Evaluation) -> Message:
    file = result.data.file
    if result.shares is None:
        return Message(
            "These counts are uncorrected, and can be far from the true shares. Label some rows to correct them.",
            code="shares-uncorrected",
        )
    if NO_LABEL not in file.y_true:
        return Message("Every row has a label, so these shares are exact.", code="shares-exact")
    return Plural(
        "The shares and their 95% intervals are corrected by {n:,} labelled row, taken as a random sample.",
        "The shares and their 95% intervals are corrected by {n:,} labelled rows, taken as a random sample.",
        int(Splits(file).labelled_at_random.sum()),
        code="shares-corrected",
    )


def _about_rest(result: Evaluation) -> Message:
    """Say which rows are to be checked, and how accurate the other predictions are."""
    if rest := result.review.to_dict():
        return Message(
            "These are the least confident predictions. The rest have {accuracy} accuracy (95% interval {interval}).",
            code="accuracy-of-rest",
            accuracy=percent(rest["accuracy"]),
            interval=interval(rest["interval"]),
        )
    return Message(
        "These are the least confident predictions. Too few rows are labelled to tell how accurate the rest are.",
        code="rest-too-few-to-tell",
    )
