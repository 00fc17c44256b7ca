"""Label words from the whole vocabulary, ranked on a tuning set's hidden states."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS as STOP_WORDS

from promptlab.datasets.public import texts_of
from promptlab.engine.measurement import Measurement
from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message, Plural
from promptlab.model.checkpoint import LISTED, short_name
from promptlab.model.words import Word, whole_word
from promptlab.prompt import Prompt, chosen_on, with_held_out_accuracy
from promptlab.prompt.language import CHINESE
from promptlab.prompt.text import parts_of
from promptlab.prompt.verbalizer import MAX_WORDS
from promptlab.reporting.formatting import share_of
from promptlab.scoring import Floats, Ints, MaskStates, logsumexp, share_offsets, word_log_probabilities
from promptlab.workbench.failures import lead
from promptlab.workbench.word_lists import is_fit_to_offer, is_fragment

MAX_ROWS = 1_000
MIN_ROWS = 4
POOL = 50
FOLDS = 5
_WORD = re.compile(rf"{CHINESE.pattern}|[^\W\d_]{{2,}}")
# Rare tokens can separate the classes by accident, and make a verbalizer that nobody can read.
_LIKELY_TOKENS = 3_000


@dataclass(frozen=True)
class Suggestion:
    word: str
    id: int


class Suggester:
    """Ranks the vocabulary for each label, and builds a prompt from the best words.

    `measurement` must be complete, and cover at most a tuning set's first MAX_ROWS. With `keeps`, the prompt keeps its
    label words, and gains only words that occur in the texts.
    """

    def __init__(self, measurement: Measurement, *, use_labels: bool = True, keeps: bool = False) -> None:
        rows, result = measurement.rows, measurement.result()
        if not measurement.data.is_tuning or result is None or not measurement.is_complete:
            raise PromptlabError(
                Message(
                    "Suggestions need a fully processed tuning set, and never use a test set.",
                    code="suggestions-need-tuning-set",
                )
            )
        if 1 not in measurement.passes:
            raise PromptlabError(
                Message(
                    "Suggestions are words of one token. Add a label word of one token first.",
                    code="suggestions-need-one-token",
                ),
                "words",
            )
        by_sample = measurement.prompt.calibration == "sample" or not measurement.model.supports.content_free
        self._calibration = "sample" if by_sample else "content-free"
        if by_sample and not measurement.calibration.sample:  # new words need priors too, all from one sample
            measurement = replace(
                measurement, calibration=replace(measurement.calibration, known=None, sample=measurement.passes)
            )
        self._measurement, self._head = measurement, measurement.model.head
        scorable, result = result.labelled, result.with_all_labels()
        self.used_labels = use_labels and result.metrics is not None
        kept = result.labelled if self.used_labels else np.arange(rows)
        self._is_scorable = np.isin(kept, scorable)
        if len(kept) < MIN_ROWS:
            raise PromptlabError(
                Message(
                    "Suggestions need {minimum} usable rows, and the tuning set has {count}. Label more rows.",
                    code="suggestions-too-few-rows",
                    minimum=MIN_ROWS,
                    count=len(kept),
                )
            )
        self._hashes = [measurement.data.hashes[row] for row in kept.tolist()]
        shown = {word for _, word in measurement.prompt.shown}  # demonstrations use these, so they stay
        self._kept_words = [word for word in measurement.words if keeps or word.text in shown]
        self._by_masks = {masks: MaskStates.join(one.states(rows))[kept] for masks, one in measurement.passes.items()}
        self._states = self._by_masks[1]
        places = range(len(result.labels))
        if self.used_labels:
            self._y_true = result.y_true[kept]
            targets = [self._y_true == label for label in places]
        else:  # use the prompt's own predictions as labels, after removing its mean bias
            scores = result.label_scores - result.label_scores.mean(axis=0)
            self._y_true = scores.argmax(axis=1)
            targets = [lead(scores, np.full(rows, label)) for label in places]
        self._targets = np.stack(targets, axis=1).astype(np.float32)  # (n, c)
        self._words = self._likely_words(self._ids_in_texts() if keeps else None)
        self.ranking = self._rank(np.arange(len(kept)))

    def _ids_in_texts(self) -> set[int]:
        """Return the ids of the texts' one-token content words. On a few rows, other words would win by chance."""
        measurement, prompt = self._measurement, self._measurement.prompt
        texts = texts_of(measurement.data)[: measurement.rows]
        words = {word for text in texts for part in parts_of(text) for word in _WORD.findall(part)}
        spelled = (measurement.model.tokenizer.word_ids(prompt, one) for one in words if one.lower() not in STOP_WORDS)
        return {ids[0] for ids in spelled if len(ids) == 1}

    def _likely_words(self, among: set[int] | None) -> dict[int, str]:
        """Return the words that the model finds likeliest in the blank, by token id. This uses no labels."""
        tokenizer, prompt = self._measurement.model.tokenizer, self._measurement.prompt
        likely = np.argsort(-self._head.logits(self._states.h[:, 0].mean(axis=0)), kind="stable")
        is_listed = short_name(prompt.model) in LISTED  # another model's language is not known
        words: dict[str, tuple[int, str]] = {}
        for id_ in likely.tolist():
            word = whole_word(tokenizer, prompt, id_) if among is None or id_ in among else None
            if word and is_fit_to_offer(word) and not (is_listed and is_fragment(word)):
                words.setdefault(word.casefold(), (id_, word))
            if len(words) == _LIKELY_TOKENS:
                break
        return dict(words.values())

    def _rank(self, rows: Ints) -> dict[str, list[Suggestion]]:
        """Rank each label's words by how their log-probability correlates with the label on these rows."""
        words, prompt, ids = self._words, self._measurement.prompt, np.array(list(self._words), int)
        log_probabilities = word_log_probabilities(self._states[rows], self._head, ids[:, None])
        correlation = _standardised(log_probabilities).T @ _standardised(self._targets[rows]) / len(rows)  # (words, c)
        ranking = {}
        for place, label in enumerate(prompt.labels):
            own = np.flatnonzero((correlation.argmax(axis=1) == place) & (correlation[:, place] > 0))
            best = own[np.argsort(-correlation[own, place], kind="stable")][:POOL]
            ranking[label] = [Suggestion(words[ids[row]], int(ids[row])) for row in best]
        return ranking

    def build(self, size: int = 10) -> Prompt:
        """Build a calibrated prompt with the mean rule and up to `size` words per label. Kept words count as one.

        The best-ranked words alone make a lopsided table. So each label in turn takes the word from its
        pool that most lowers the cross-entropy on the tuning rows. The prompt records those rows.
        """
        built = self._build(self.ranking, np.arange(len(self._y_true)), size)[0]
        return chosen_on(built, self._hashes) if self.used_labels else built

    def build_and_test(self, size: int = 10) -> tuple[Prompt, str]:
        """Build a prompt that records its cross-validated accuracy. Also return a sentence that gives the accuracy."""
        if not self.used_labels:
            return self.build(size), ""
        held_out = self.held_out_scores(size)
        correct = ((held_out.argmax(axis=1) == self._y_true) & held_out.any(axis=1))[self._is_scorable]
        remark = Message(
            "The label words have no accuracy, because every labelled row has already tuned this prompt.",
            code="words-without-accuracy",
        )
        if len(correct):
            remark = Plural(
                "In {folds}-fold cross-validation on {n:,} row of the tuning set, the accuracy is {accuracy}.",
                "In {folds}-fold cross-validation on {n:,} rows of the tuning set, the accuracy is {accuracy}.",
                len(correct),
                code="words-accuracy",
                folds=FOLDS,
                accuracy=share_of(int(correct.sum()), len(correct)),
            )
        return with_held_out_accuracy(self.build(size), correct.tolist()), remark

    def held_out_scores(self, size: int) -> Floats:
        """Return each row's label scores (n, c) under words built from the other folds, or zeros if there are none."""
        scores, folds = np.zeros(self._targets.shape), folds_of(self._y_true, self._hashes)
        for fold in np.unique(folds):
            training_rows = np.flatnonzero(folds != fold)
            with suppress(PromptlabError):
                scores[folds == fold] = self._build(self._rank(training_rows), training_rows, size)[1][folds == fold]
        return scores

    def _build(self, ranking: dict[str, list[Suggestion]], rows: Ints, size: int) -> tuple[Prompt, Floats]:
        """Build a prompt from these rows. Return it with every row's label scores."""
        taken = {word.ids for word in self._kept_words}
        pools = [
            [Word(one.word, label, (one.id,), ()) for one in ranked if (one.id,) not in taken]
            for label, ranked in ranking.items()
        ]
        calibrated = self._measurement.prompt.replace(rule="mean", calibration=self._calibration)
        scored = tuple(dict.fromkeys(chain(self._measurement.words, *pools)))
        shares = self._measurement.calibration.shares if self._calibration == "sample" else None
        calibration = replace(self._measurement.calibration, prompt=calibrated, words=scored, shares=None)
        word_scores = calibration.scorer().score(lambda plan: [self._by_masks[plan.blank.masks]]).words
        s = dict(zip(scored, word_scores.T, strict=True))
        chosen = [self._first_words(label, pool) for label, pool in zip(ranking, pools, strict=True)]
        scores = np.stack([np.mean([s[word] for word in words], axis=0) for words in chosen], axis=1)  # (n, c)
        room = (MAX_WORDS - sum(map(len, chosen))) // len(chosen)  # for each label
        for _ in range(min(size - 1, room)):
            for label, (pool, words) in enumerate(zip(pools, chosen, strict=True)):
                if pool:
                    means = (scores[:, label] * len(words) + np.stack([s[one] for one in pool])) / (len(words) + 1)
                    other_labels = logsumexp(np.delete(scores, label, axis=1))
                    losses = np.logaddexp(means, other_labels) - means * (self._y_true == label)
                    best = int(losses[:, rows].mean(axis=1).argmin())
                    words.append(pool.pop(best))
                    scores[:, label] = means[best]
        if shares is not None:  # as the built prompt's own calibration will
            scores += share_offsets(scores, shares)
        return calibrated.replace(words=[(word.text, word.label) for word in chain(*chosen)]), scores

    def _first_words(self, label: str, pool: list[Word]) -> list[Word]:
        """Return the words that the label keeps, or else take the best word from its pool."""
        if kept := [word for word in self._kept_words if word.label == label]:
            return kept
        if not pool:
            raise PromptlabError(
                Message(
                    "No word predicts {label} in the tuning set. Add more rows with that label.",
                    code="no-word-predicts-label",
                    label=quoted(label),
                )
            )
        return [pool.pop(0)]


def folds_of(y_true: Ints, text_hashes: Sequence[bytes]) -> Ints:
    """Return each row's fold. The labels are spread evenly over the folds, and copies of a text stay together."""
    by_label = dict.fromkeys(text_hashes[row] for row in np.argsort(y_true, kind="stable"))
    fold_of_text = {text: place % FOLDS for place, text in enumerate(by_label)}
    return np.array([fold_of_text[text] for text in text_hashes])


def _standardised(columns: Floats) -> Floats:
    return (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), 1e-6)
