"""From a template and a text to token ids, and from a word to the tokens that fill the blank."""

import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tokenizers import AddedToken, Tokenizer

from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message
from promptlab.model.spelling import BROKEN_CHARACTER, with_byte_codes, with_word
from promptlab.prompt import Prompt, Template, changed_settings
from promptlab.prompt.clause import as_clause
from promptlab.prompt.settings import SETTINGS
from promptlab.prompt.slots import MASK, SECOND, TEXT, unescaped
from promptlab.prompt.text import Pair, Text, parts_of

# Part of every state's key. Raise it whenever the same prompt and text would give other ids.
ENCODING_VERSION = 1
_IN_EVERY_KEY = ("max_tokens", "keep", "strip_markup")

_BREAKS = re.compile(r"(?<!\s)\s*(?:<br\s*/?>\s*)+", re.IGNORECASE)
DEMONSTRATIONS = "demonstrations"  # a kind of Piece

Ids = tuple[int, ...]


@dataclass(frozen=True)
class Blank:
    """The layout of the blank in one pass. A state has one row of `h` for each mask and each word prefix."""

    masks: int = 1  # a decoder has one: the place of the next token
    # For a decoder: each word's first token, its first two, and so on, short of the whole word.
    word_prefixes: tuple[Ids, ...] = ()

    def rows(self, word: Ids) -> Ids:
        """Return the row of `h` that predicts each of the word's tokens.

        >>> Blank(masks=2).rows((7, 8)), Blank(word_prefixes=((5,), (7,), (7, 8))).rows((7, 8, 9))
        ((0, 1), (0, 2, 3))
        """
        if not self.word_prefixes:
            return tuple(range(len(word)))
        return (0, *(1 + self.word_prefixes.index(word[:length]) for length in range(1, len(word))))


@dataclass(frozen=True)
class Passage:
    """Where one text stands in a filled template."""

    positions: range  # of the tokens that were kept
    length: int  # in tokens, before truncation
    cut_at: int | None = None  # the position before which tokens were removed


@dataclass(frozen=True)
class Tokens:
    """One filled template, as the model reads it."""

    ids: list[int]
    blank: range  # the positions of the masks; for a decoder, an empty range where the ids end
    passages: tuple[Passage, ...]  # [X], then [Y] if there is a second text
    demonstrations: range = range(0)  # the positions of all demonstrations
    prefix_length: int = 0  # for a decoder: how many of the first ids do not depend on the text
    word_prefixes: tuple[Ids, ...] = ()  # for a decoder: each continues the ids on its own
    decoder_start: Ids = ()  # for an encoder-decoder: what its decoder reads first, which the word prefixes continue
    learned: Mapping[int, Any] = field(default_factory=dict)  # a soft prompt's vectors, by their positions

    @property
    def template(self) -> list[int]:
        """Return the positions of the tokens that are not the texts', the demonstrations' or the blank."""
        others = {*self.demonstrations, *self.blank}.union(*(passage.positions for passage in self.passages))
        return [place for place in range(len(self.ids)) if place not in others]

    def with_vectors(self, ids: Sequence[int], vectors: Any) -> "Tokens":
        """Let the model read `vectors[i]` wherever the template has the token `ids[i]`.

        A decoder's cache knows a prefix only by its ids, so the shared prefix ends before the first learned vector.
        """
        by_id = dict(zip(ids, vectors, strict=True))
        learned = {place: by_id[self.ids[place]] for place in self.template if self.ids[place] in by_id}
        return replace(self, learned=learned, prefix_length=min([self.prefix_length, *learned]))

    @property
    def own(self) -> int:
        """Count the tokens that must be read for this text alone, without the shared prefix."""
        return len(self.ids) - self.prefix_length + len(self.word_prefixes)

    @property
    def text(self) -> range:
        """Return the positions of the text's kept tokens. For a pair, use the text that was truncated most."""
        return self._most_truncated.positions

    @property
    def text_tokens(self) -> int:
        """Return the length of the same text as `text`, before truncation."""
        return self._most_truncated.length

    @property
    def _most_truncated(self) -> Passage:
        return max(self.passages, key=lambda passage: (passage.length - len(passage.positions), passage.length))


