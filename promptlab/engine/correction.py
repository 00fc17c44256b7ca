"""Learning from a few labels: a linear correction to a prompt's label scores.

    corrected scores = the prompt's scores + V·z

z is the mask state, standardised. V minimises the summed cross-entropy plus λ/2·‖V‖², so with no labels V is zero and
the prompt stands as it is. Shapes: n texts, d hidden units, c labels.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from promptlab.scoring import Floats, Ints, logsumexp, softmax

PENALTY = 100.0  # λ
_PRIOR_ROWS = 10  # a unit's variance is drawn towards the mean variance, as if by so many more texts


class Standardiser(NamedTuple):
    centre: Floats  # (d,)
    spread: Floats  # (d,)

    @classmethod
    def of(cls, h: Floats) -> "Standardiser":
        """Among a few texts some unit hardly varies by chance, and must not be blown up for that."""
        variance = h.var(axis=0)
        steadied = (len(h) * variance + _PRIOR_ROWS * variance.mean()) / (len(h) + _PRIOR_ROWS)
        return cls(h.mean(axis=0), np.sqrt(np.maximum(steadied, 1e-12)))

    def __call__(self, h: Floats) -> Floats:
        return (h - self.centre) / self.spread


def fit_correction(scores: Floats, z: Floats, truth: Ints, penalty: float = PENALTY) -> Floats:
    """scores (n, c), z (n, d), truth (n,) → V (d, c)."""
    shape, wanted = (z.shape[1], scores.shape[1]), np.eye(scores.shape[1])[truth]
    z = z.astype(np.float64)

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        v = flat.reshape(shape)
        corrected = scores + z @ v
        cross_entropy = (logsumexp(corrected) - (corrected * wanted).sum(axis=1)).sum()
        gradient = z.T @ (softmax(corrected) - wanted) + penalty * v
        return cross_entropy + penalty / 2 * (v**2).sum(), gradient.ravel()

    found = minimize(loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B")
    return found.x.reshape(shape).astype(np.float32)
