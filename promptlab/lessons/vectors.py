"""One word in several sentences: how similar its vectors are, from the embedding table to the last layer."""

import re
from dataclasses import dataclass

import numpy as np

from promptlab.errors import PromptlabError, quoted
from promptlab.lessons.hiding import MAX_SENTENCE, Span
from promptlab.messages import Message
from promptlab.model.model import Model
from promptlab.prompt.checks import check_text
from promptlab.prompt.verbalizer import MAX_CELL
from promptlab.scoring import Floats

MAX_SENTENCES = 8


@dataclass(frozen=True)
class Similarities:
    sentences: list[tuple[str, Span]]  # each with the span of the word
    cosines: Floats  # (layers + 1, sentences, sentences); 0 is the embedding table
    same_tokens: bool  # false where capitals or a leading space change the word's tokens


def compare_contexts(model: Model, word: str, lines: str) -> Similarities:
    """Return the cosine similarities of a word's vectors across sentences (one per line), at each layer."""
    word = check_text(word, Message("The word"), MAX_CELL, "text").strip()
    sentences = [line.strip() for line in lines.split("\n") if line.strip()]
    if not word:
        raise PromptlabError(Message("Type a word to compare.", code="lesson-needs-word"), "text")
    if not 2 <= len(sentences) <= MAX_SENTENCES:
        raise PromptlabError(
            Message(
                "Write 2 to {limit} sentences, one per line. You have {count:,}.",
                code="lesson-sentence-count",
                limit=MAX_SENTENCES,
                count=len(sentences),
            ),
            "text",
        )
    spans = [_find(word, sentence, number) for number, sentence in enumerate(sentences, start=1)]
    inputs = [model.tokenizer.sentence(sentence, *span) for sentence, span in zip(sentences, spans, strict=True)]
    by_layer = (np.stack(vectors) for vectors in zip(*map(model.encoder.layers, inputs), strict=True))
    units = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for vectors in by_layer)
    spellings = {tuple(tokens.ids[place] for place in tokens.blank) for tokens in inputs}
    cosines = np.stack([unit @ unit.T for unit in units])
    return Similarities(list(zip(sentences, spans, strict=True)), cosines, len(spellings) == 1)


def _find(word: str, sentence: str, number: int) -> Span:
    """Return the span of the first whole-word match. Only Latin letters extend a word, as Chinese has no spaces."""
    check_text(sentence, Message("Sentence {number}", number=number), MAX_SENTENCE, "text")
    found = re.search(rf"(?<![a-z]){re.escape(word)}(?![a-z])", sentence, re.IGNORECASE)
    if not found:
        raise PromptlabError(
            Message(
                "Sentence {number} does not contain the word {word}.",
                code="lesson-word-missing",
                number=number,
                word=quoted(word),
            ),
            "text",
        )
    return found.span()