class Piece(NamedTuple):
    """A stretch of a filled template, before it is tokenised."""

    string: str
    kind: str = "template"  # or TEXT, SECOND or DEMONSTRATIONS


class PromptTokenizer(ABC):
    """A model's tokenizer, made safe for users' texts and for threads. Its kinds are in kinds.py.

    Its private copy treats `[MASK]` or `</s>` as ordinary characters. The template's special tokens
    travel as random aliases instead, which no text can contain. So the filled template is
    tokenised whole, in one call that changes no setting.
    """

    reads_after_blank: bool
    longest_word: int  # in tokens
    mask_id: int  # only for a masked model
    decoder_start: Ids = ()  # only for an encoder-decoder
    has_chat = False

    def __init__(self, tokenizer: Any, positions: int, chat: str = "") -> None:
        """Copy the tokenizer. `chat` is a sample of the chat format, whose markers count as special tokens."""
        self.positions = positions
        self.unknown_id: int | None = tokenizer.unk_token_id
        self._core = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._core.no_truncation()
        self._core.no_padding()
        self.size: int = self._core.get_vocab_size()
        added = self._core.get_added_tokens_decoder().values()
        self._core.add_special_tokens([one.content for one in added if _is_a_marker(one, chat)])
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
        others = sorted(self._alias.keys() - {tokenizer.mask_token}, key=len, reverse=True)
        self._special = re.compile("|".join(map(re.escape, others)) or "(?!)")
        ends = [self._core.id_to_token(id_) for id_ in self._core.encode("").ids]
        self._ends = (ends[0], ends[-1]) if ends else ("", "")  # such as [CLS] and [SEP]

    @abstractmethod
    def blanks(self, words: Sequence[Ids]) -> list[Blank]:
        """Return the layout of the pass that scores each word."""

    @abstractmethod
    def word_ids(self, prompt: Prompt, word: str) -> list[int]:
        """Tokenise the word as it would stand in the blank: after a space, or joined to what precedes it."""

    @abstractmethod
    def _pieces(self, prompt: Prompt, text: Text, masks: int) -> list[Piece]:
        """Return everything that the model reads, in order."""

    @abstractmethod
    def _blank(self, ids: list[int], masks: int) -> range:
        """Return the positions of the blank among `ids`."""

    def _encode(self, _prompt: Prompt, filled: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Return the token ids of `filled`, and each token's character offsets."""
        (encoding,) = self._core.encode_batch([filled])  # unlike encode, it lets other threads run meanwhile
        return encoding.ids, encoding.offsets

    def is_special(self, token: str) -> bool:
        return token in self._alias

    def limit(self, prompt: Prompt) -> int:
        """Return the most tokens that an input may have: the prompt's limit or the model's, whichever is lower."""
        return min(prompt.max_tokens, self.positions)

    def recipe(self, prompt: Prompt) -> list[object]:
        """List all that decides a prompt's token ids. A newer setting is listed only when used, so older keys hold."""
        parts = self.bare(prompt.template).parts
        recipe: list[object] = [parts, [self.limit(prompt), prompt.keep], prompt.strip_markup]
        settings = changed_settings(prompt)
        if prompt.demonstrations:  # the model reads their words, not their labels
            settings["demonstrations"] = prompt.shown
        for name, value in settings.items():
            if SETTINGS[name].in_key and name not in _IN_EVERY_KEY:
                recipe.append(name if value is True else [name, value])
        if any(unescaped(part) != part for part in parts):
            recipe.append("escapes")
        return recipe

    def fill(self, prompt: Prompt, text: Text, masks: int = 1) -> Tokens:
        """Put `text` and `masks` masks into the template, and truncate the text until the whole fits."""
        _, whole, _, spans, shown = self._tokenise(prompt, text, masks)
        ids = whole[: shown.start] + self._ordinary(whole[shown.start : shown.stop])
        demonstrations = range(shown.start, len(ids))
        fixed, limit = len(ids) + len(whole) - shown.stop - sum(map(len, spans)), self.limit(prompt)
        if fixed >= limit:
            raise self._no_room(fixed, limit, len(demonstrations))
        insides = [self._ordinary(whole[span.start : span.stop]) for span in spans]
        rooms = share_room([len(inside) for inside in insides], limit - fixed)
        passages, copied = {}, shown.stop
        for slot in sorted(range(len(spans)), key=lambda slot: spans[slot].start):  # [Y] may stand before [X]
            inside, room = insides[slot], rooms[slot]
            ids += whole[copied : spans[slot].start]
            head = _from_the_start(prompt, room)
            cut_at = len(ids) + head if room < len(inside) else None
            passages[slot] = Passage(range(len(ids), len(ids) + room), len(inside), cut_at)
            ids += inside[:head] + inside[len(inside) - (room - head) :]
            copied = max(copied, spans[slot].stop)
        ids += whole[copied:]
        first = min((passage.positions.start for passage in passages.values() if passage.length), default=len(ids))
        return Tokens(
            ids=[self._real_id.get(id_, id_) for id_ in ids],
            blank=self._blank(ids, masks),
            passages=tuple(passages[slot] for slot in sorted(passages)),
            demonstrations=demonstrations,
            prefix_length=0 if self.reads_after_blank or self.decoder_start else min(first, len(ids) - 1),
            decoder_start=self.decoder_start,
        )

    def stretches_read(self, prompt: Prompt, text: Text, masks: int = 1) -> list[list[str]]:
        """Return the characters that `fill` keeps of each text: one stretch, or two if the middle was removed."""
        filled, _, offsets, spans, _ = self._tokenise(prompt, text, masks)
        lengths, read = [len(span) for span in spans], []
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
        """Tokenise a text with no template. Its `blank` is the tokens of the characters from `start` to `stop`."""
        encoding = self._core.encode(text)
        if len(encoding) > self.positions:
            raise PromptlabError(
                Message(
                    "This text has {count:,} tokens, and the model's limit is {limit:,}. Shorten the text.",
                    code="too-many-tokens",
                    count=len(encoding),
                    limit=self.positions,
                ),
                "text",
            )
        own = [place for place, (begins, ends) in enumerate(encoding.offsets) if begins < stop and start < ends]
        if not own:
            raise PromptlabError(
                Message("The model has no tokens for {text}.", code="no-tokens-in-text", text=quoted(text[start:stop])),
                "text",
            )
        return Tokens(encoding.ids, range(own[0], own[-1] + 1), (Passage(range(len(encoding)), len(encoding)),))

    def count(self, text: str) -> int:
        """Count the tokens of a text that stands alone."""
        return len(self._core.encode(text, add_special_tokens=False))

    def unreadable_share(self, text: str) -> float:
        """Return the share of the text's first 2,000 characters that fall into unknown tokens."""
        encoding = self._core.encode(text[:2_000], add_special_tokens=False)
        spans = [(id_, stop - start) for id_, (start, stop) in zip(encoding.ids, encoding.offsets, strict=True)]
        return sum(size for id_, size in spans if id_ == self.unknown_id) / max(1, sum(size for _, size in spans))

    def piece(self, id_: int) -> str:
        r"""Return a token as people read it. WordPiece keeps its ##; byte-level BPE shows a space for Ġ.

        A token can hold only some bytes of a character. Those are shown as codes, such as \xe7\xbf.
        """
        text = self.decode([id_])
        return with_byte_codes(self._core, id_) if BROKEN_CHARACTER in text else text

    def visible_piece(self, id_: int) -> str:
        """Return a token without the spaces around it, or ␣ if it holds nothing else."""
        return self.piece(id_).strip() or "␣"

    def decode(self, ids: list[int]) -> str:
        return str(self._core.decode(ids, skip_special_tokens=False))

    def bare(self, template: Template) -> Template:
        """Remove the special tokens at the template's two ends, which the tokenizer adds by itself."""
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

    def _no_room(self, fixed: int, limit: int, demonstration_tokens: int) -> PromptlabError:
        """Return the error for a template or demonstrations that leave no room for the text."""
        can_raise = limit < self.positions
        if fixed - demonstration_tokens >= limit:
            advice = (
                Message("Shorten the template, or raise the token limit.")
                if can_raise
                else Message("Shorten the template.")
            )
            message = Message(
                "The template takes {count:,} tokens and the token limit is {limit:,}, which leaves no room for the "
                "text. {advice}",
                code="template-too-long",
                count=fixed,
                limit=limit,
                advice=advice,
            )
            return PromptlabError(message, "template")
        if can_raise:
            advice = Message("Remove or shorten some demonstrations, or raise the token limit.")
        else:
            advice = Message("Remove or shorten some demonstrations.")
        message = Message(
            "The template and the demonstrations take {count:,} tokens and the token limit is {limit:,}, which leaves "
            "no room for the text. {advice}",
            code="demonstrations-too-long",
            count=fixed,
            limit=limit,
            advice=advice,
        )
        return PromptlabError(message, "options")

    def _aliased(self, literal: str) -> str:
        """Replace each special token in a piece of the template by its alias."""
        return self._special.sub(lambda found: self._alias[found[0]], literal)

    def _parts(self, prompt: Prompt, text: Text) -> tuple[str, ...]:
        template = self.bare(prompt.template)
        return template.pair_parts() if isinstance(text, Pair) else template.parts

    def _written(self, prompt: Prompt, parts: Sequence[str], text: Text, blank: str) -> list[Piece]:
        """Return a piece for each part of the template, with the text and the blank filled in."""
        texts = dict(zip((TEXT, SECOND), parts_of(text), strict=False))
        pieces = []
        for place, part in enumerate(parts):
            if part in texts:
                own = _BREAKS.sub(" ", texts[part]) if prompt.strip_markup else texts[part]
                if prompt.as_clause:
                    own = as_clause(own, "".join(parts[:place]), "".join(parts[place + 1 :]))
                pieces.append(Piece(own, part))
            else:
                pieces.append(Piece(blank if part == MASK else self._aliased(unescaped(part))))
        return pieces

    def _demonstrations(self, prompt: Prompt, separator: str) -> Piece:
        """Write each demonstration as the template with its text and its label's first word, then the separator."""
        written = ""
        for text, word in prompt.shown:
            parts = self._parts(prompt, text)
            strings, blank = [piece.string for piece in self._written(prompt, parts, text, "")], parts.index(MASK)
            written += (with_word("".join(strings[:blank]), word) + "".join(strings[blank:])).rstrip() + separator
        return Piece(written, DEMONSTRATIONS)

    def _tokenise(
        self, prompt: Prompt, text: Text, masks: int
    ) -> tuple[str, list[int], list[tuple[int, int]], list[range], range]:
        """Return the filled template, its token ids and offsets, and the positions of the texts and demonstrations.

        A token that holds any character of the template does not count as the text's.
        """
        if prompt.chat and not self.has_chat:
            raise PromptlabError(
                Message(
                    "{model} has no chat format. Turn off the chat format, or choose a chat model.",
                    code="no-chat-format",
                    model=prompt.model,
                ),
                "options",
            )
        filled, places = "", {DEMONSTRATIONS: (0, 0, 0)}
        for string, kind in self._pieces(prompt, text, masks):
            places[kind] = len(filled.rstrip()), len(filled), len(filled) + len(string)
            filled += string
        ids, offsets = self._encode(prompt, filled)

        def span(kind: str) -> range:
            earliest, start, stop = places[kind]
            inside = [
                position
                for position, (begins, ends) in enumerate(offsets)
                if earliest <= begins
                and start < ends <= stop
                and (kind == DEMONSTRATIONS or ids[position] not in self._real_id)
            ]
            return range(inside[0], inside[-1] + 1) if inside else range(0)

        return filled, ids, offsets, [span(slot) for slot in (TEXT, SECOND) if slot in places], span(DEMONSTRATIONS)


def _is_a_marker(token: AddedToken, chat: str) -> bool:
    """Return whether a token occurs in the chat format without being declared special."""
    return not token.special and not token.content.isspace() and token.content in chat


def _from_the_start(prompt: Prompt, room: int) -> int:
    """Return how many of the kept tokens come from the text's start. The rest come from its end."""
    return {"start": room, "end": 0, "both": room // 4}[prompt.keep]


def share_room(lengths: list[int], room: int) -> list[int]:
    """Return how many tokens each text keeps. The longer is truncated first, and both once they are equal.

    >>> share_room([90, 10], 50), share_room([90, 40], 50)
    ([40, 10], [25, 25])
    """
    if len(lengths) == 1:
        return [min(lengths[0], room)]
    shorter = min(*lengths, room // 2)
    longer = min(max(lengths), room - shorter)
    return [longer, shorter] if lengths[0] >= lengths[1] else [shorter, longer]
