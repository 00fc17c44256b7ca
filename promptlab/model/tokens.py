"""From a template and a text to token ids, and from a word to the tokens that fill the blank."""

import re
import secrets
from dataclasses import dataclass
from typing import Any

from tokenizers import AddedToken, Tokenizer

from promptlab.errors import PromptlabError, quoted
from promptlab.prompt import Prompt, Template
from promptlab.prompt.template import MASK, TEXT

# Part of every state's key. Raise it whenever the same prompt and text would give other ids.
ENCODING_VERSION = 1

_BREAKS = re.compile(r"(?<!\s)\s*(?:<br\s*/?>\s*)+", re.IGNORECASE)


@dataclass(frozen=True)
class Tokens:
    """One filled template, as the model reads it."""

    ids: list[int]
    blank: range  # the positions of the masks
    text: range  # the positions of what was kept of the text
    text_tokens: int  # the text's length before the cut
    cut_at: int | None  # the position before which tokens were removed


class PromptTokenizer:
    """A model's tokenizer, made safe for users' texts and for threads.

    Its private copy treats `[MASK]` or `</s>` as ordinary characters. The template's special tokens
    travel as random aliases instead, which no text can contain. So the filled template is
    tokenised whole, in one call that changes no setting.
    """

    def __init__(self, tokenizer: Any, positions: int) -> None:
        self.positions = positions
        self.mask_id: int = tokenizer.mask_token_id
        self.unknown_id: int | None = tokenizer.unk_token_id
        self._core = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._core.no_truncation()
        self._core.no_padding()
        self.size: int = self._core.get_vocab_size()
        special = {id_: token for id_, token in self._core.get_added_tokens_decoder().items() if token.special}
        self.special_ids = frozenset(special)
        self._alias: dict[str, str] = {}
        self._real_id: dict[int, int] = {}
        for id_, token in special.items():
            alias = f"\ue000{secrets.token_hex(12)}\ue001"
            self._core.add_tokens([AddedToken(alias, lstrip=token.lstrip, rstrip=token.rstrip, normalized=False)])
            self._alias[token.content] = alias
            self._real_id[self._core.token_to_id(alias)] = id_
        self._core.encode_special_tokens = True
        self._mask = self._alias[tokenizer.mask_token]
        others = sorted(self._alias.keys() - {tokenizer.mask_token}, key=len, reverse=True)
        self._special = re.compile("|".join(map(re.escape, others)) or "(?!)")

    def limit(self, prompt: Prompt) -> int:
        return min(prompt.max_tokens, self.positions)

    def fill(self, prompt: Prompt, text: str, masks: int = 1) -> Tokens:
        """Put `text` and `masks` masks into the template, and cut the text until the whole fits."""
        if prompt.strip_markup:
            text = _BREAKS.sub(" ", text)
        before, inside, after = self._tokenise(prompt.template, text, masks)
        fixed, limit = len(before) + len(after), self.limit(prompt)
        if fixed >= limit:
            raise PromptlabError(
                f"The template takes {fixed:,} tokens and the limit is {limit:,}, which leaves no room for the "
                f"text. Shorten the template{' or raise the limit' if limit < self.positions else ''}.",
                "template",
            )
        kept, room, cut_at = inside, limit - fixed, None
        if len(inside) > room:
            head = {"start": room, "end": 0, "both": room // 4}[prompt.keep]
            kept = inside[:head] + inside[len(inside) - (room - head) :]
            cut_at = len(before) + head
        ids = before + kept + after
        first_mask = ids.index(self._core.token_to_id(self._mask))
        return Tokens(
            ids=[self._real_id.get(id_, id_) for id_ in ids],
            blank=range(first_mask, first_mask + masks),
            text=range(len(before), len(before) + len(kept)),
            text_tokens=len(inside),
            cut_at=cut_at,
        )

    def sentence(self, text: str, start: int, stop: int) -> Tokens:
        """A text with no template. Its `blank` is the tokens of the characters from `start` to `stop`."""
        encoding = self._core.encode(text)
        if len(encoding) > self.positions:
            raise PromptlabError(f"This text has {len(encoding):,} tokens; the model reads {self.positions:,}.", "text")
        own = [place for place, (begins, ends) in enumerate(encoding.offsets) if begins < stop and start < ends]
        if not own:
            raise PromptlabError(f"The model finds no tokens in {quoted(text[start:stop])}.", "text")
        return Tokens(encoding.ids, range(own[0], own[-1] + 1), range(len(encoding)), len(encoding), None)

    def word_ids(self, template: Template, word: str) -> list[int]:
        """The word's tokens as it would stand in the blank: after a space, or glued to what precedes."""
        before = template.before_blank
        if before[-1:].isspace():
            return self._ids(" " + word)
        if before:
            neighbour = before.split()[-1]
            alone, together = self._ids(neighbour), self._ids(neighbour + word)
            if together[: len(alone)] == alone:
                return together[len(alone) :]
        return self._ids(word)

    def unreadable_share(self, text: str) -> float:
        """The share of the text's opening characters that fall into unknown tokens."""
        encoding = self._core.encode(text[:2_000], add_special_tokens=False)
        spans = [(id_, stop - start) for id_, (start, stop) in zip(encoding.ids, encoding.offsets, strict=True)]
        return sum(size for id_, size in spans if id_ == self.unknown_id) / max(1, sum(size for _, size in spans))

    def piece(self, id_: int) -> str:
        """A token for people to read. WordPiece keeps its ##; byte-level BPE shows a space for Ġ."""
        return str(self._core.decode([id_], skip_special_tokens=False))

    def decode(self, ids: list[int]) -> str:
        return str(self._core.decode(ids, skip_special_tokens=False))

    def _ids(self, text: str) -> list[int]:
        return self._ordinary(self._core.encode(text, add_special_tokens=False).ids)

    def _ordinary(self, ids: list[int]) -> list[int]:
        """Spell out special tokens, which a Unigram vocabulary can produce from plain characters."""
        spelled: list[int] = []
        for id_ in ids:
            if id_ in self.special_ids and id_ != self.unknown_id:
                for character in self._core.id_to_token(id_):
                    spelled += [token.id for token in self._core.model.tokenize(character)]
            else:
                spelled.append(id_)
        return spelled

    def _tokenise(self, template: Template, text: str, masks: int) -> tuple[list[int], list[int], list[int]]:
        """The ids before, of and after the text. A token that holds part of the template is the template's."""
        parts = [
            self._mask * masks if part == MASK else self._special.sub(lambda found: self._alias[found[0]], part)
            for part in template.parts
        ]
        slot = template.parts.index(TEXT)
        left, right = "".join(parts[:slot]), "".join(parts[slot + 1 :])
        encoding = self._core.encode(left + text + right)
        ids = encoding.ids
        earliest, start, stop = len(left.rstrip()), len(left), len(left) + len(text)
        own = [
            position
            for position, (begins, ends) in enumerate(encoding.offsets)
            if earliest <= begins and start < ends <= stop and ids[position] not in self._real_id
        ]
        first, last = (own[0], own[-1] + 1) if own else (0, 0)
        return ids[:first], self._ordinary(ids[first:last]), ids[last:]
