"""How each kind of model fills a blank.

A masked model has a mask for each token, a decoder continues what it has read, and an encoder-decoder writes an answer.
"""

from collections.abc import Sequence
from typing import Any

from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message
from promptlab.model.chat import ChatFormat, split_turns
from promptlab.model.spelling import spell, with_word
from promptlab.model.tokens import DEMONSTRATIONS, Blank, Ids, Piece, PromptTokenizer
from promptlab.model.words import MAX_PIECES
from promptlab.prompt import Prompt
from promptlab.prompt.slots import MASK, SECOND, TEXT
from promptlab.prompt.text import Pair, Text
from promptlab.prompt.turning import blank_is_last, turned_round

MAX_WORD_PREFIXES = 400  # each adds a vector to every text's state
SENTINEL = "<extra_id_0>"  # T5's token for the first blank in a text


class MaskedTokenizer(PromptTokenizer):
    reads_after_blank, longest_word = True, MAX_PIECES

    def __init__(self, tokenizer: Any, positions: int) -> None:
        super().__init__(tokenizer, positions)
        self.mask_id = tokenizer.mask_token_id
        self._mask = self._alias[tokenizer.mask_token]
        self._separator = self._alias.get(tokenizer.sep_token, "\n\n")

    def blanks(self, words: Sequence[Ids]) -> list[Blank]:
        """Return a blank for each label word, with one mask for each of the word's tokens."""
        return [Blank(masks=len(ids)) for ids in words]

    def word_ids(self, prompt: Prompt, word: str) -> list[int]:
        return self._ordinary(spell(self._core, self.bare(prompt.template).before_blank, word))

    def _pieces(self, prompt: Prompt, text: Text, masks: int) -> list[Piece]:
        pieces = self._written(prompt, self._parts(prompt, text), text, self._mask * masks)
        return [self._demonstrations(prompt, self._separator), *pieces]

    def _blank(self, ids: list[int], masks: int) -> range:
        first = ids.index(self._core.token_to_id(self._mask))
        return range(first, first + masks)


class GeneratingTokenizer(PromptTokenizer):
    """The base for models that predict a word one token after another, all in one pass."""

    reads_after_blank, longest_word = False, 2 * MAX_PIECES

    def blanks(self, words: Sequence[Ids]) -> list[Blank]:
        """Return the same blank for each label word, listing the token prefixes of all the longer words."""
        word_prefixes = sorted({ids[:length] for ids in words for length in range(1, len(ids))})
        if len(word_prefixes) > MAX_WORD_PREFIXES:
            raise PromptlabError(
                Message(
                    "Label words of several tokens add {count:,} tokens to every text, and the limit is {limit}. Use "
                    "fewer or shorter words.",
                    code="too-many-word-tokens",
                    count=len(word_prefixes),
                    limit=MAX_WORD_PREFIXES,
                ),
                "words",
            )
        return [Blank(word_prefixes=tuple(word_prefixes))] * len(words)

    def _check_blank_is_last(self, prompt: Prompt) -> None:
        if not blank_is_last(self.bare(prompt.template)):
            raise PromptlabError(
                Message(
                    "This model sees only the text before the blank, so [MASK] must come last. Try this template: "
                    "{template}",
                    code="blank-not-last",
                    template=quoted(turned_round(prompt.template), 200),
                ),
                "template",
            )

    def _up_to_blank(self, prompt: Prompt, text: Text) -> list[Piece]:
        parts = self._parts(prompt, text)
        return [self._demonstrations(prompt, "\n\n"), *self._written(prompt, parts, text, "")[: parts.index(MASK)]]


