"""Two results for a blank, side by side: the words of the vocabulary whose probability rose and fell most.

Two models give one word different ids, and may spell it differently: "good", " good" or " Good". So results are
compared by word, where a word is every token that reads the same without capitals and spaces.
"""

import threading
from collections.abc import Mapping
from heapq import nlargest
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from promptlab.model.model import Model
from promptlab.scoring import Floats, Ints

RARE = 0.0005  # the page shows every lower probability as "<0.1%"
_UNDER_RARE = 1e-9  # stands for the probability of a word that a reference does not list
_MIN_CHANGE = 0.001


class Vocabulary(NamedTuple):
    words: list[str]
    places: Ints  # (V,) each token's index into `words`


class Change(NamedTuple):
    word: str
    before: float
    after: float


# By fingerprint. A vocabulary outlasts its model, so that a reference needs no second model in memory.
_VOCABULARIES: LRUCache[str, Vocabulary] = LRUCache(8)
_LOCK = threading.Lock()


@cached(_VOCABULARIES, key=lambda model: model.fingerprint, lock=_LOCK)
def _vocabulary(model: Model) -> Vocabulary:
    place_of: dict[str, int] = {}
    spellings = (model.tokenizer.visible_piece(id_).lower() for id_ in range(len(model.head.bias)))
    places = [place_of.setdefault(word, len(place_of)) for word in spellings]
    return Vocabulary(list(place_of), np.array(places))


def by_word(model: Model, probabilities: Floats) -> dict[str, float]:
    """Add up the tokens' probabilities (V,) for each word."""
    words, places = _vocabulary(model)
    return dict(zip(words, np.bincount(places, weights=probabilities).tolist(), strict=True))


def without_rare(words: Mapping[str, float]) -> dict[str, float]:
    """Keep the words that are worth storing. There are usually a few hundred, and never over 2,000."""
    return {word: round(probability, 6) for word, probability in words.items() if probability >= RARE}


def restored(stored: Mapping[str, float], fingerprint: str, model: Model) -> dict[str, float]:
    """Undo `without_rare` for the model with this fingerprint: give its other words a probability near zero.

    If the server has not run that model since it started, the other words are unknown and stay out.
    """
    _vocabulary(model)  # the two models are usually the same
    with _LOCK:
        vocabulary = _VOCABULARIES.get(fingerprint)
    return dict.fromkeys(vocabulary.words if vocabulary else (), _UNDER_RARE) | dict(stored)


def largest_changes(
    before: Mapping[str, float], after: Mapping[str, float], count: int
) -> tuple[list[Change], list[Change]]:
    """Return the words that rose most and the words that fell most, among the words that both results have.

    >>> rose, fell = largest_changes({"he": 0.6, "she": 0.2, "it": 0.2}, {"he": 0.1, "she": 0.8, "他": 0.1}, 5)
    >>> [change.word for change in rose], [change.word for change in fell]
    (['she'], ['he'])
    """
    changes = [
        Change(word, before[word], probability)
        for word, probability in after.items()
        if word in before and abs(probability - before[word]) >= _MIN_CHANGE
    ]
    rose = nlargest(count, (one for one in changes if one.after > one.before), lambda one: one.after - one.before)
    fell = nlargest(count, (one for one in changes if one.after < one.before), lambda one: one.before - one.after)
    return rose, fell
