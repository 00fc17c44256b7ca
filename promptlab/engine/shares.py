"""Each label's share of a file, estimated from a random sample of true labels and from predictions for all rows.

Counting predictions is biased, because a classifier confuses some labels more than others. The sample measures
those confusions. For each label, the rows fall into two groups: predicted as that label, or not. The sample says
which part of each group truly has the label. This is post-stratification, or prediction-powered inference with the
best weight for the predictions, so a useless classifier gives about the precision of the labels alone.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from promptlab.datasets.dataset import NO_LABEL, Mask
from promptlab.metrics import SIGNIFICANCE_LEVEL
from promptlab.scoring import Floats, Ints


class Share(NamedTuple):
    share: float
    interval: tuple[float, float]  # 95%


def estimate_shares(known: Ints, is_sample: Mask, predicted: Ints | None, label_count: int) -> list[Share]:
    """Estimate each label's share of all rows, with or without predictions.

    `known` has each row's true label, or NO_LABEL. `is_sample` marks the labelled rows that were drawn at random.
    Any other known label corrects nothing, and only sets the least and the most that a share can be.

    Half of the sampled rows that are predicted as label 0 truly have label 1:

    >>> predicted, known = np.tile([0, 0, 0, 0, 1], 200), np.full(1000, NO_LABEL)
    >>> known[:100] = np.tile([0, 0, 1, 1, 1], 20)
    >>> [round(one.share, 2) for one in estimate_shares(known, known != NO_LABEL, predicted, 2)]
    [0.4, 0.6]
    """

    def count(labels: Ints) -> Ints:
        return np.bincount(labels, minlength=label_count)

    if predicted is None:
        predicted = np.zeros(len(known), int)  # one group then holds every row
    true, guessed, others = known[is_sample], predicted[is_sample], predicted[~is_sample]
    right = count(true[true == guessed])
    # Each array is (2, labels): first the rows that are predicted as the label, then all the other rows.
    hits = np.stack([right, count(true) - right])
    sampled = np.stack([count(guessed), len(true) - count(guessed)])
    unsampled = np.stack([count(others), len(others) - count(others)])
    rate = np.where(sampled > 0, hits / np.maximum(sampled, 1), [[1], [0]])  # with no sample, trust the predictions
    rows = (unsampled * rate).sum(axis=0)
    low = _fewest_rows(rate, sampled, unsampled)
    high = len(others) - _fewest_rows(1 - rate, sampled, unsampled)  # all but the fewest that have another label

    least, unknown = count(known[known != NO_LABEL]), int((known == NO_LABEL).sum())
    rows, low, high = (np.clip(count(true) + one, least, least + unknown) for one in (rows, low, high))
    # Each label was estimated alone, so scale the estimates until they add up to the number of rows.
    surplus = rows - least if (rows > least).any() else rows
    rows = least + unknown * surplus / surplus.sum()
    ends = np.stack([rows, np.minimum(low, rows), np.maximum(high, rows)], axis=1) / len(known)
    return [Share(share, (low, high)) for share, low, high in ends.tolist()]


def _fewest_rows(rate: Floats, sampled: Ints, unsampled: Ints) -> Floats:
    """Return the lower 95% limit for the number of unsampled rows that have each label, from (groups, labels) arrays.

    The normal interval fails for rare labels. So each group's rate gets the beta distribution of Clopper and
    Pearson's lower limit, and one beta distribution with the same mean and variance stands for all groups together.
    """
    n = sampled * unsampled / np.maximum(sampled + unsampled, 1)  # less than `sampled`: both rates vary by chance
    group_mean = rate * n / (n + 1)
    group_variance = group_mean * (1 - group_mean) / (n + 2)
    rows = unsampled.sum(axis=0)
    weight = unsampled / np.maximum(rows, 1)
    mean, variance = (weight * group_mean).sum(axis=0), (weight**2 * group_variance).sum(axis=0)
    size = mean * (1 - mean) / np.where(mean > 0, variance, 1) - 1
    limit = betaincinv(mean * size, (1 - mean) * size, SIGNIFICANCE_LEVEL / 2)
    return np.floor(rows * np.where(mean > 0, limit, 0))
