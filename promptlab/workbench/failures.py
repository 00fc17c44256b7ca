"""Error analysis: the texts in a cell of the confusion matrix, the effect of truncation, and each word's part."""

from dataclasses import dataclass

import numpy as np

from promptlab.datasets.dataset import NO_LABEL
from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.engine.scorer import apply_rule
from promptlab.messages import Message
from promptlab.metrics import Metrics, measure
from promptlab.prompt.text import parts_of
from promptlab.scoring import Floats, Ints

MAX_WORDS = 30


def cell_rows(
    result: Evaluation,
    y_true: int | None = None,
    predicted: int | None = None,
    search: str = "",
    *,
    wrong: bool = False,
) -> tuple[Ints, Floats]:
    """Return one cell's rows that contain `search`, most confident first, and their predictions' probabilities.

    None stands for any label. With `wrong`, only mistakes are taken.
    """
    taken, (guessed, probability) = np.full(result.rows, True), result.held_out
    if y_true is not None:
        taken &= result.y_true == y_true
    if predicted is not None:
        taken &= guessed == predicted
    if wrong:
        taken &= (result.y_true != NO_LABEL) & (result.y_true != guessed)
    rows = np.flatnonzero(taken)
    if (needle := search.strip().casefold()) and (texts := result.data.texts):
        found = [any(needle in part.casefold() for part in parts_of(texts[row])) for row in rows.tolist()]
        rows = rows[np.array(found, dtype=bool)]
    confidence = probability[rows]
    order = np.argsort(-confidence, kind="stable")
    return rows[order], confidence[order]


def by_cut(result: Evaluation) -> dict[str, Metrics]:
    """Return separate metrics for the texts that were truncated and for those that were not."""
    groups = {
        name: result.labelled[result.truncated[result.labelled] == is_truncated]
        for name, is_truncated in ((Message("Not truncated"), False), (Message("Truncated"), True))
    }
    return {
        name: measure(result.y_true[rows], result.held_out.predicted[rows], len(result.labels))
        for name, rows in groups.items()
        if len(rows)
    }


def lead(scores: Floats, labels: Ints) -> Floats:
    """Return the margin (n,) of each row's given label (n,) over the best other label, from scores (n, c)."""
    own = np.arange(scores.shape[1]) == labels[:, None]
    return scores[own] - np.where(own, -np.inf, scores).max(axis=1)


@dataclass(frozen=True)
class WordReport:
    word: str
    label: str
    on_top: float  # the proportion of texts for which it is the top word
    right_on_top: float | None  # the accuracy on the texts for which it is the top word
    accuracy_without: float | None  # None for a label's only word


def word_reports(measurement: Measurement, result: Evaluation) -> list[WordReport]:
    """Report on the words that most often score highest. `result` is the measurement's, and needs true labels."""
    s, y_true = measurement.word_scores()[result.labelled], result.y_true[result.labelled]
    labels = np.array([result.prompt.labels.index(word.label) for word in measurement.words])
    top = s.argmax(axis=1)
    reports = []
    for word in np.argsort(-np.bincount(top, minlength=len(labels)), kind="stable")[:MAX_WORDS]:
        others, mine, without = np.arange(len(labels)) != word, top == word, None
        if labels[word] in labels[others]:
            scores = apply_rule(result.prompt, s[:, others], labels[others])
            without = float(np.mean(scores.argmax(axis=1) == y_true))
        right = float(np.mean(y_true[mine] == labels[word])) if mine.any() else None
        reports.append(WordReport(result.words[word], result.labels[labels[word]], float(mine.mean()), right, without))
    return reports
