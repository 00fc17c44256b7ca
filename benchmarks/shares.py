"""How often the 95% intervals of the shares, and of the accuracy of the unchecked rows, cover the truth.

The files and the classifiers are simulated, so this part needs no model.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from promptlab.datasets.dataset import NO_LABEL
from promptlab.engine.review import plan_review
from promptlab.engine.shares import estimate_shares
from promptlab.metrics import MIN_ROWS_TO_TELL, Z_95, wilson
from promptlab.scoring import Floats, Ints, softmax

DRAWS = 1_000
SHARES = np.array([0.01, 0.02, 0.05, 0.12, 0.3, 0.5])
# A classifier adds its skill to the true label's score, and its bias to the rarest label's, beside normal noise.
CLASSIFIERS = {"excellent": (4, 0), "good": (2.5, 0), "biased": (2.5, 2), "poor": (1, 0), "useless": (0, 0)}


class Coverage(NamedTuple):
    ours: Floats  # for each label, the part of the draws whose interval holds its true share
    normal: Floats  # the same for the difference estimator with the normal interval
    width: float  # the mean width of our intervals


def simulate_file(rng: np.random.Generator, rows: int, classifier: str) -> tuple[Ints, Ints, Floats]:
    """Return a file's true labels, and a classifier's predictions with their probabilities."""
    skill, bias = CLASSIFIERS[classifier]
    y_true = np.searchsorted(SHARES.cumsum(), (np.arange(rows) + 0.5) / rows)
    scores = rng.normal(size=(rows, len(SHARES))) + skill * np.eye(len(SHARES))[y_true]
    scores[:, 0] += bias
    return y_true, scores.argmax(axis=1), softmax(scores).max(axis=1)


def share_coverage(rows: int, labelled: int, classifier: str, draws: int = DRAWS) -> Coverage:
    """Label a new random sample of one file in each draw, and count the intervals that hold the true shares."""
    rng, one_hot = np.random.default_rng(0), np.eye(len(SHARES))
    y_true, predicted, _ = simulate_file(rng, rows, classifier)
    truth, counted = np.bincount(y_true) / rows, one_hot[predicted].mean(axis=0)
    ours, normal, widths = [], [], []
    for _ in range(draws):
        sample, known = rng.choice(rows, labelled, replace=False), np.full(rows, NO_LABEL)
        known[sample] = y_true[sample]
        shares = estimate_shares(known, known != NO_LABEL, predicted, len(SHARES))
        low, high = np.array([one.interval for one in shares]).T
        ours.append((low <= truth) & (truth <= high))
        widths.append(high - low)
        errors = one_hot[y_true[sample]] - one_hot[predicted[sample]]
        margin = Z_95 * errors.std(axis=0, ddof=1) / np.sqrt(labelled)
        normal.append(abs(counted + errors.mean(axis=0) - truth) <= margin)
    return Coverage(np.mean(ours, axis=0), np.mean(normal, axis=0), float(np.mean(widths)))


def review_coverage(rows: int, labelled: int, classifier: str, draws: int = DRAWS) -> tuple[float, float]:
    """Return how often the interval holds the accuracy of the unchecked rows, and that accuracy's mean error."""
    rng = np.random.default_rng(0)
    y_true, predicted, probability = simulate_file(rng, rows, classifier)
    right, covered, errors = y_true == predicted, [], []
    for _ in range(draws):
        sample = rng.choice(rows, labelled, replace=False)
        review = plan_review(probability, sample, right[sample])
        if review.n >= MIN_ROWS_TO_TELL:
            truth = right[probability >= review.threshold].mean()
            low, high = wilson(review.right / review.n, review.n)
            covered.append(low <= truth <= high)
            errors.append(review.right / review.n - truth)
    return float(np.mean(covered)), float(np.mean(errors))


if __name__ == "__main__":
    print("Shares of 1 to 50%: the coverage of the worst label\nrows labels classifier   ours normal  width")
    for rows, labelled, classifier in product((100, 400, 2_000, 20_000), (30, 100, 300), CLASSIFIERS):
        if labelled < rows:
            ours, normal, width = share_coverage(rows, labelled, classifier)
            print(f"{rows:>6} {labelled:>4} {classifier:<10} {ours.min():6.1%} {normal.min():6.1%} {width:6.1%}")
    print("\nThe accuracy of the unchecked rows, of 2,000\nlabels classifier coverage mean error")
    for labelled, classifier in product((60, 100, 300), CLASSIFIERS):
        coverage, error = review_coverage(2_000, labelled, classifier)
        print(f"{labelled:>6} {classifier:<10} {coverage:8.1%} {error:+10.1%}")
