"""From a template and a text to token ids, and from a word to the tokens that fill the blank."""

import re
import secrets
from dataclasses import dataclass
from typing import Any

from tokenizers import AddedToken, Encoding, Tokenizer

from promptlab.errors import PromptlabError, quoted
from promptlab.model.spelling import spell
from promptlab.prompt import Prompt, Template, changed_settings
from promptlab.prompt.clause import as_clause
from promptlab.prompt.settings import SETTINGS
from promptlab.prompt.slots import MASK, SECOND, TEXT, unescaped
from promptlab.prompt.text import Pair, Text, parts_of

# Part of every state's key. Raise it whenever the same prompt and text would give other ids.
ENCODING_VERSION = 1
_IN_EVERY_KEY = ("max_tokens", "keep", "strip_markup")

_BREAKS = re.compile(r"(?<!\s)\s*(?:<br\s*/?>\s*)+", re.IGNORECASE)


@dataclass(frozen=True)
class Passage:
    """One text's place in a filled template."""

    positions: range  # of what was kept
    length: int  # in tokens, before the cut
    cut_at: int | None = None  # the position before which tokens were removed


@dataclass(frozen=True)
class Tokens:
    """One filled template, as the model reads it."""

    ids: list[int]
    blank: range  # the positions of the masks
    passages: tuple[Passage, ...]  # [X], then [Y] if there is a second text

    @property
    def text(self) -> range:
        """The positions of what was kept of the text. Of a pair, of the text that lost most."""
        return self._most_cut.positions

    @property
    def text_tokens(self) -> int:
        """That text's length before the cut."""
        return self._most_cut.length

    @property
    def _most_cut(self) -> Passage:
        return max(self.passages, key=lambda passage: (passage.length - len(passage.positions), passage.length))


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
        added = [self._core.id_to_token(id_) for id_ in self._core.encode("").ids]
        self._ends = (added[0], added[-1]) if added else ("", "")  # such as [CLS] and [SEP]

    def is_special(self, token: str) -> bool:
        return token in self._alias

    def limit(self, prompt: Prompt) -> int:
        return min(prompt.max_tokens, self.positions)

    def recipe(self, prompt: Prompt) -> list[object]:
        """All of a prompt that decides the ids. A newer setting enters only when used, so that older keys hold."""
        parts = self.bare(prompt.template).parts
        recipe: list[object] = [parts, [self.limit(prompt), prompt.keep], prompt.strip_markup]
        for name, value in changed_settings(prompt).items():
            if SETTINGS[name].in_key and name not in _IN_EVERY_KEY:
                recipe.append(name if value is True else [name, value])
        if any(unescaped(part) != part for part in parts):
            recipe.append("escapes")
        return recipe

    def fill(self, prompt: Prompt, text: Text, masks: int = 1) -> Tokens:
        """Put `text` and `masks` masks into the template, and cut the text until the whole fits."""
        _, encoding, spans = self._tokenise(prompt, text, masks)
        whole = encoding.ids
        fixed, limit = len(whole) - sum(map(len, spans)), self.limit(prompt)
        if fixed >= limit:
            raise PromptlabError(
                f"The template takes {fixed:,} tokens and the limit is {limit:,}, which leaves no room for the "
                f"text. Shorten the template{' or raise the limit' if limit < self.positions else ''}.",
                "template",
            )
        insides = [self._ordinary(whole[span.start : span.stop]) for span in spans]
        rooms = share_room([len(inside) for inside in insides], limit - fixed)
        ids: list[int] = []
        passages, copied = {}, 0
        for slot in sorted(range(len(spans)), key=lambda slot: spans[slot].start):  # [Y] may stand before [X]
            inside, room = insides[slot], rooms[slot]
            ids += whole[copied : spans[slot].start]
            head = _from_the_start(prompt, room)
            cut_at = len(ids) + head if room < len(inside) else None
            passages[slot] = Passage(range(len(ids), len(ids) + room), len(inside), cut_at)
            ids += inside[:head] + inside[len(inside) - (room - head) :]
            copied = max(copied, spans[slot].stop)
        ids += whole[copied:]
        first_mask = ids.index(self._core.token_to_id(self._mask))
        return Tokens(
            ids=[self._real_id.get(id_, id_) for id_ in ids],
            blank=range(first_mask, first_mask + masks),
            passages=tuple(passages[slot] for slot in sorted(passages)),
        )

    def stretches_read(self, prompt: Prompt, text: Text, masks: int = 1) -> list[list[str]]:
        """For each text, what `fill` keeps of it, as characters: one stretch, or two around the cut."""
        filled, encoding, spans = self._tokenise(prompt, text, masks)
        lengths, offsets, read = [len(span) for span in spans], encoding.offsets, []
        rooms = share_room(lengths, max(0, self.limit(prompt) - len(offsets) + sum(lengths)))
        for own, span, room in zip(parts_of(text), spans, rooms, strict=True):
            if room == len(span):
                read.append([own] if own else [])
                continue
            head = _from_the_start(prompt, room)
            kept = [run for run in (span[:head], span[len(span) - (room - head) :]) if run]
            stretches = [filled[offsets[run[0]][0] : offsets[run[-1]][1]].strip() for run in kept]
            read.append([f"{stretch} " for stretch in stretches[:-1]] + stretches[-1:])
        return read

    def sentence(self, text: str, start: int, stop: int) -> Tokens:
        """A text with no template. Its `blank` is the tokens of the characters from `start` to `stop`."""
        encoding = self._core.encode(text)
        if len(encoding) > self.positions:
            raise PromptlabError(f"This text has {len(encoding):,} tokens; the model reads {self.positions:,}.", "text")
        own = [place for place, (begins, ends) in enumerate(encoding.offsets) if begins < stop and start < ends]
        if not own:
            raise PromptlabError(f"The model finds no tokens in {quoted(text[start:stop])}.", "text")
        return Tokens(encoding.ids, range(own[0], own[-1] + 1), (Passage(range(len(encoding)), len(encoding)),))

    def word_ids(self, template: Template, word: str) -> list[int]:
        """The word's tokens as it would stand in the blank: after a space, or glued to what precedes."""
        return self._ordinary(spell(self._core, self.bare(template).before_blank, word))

    def count(self, text: str) -> int:
        """The number of tokens in a text that stands alone."""
        return len(self._core.encode(text, add_special_tokens=False))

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

    def bare(self, template: Template) -> Template:
        """Without the special tokens at its two ends, which the tokenizer adds by itself."""
        return template.without(*self._ends)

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

    def _tokenise(self, prompt: Prompt, text: Text, masks: int) -> tuple[str, Encoding, list[range]]:
        """The filled template, its tokens, and each text's among them. A token that holds any template is not."""
        template = self.bare(prompt.template)
        parts = template.pair_parts() if isinstance(text, Pair) else template.parts
        texts = dict(zip((TEXT, SECOND), parts_of(text), strict=False))
        filled, places = "", {}
        for place, part in enumerate(parts):
            if part in texts:
                own = _BREAKS.sub(" ", texts[part]) if prompt.strip_markup else texts[part]
                if prompt.as_clause:
                    own = as_clause(own, "".join(parts[:place]), "".join(parts[place + 1 :]))
                places[part] = len(filled.rstrip()), len(filled), len(filled) + len(own)
                filled += own
            elif part == MASK:
                filled += self._mask * masks
            else:
                filled += self._special.sub(lambda found: self._alias[found[0]], unescaped(part))
        (encoding,) = self._core.encode_batch([filled])  # unlike encode, it lets other threads run meanwhile
        ids, offsets, spans = encoding.ids, encoding.offsets, []
        for earliest, start, stop in (places[slot] for slot in texts):
            inside = [
                position
                for position, (begins, ends) in enumerate(offsets)
                if earliest <= begins and start < ends <= stop and ids[position] not in self._real_id
            ]
            spans.append(range(inside[0], inside[-1] + 1) if inside else range(0))
        return filled, encoding, spans


def _from_the_start(prompt: Prompt, room: int) -> int:
    """How many of the tokens that are kept come from the text's start. The rest come from its end."""
    return {"start": room, "end": 0, "both": room // 4}[prompt.keep]


def share_room(lengths: list[int], room: int) -> list[int]:
    """How many tokens each text keeps. The longer is cut first, and both once they are level.

    >>> share_room([90, 10], 50), share_room([90, 40], 50)
    ([40, 10], [25, 25])
    """
    if len(lengths) == 1:
        return [min(lengths[0], room)]
    shorter = min(*lengths, room // 2)
    longer = min(max(lengths), room - shorter)
    return [longer, shorter] if lengths[0] >= lengths[1] else [shorter, longer]
