"""The masked language model writes templates, after LM-BFF (Gao, Fisch and Chen 2021), which uses T5 for it.

A few tuning texts go into a template, each with a word of its true label in the blank. The model fills a hole in the
template, and the words that are likeliest for all the texts at once make a new template.
"""

from collections.abc import Generator
from dataclasses import replace
from itertools import chain, cycle, islice, zip_longest
from typing import NamedTuple

import numpy as np

from promptlab.datasets.public import texts_of
from promptlab.engine.measurement import Measurement
from promptlab.errors import PromptlabError
from promptlab.model.words import whole_word
from promptlab.prompt.slots import MASK, TEXT
from promptlab.prompt.text import Text, parts_of, text_of
from promptlab.scoring import MaskStates
from promptlab.workbench import rewriting
from promptlab.workbench.explain import sentences
from promptlab.workbench.rewriting import Hole
from promptlab.workbench.word_lists import is_fit_to_offer

_EXAMPLES = 4
_EXAMPLE_CHARACTERS = 60
_WORDS_A_HOLE = 2
_MOST_HOLES = 8  # of each kind, nearest the blank first
_TOKENS_TRIED = 200


class Written(NamedTuple):
    log_probability: float  # the mean over its new words
    template: str


class TemplateWriter:
    def __init__(self, measurement: Measurement) -> None:
        """`measurement` is on tuning rows that all have true labels."""
        self._model, self._prompt, self._space = (
            measurement.model,
            measurement.prompt.replace(demonstrations=()),  # their blanks would fall into the holes
            rewriting.space_for(measurement.prompt),
        )
        self._label_words = {word.text.casefold() for word in measurement.words}
        self._examples = _examples(measurement)

    def variants(self, template: str) -> Generator[None, None, list[str]]:
        """Returns new templates: the likeliest of each kind of change in turn. It yields after each hole."""
        template = rewriting.spelled_out(self._prompt.replace(template=template))
        kinds = (
            rewriting.lead_ins(template, self._space),
            rewriting.insertions(template, self._space),
            rewriting.replacements(template),
        )
        by_kind = []
        for holes in kinds:
            written: list[Written] = []
            for hole in sorted(holes, key=lambda hole: abs(len(hole.before) - template.index(MASK)))[:_MOST_HOLES]:
                written += self._fill(hole, _WORDS_A_HOLE)
                yield
            by_kind.append([one.template for one in sorted(written, reverse=True)])
        return [one for one in chain.from_iterable(zip_longest(*by_kind)) if one]

    def _fill(self, hole: Hole, choices: int) -> list[Written]:
        """From the last word, which is nearest the blank, to the first. Only the last has several choices."""
        written = []
        for log_probability, word in self._last_words(hole)[:choices]:
            if hole.words == 1:
                written.append(Written(log_probability, hole.filled(word)))
                continue
            for rest in self._fill(replace(hole, after=self._space + word + hole.after, words=hole.words - 1), 1):
                mean = (log_probability + rest.log_probability * (hole.words - 1)) / hole.words
                written.append(Written(mean, rest.template))
        return written

    def _last_words(self, hole: Hole) -> list[tuple[float, str]]:
        """Words for the hole's last place, likeliest first."""
        tokenizer, encoder = self._model.tokenizer, self._model.encoder
        filled = []
        try:
            for text, answer in self._examples:
                around = hole.before.replace(MASK, answer) + MASK + hole.after.replace(MASK, answer)
                filled.append(tokenizer.fill(self._prompt.replace(template=around), text, hole.words))
        except PromptlabError:  # the token limit leaves no room for more words
            return []
        states = MaskStates.join(list(encoder.stream(filled)))
        log_probabilities = encoder.head.logits(states.h[:, -1].mean(axis=0)) - states.z[:, -1].mean()
        opens_the_template = not hole.before and hole.words == 1  # then a word has no space before it
        place = self._prompt.replace(template=MASK if opens_the_template else f"{TEXT}{self._space}{MASK}")
        beside = [*hole.before.split()[-1:], *hole.after.split()[:1], hole.removed]
        unwanted = self._label_words | {word.casefold() for word in beside}
        words = []
        for id_ in np.argsort(-log_probabilities, kind="stable")[:_TOKENS_TRIED].tolist():
            word = whole_word(tokenizer, place, id_)
            if word and is_fit_to_offer(word) and word.casefold() not in unwanted:
                words.append((float(log_probabilities[id_]), word))
        return words


def _examples(measurement: Measurement) -> list[tuple[Text, str]]:
    """Short texts, the labels taking turns, each with a word of its label. Of a long text, the last sentence serves."""
    endings = [
        text_of([_last_sentence(part) for part in parts_of(text)])
        for text in texts_of(measurement.data)[: measurement.rows]
    ]
    truth, by_label = measurement.truth(), []
    for place, label in enumerate(measurement.prompt.labels):
        own = [endings[row] for row in np.flatnonzero(truth == place).tolist()]
        own.sort(key=lambda text: abs(sum(map(len, parts_of(text))) - _EXAMPLE_CHARACTERS))
        by_label.append(zip(own, cycle([word.text for word in measurement.words if word.label == label])))
    return list(islice(filter(None, chain.from_iterable(zip_longest(*by_label))), _EXAMPLES))


def _last_sentence(text: str) -> str:
    return "".join(sentences(text)[-1:]).strip()
