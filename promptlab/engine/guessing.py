"""Guessing the rows' labels from the labels' names alone, without taking the labels to be equally common.

An entailment model, the prompt and the sentence embeddings vote. Shapes: n texts, c labels.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from promptlab.datasets.dataset import Mask
from promptlab.datasets.starting import as_words
from promptlab.model.checkpoint import Listed
from promptlab.model.embeddings import embed
from promptlab.model.entailment import NO_TOPIC_SCORES, Entailment
from promptlab.prompt import Prompt
from promptlab.scoring import Floats, centred, softmax

MAX_NAMES_TRIED = 12  # for one text. Each costs a pass through the entailment model
_PROMPT_VOTE, _EMBEDDINGS_VOTE = 0.5, 0.25  # the entailment model's is 1
_SHARPNESS = 4.0
_CATCH_ALL = re.compile(
    r"((all|any)[ -]?)?others?( (topics?|issues?|reasons?|categor(y|ies)))?|(something|anything|everything) else"
    r"|none( of (these|them|the above))?|misc\.?|miscellaneous|unknown|unclear|n/a|off[ -]topic|unrelated|irrelevant"
    r"|(其他|其它)(类|问题)?|以上都不是|无关|sonstiges?|anderes?|autres?|otr[oa]s?|altro|outros?|другое|прочее|その他|기타"
)


def names_of(prompt: Prompt) -> list[str]:
    """Return each label's name in plain words. A label that is only a number is named by its first label word.

    >>> names_of(Prompt("[X] [MASK]", {"play music": "PlayMusic", "late": "slow_delivery", "bad": 0}))
    ['bad', 'play music', 'slow delivery']
    """
    names = []
    for label in prompt.labels:
        words = [word for word, own in prompt.words.pairs if own == label]
        spaced = (word for word in words if word.replace(" ", "") == label)  # a label has lost its capitals
        names.append(next(spaced, as_words(label)) if any(map(str.isalpha, label)) else words[0])
    return names


def is_catch_all(names: Sequence[str]) -> Mask:
    """Mark the names such as “other”, which are no topic but stand for the texts that fit no other name."""
    marked = np.array([bool(_CATCH_ALL.fullmatch(name)) for name in names])
    return marked & ~marked.all()


def entailment_scorer(listed: Listed, embedder: Listed | None, names: Sequence[str]) -> Callable[[list[str]], Floats]:
    """Return a function that scores every name for some texts, (n, c). Its first call loads the model.

    A catch-all gets a fixed score. Of many names, only those are tried that the `embedder` finds nearest to the text.
    """
    model, topics = cache(lambda: Entailment(listed)), np.flatnonzero(~is_catch_all(names))

    def scores(texts: list[str]) -> Floats:
        tried = np.tile(topics, (len(texts), 1))
        if embedder and len(topics) > MAX_NAMES_TRIED:
            similarities = embed(embedder, texts) @ embed(embedder, names)[topics].T
            tried = topics[np.argsort(-similarities, axis=1)[:, :MAX_NAMES_TRIED]]
        repeated = [text for text in texts for _ in range(tried.shape[1])]
        found = model().scores(repeated, [names[label] for label in tried.ravel().tolist()]).reshape(tried.shape)
        all_scores = np.where(is_catch_all(names), NO_TOPIC_SCORES[listed], found.min(axis=1, keepdims=True))
        np.put_along_axis(all_scores, tried, found, axis=1)
        return all_scores

    return scores


def guess_labels(prompt_scores: Floats, similarities: Floats, entailment: Floats | None, catch_all: Mask) -> Floats:
    """Return each text's guessed label probabilities, (n, c), from three kinds of scores, each (n, c).

    A label's mean score mixes the models' bias with how common the label is. The more one label dominates the votes,
    the less of that mean is taken for bias. So a rare label stays rare:

    >>> scores = np.array([[5.0, 0], [4, 0], [3, 0], [2, 0], [0, 3]])
    >>> guess_labels(scores, 0 * scores, None, np.array([False, False])).argmax(axis=1).tolist()
    [0, 0, 0, 0, 1]
    """
    nearest_topic = similarities[:, ~catch_all].max(axis=1)
    similarities = np.where(catch_all, np.quantile(nearest_topic, 0.25), similarities)
    voters = [(_PROMPT_VOTE, prompt_scores), (_EMBEDDINGS_VOTE, similarities), (1.0, entailment)]
    weighted = [(weight, _scaled(scores)) for weight, scores in voters if scores is not None and scores.any()]
    votes = sum((weight * scores for weight, scores in weighted), np.zeros(prompt_scores.shape))
    votes /= sum(weight for weight, _ in weighted) or 1
    largest_share = np.bincount(votes.argmax(axis=1)).max() / len(votes)
    means = votes.mean(axis=0)
    means[catch_all] = means[~catch_all].mean()  # a catch-all's scores are thresholds, which have no bias to remove
    return softmax(_SHARPNESS * (votes - (1 - largest_share) * means))


def _scaled(scores: Floats) -> Floats:
    """Scale the scores to a standard deviation of 1 from text to text, so that different models' votes compare."""
    scores = centred(scores)
    return scores / (float((scores - scores.mean(axis=0)).std()) or float(scores.std()) or 1)