class DecoderTokenizer(GeneratingTokenizer):
    """A decoder reads up to the blank. A space before the blank belongs to the word; a line break is read."""

    def __init__(self, tokenizer: Any, positions: int) -> None:
        self._chat = ChatFormat(tokenizer)
        # The words' tokens need positions too. They do not count towards the limit, so no word truncates a text.
        super().__init__(tokenizer, positions - self.longest_word + 1, self._chat.sample)
        self.has_chat = self._chat.exists
        self._ends = self._ends[0], ""  # nothing follows the blank
        self._start_id = tokenizer.bos_token_id or tokenizer.eos_token_id or 0

    def word_ids(self, prompt: Prompt, word: str) -> list[int]:
        before = self.bare(prompt.template).before_blank
        if prompt.chat and self.has_chat:
            before = self._aliased(self._chat.frame(1)[0][1] + split_turns(prompt.template)[1])
        return self._ordinary(spell(self._core, before, word, reads_line_breaks=True))

    def recipe(self, prompt: Prompt) -> list[object]:
        """Also mark a user's turn that goes on below the text's line.

        Stored keys without this mark stand for other token ids, in which those lines were the assistant's.
        """
        has_lines_below_text = prompt.chat and "\n" in split_turns(prompt.template)[0]
        return super().recipe(prompt) + (["lines below the text"] if has_lines_below_text else [])

    def _pieces(self, prompt: Prompt, text: Text, masks: int) -> list[Piece]:
        self._check_blank_is_last(prompt)
        if prompt.chat:
            return self._conversation(prompt, text)
        return self._up_to_blank(prompt, text)

    def _conversation(self, prompt: Prompt, text: Text) -> list[Piece]:
        """Write each demonstration as an earlier exchange. Small models learn far less from them within one turn."""
        *earlier, last = self._chat.frame(len(prompt.demonstrations) + 1)
        closing, shown = self.bare(prompt.template).after_blank.rstrip(), ""
        for (own, word), frame in zip(prompt.shown, earlier, strict=True):
            shown += with_word("".join(piece.string for piece in self._exchange(prompt, own, *frame)), word) + closing
        return [Piece(shown, DEMONSTRATIONS), *self._exchange(prompt, text, *last)]

    def _exchange(self, prompt: Prompt, text: Text, before_turn: str, before_reply: str) -> list[Piece]:
        """Write the user's turn, and the assistant's reply up to the blank."""
        # With no second text, [Y] is read as it is written, but it still decides where the turn ends.
        parts = self._parts(prompt, Pair("", "") if prompt.template.has_second else text)
        last_slot = max(place for place, part in enumerate(parts) if part in (TEXT, SECOND))
        turn = self._written(prompt, parts, text, "")[: last_slot + 1]
        turn_end, reply = split_turns(prompt.template)
        if self._chat.trims:
            turn[0] = Piece(turn[0].string.lstrip(), turn[0].kind)
            if not turn_end:
                turn[-1] = Piece(turn[-1].string.rstrip(), turn[-1].kind)
        return [Piece(self._aliased(before_turn)), *turn, Piece(self._aliased(turn_end + before_reply + reply))]

    def _encode(self, prompt: Prompt, filled: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Tokenise with a word in the blank, then drop it. White space at a string's end would get other tokens."""
        read = filled.rstrip(" \t")
        word = "a" if filled.endswith("\n") else " a"
        (encoding,) = self._core.encode_batch([read + word], add_special_tokens=not prompt.chat)
        offsets = encoding.offsets
        count = next(place for place, (_, ends) in enumerate(offsets) if ends > len(read))
        if count == 0:  # with nothing to continue, it starts a document
            return [self._start_id], [(0, 0)]
        return encoding.ids[:count], offsets[:count]

    def _blank(self, ids: list[int], _masks: int) -> range:
        return range(len(ids), len(ids))


class EncoderDecoderTokenizer(GeneratingTokenizer):
    """The encoder reads the template, and the decoder writes the word.

    The original T5 fills blanks. Its encoder reads the whole template with a sentinel in the blank, and its decoder
    writes that sentinel and then the word. A T5 that was tuned on instructions no longer knows the sentinel. Its
    encoder reads up to the blank, and the word begins its answer.
    """

    def __init__(self, tokenizer: Any, positions: int, start_id: int, *, fills_blanks: bool) -> None:
        super().__init__(tokenizer, positions)
        self.reads_after_blank = fills_blanks
        self.decoder_start = (start_id, self._core.token_to_id(SENTINEL)) if fills_blanks else (start_id,)

    def word_ids(self, prompt: Prompt, word: str) -> list[int]:
        before = self.bare(prompt.template).before_blank if self.reads_after_blank else ""
        return self._ordinary(spell(self._core, before, word))

    def _pieces(self, prompt: Prompt, text: Text, masks: int) -> list[Piece]:
        if not self.reads_after_blank:
            self._check_blank_is_last(prompt)
            return self._up_to_blank(prompt, text)
        pieces = self._written(prompt, self._parts(prompt, text), text, self._alias[SENTINEL])
        return [self._demonstrations(prompt, "\n\n"), *pieces]

    def _blank(self, ids: list[int], _masks: int) -> range:
        if not self.reads_after_blank:
            return range(len(ids), len(ids))
        place = ids.index(self._core.token_to_id(self._alias[SENTINEL]))
        return range(place, place + 1)
