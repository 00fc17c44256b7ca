"""Which tokens spell a word in the blank. That depends on what stands before it, and on the tokenizer."""

import re

from tokenizers import Tokenizer, decoders, pre_tokenizers
from tokenizers.models import WordPiece

SUFFIX = re.compile(r"##(\w.*)", re.DOTALL)
BROKEN_CHARACTER = "\N{REPLACEMENT CHARACTER}"  # what decoding gives for bytes that are only part of a character
# Byte-level BPE writes a printable byte as itself, and these others, in order, as the characters from 256 on.
_UNPRINTABLE_BYTES = [byte for byte in range(256) if chr(byte) not in pre_tokenizers.ByteLevel.alphabet()]
_SPACE_MARKS = "Ġ▁"  # how byte-level BPE and SentencePiece write a space
# Thai, Lao, Tibetan, Burmese, Khmer, Japanese, Chinese and Korean join a word to the one before it.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3000-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff]")


def spell(core: Tokenizer, before: str, word: str, *, reads_line_breaks: bool = False) -> list[int]:
    """Return the word's token ids after `before`, which is the template up to the blank.

    A word may be typed as a vocabulary shows it: Ġgood, ▁good or ##ing.
    """
    if suffix := SUFFIX.fullmatch(word):
        return _joined(core, suffix[1])
    word = re.sub(f"[{_SPACE_MARKS}]", " ", word)
    if word.startswith(" "):
        return _ids(core, word)
    if reads_line_breaks and before.endswith("\n"):
        ids = _after(core, "\n", word)
    elif before[-1:].isspace() or _lacks_a_space(before, word):
        ids = _ids(core, " " + word)
    elif before:
        ids = _after(core, before.split()[-1], word)
    else:
        ids = _ids(core, word)
    if _UNSPACED.match(word) and ids and core.id_to_token(ids[0]) == "▁":
        return ids[1:]
    return ids


def with_word(before: str, word: str) -> str:
    """Append the word to `before`, spaced as `spell` spaces it.

    >>> with_word("It was", "good"), with_word("It was ", "Ġgood"), with_word('"', "good")
    ('It was good', 'It was good', '"good')
    """
    if suffix := SUFFIX.fullmatch(word):
        return before.rstrip(" ") + suffix[1]
    word = re.sub(f"[{_SPACE_MARKS}]", " ", word)
    if word.startswith(" ") or before.endswith(" ") or _lacks_a_space(before, word):
        return f"{before.rstrip(' ')} {word.lstrip()}"
    return before + word


def with_byte_codes(core: Tokenizer, id_: int) -> str:
    """Return a token's text, with a code for each byte that is only part of a character."""
    token = str(core.id_to_token(id_))
    if not isinstance(core.decoder, decoders.ByteLevel):  # SentencePiece's own name is such a code: <0xE7>
        return token
    own_bytes = bytes(code if code < 256 else _UNPRINTABLE_BYTES[code - 256] for code in map(ord, token))
    return own_bytes.decode(errors="backslashreplace")


def _lacks_a_space(before: str, word: str) -> bool:
    """Return whether a space was left out, as in “It was[MASK]”. None is needed after a quote or a hyphen."""
    ends_a_word = re.search(r"([^\W_]|[.,:;!?]|\[[XYy]\])\Z", before[-3:]) and not _UNSPACED.match(before[-1])
    return bool(ends_a_word) and word[:1].isalnum() and not _UNSPACED.match(word)


def _after(core: Tokenizer, neighbour: str, word: str) -> list[int]:
    """Return the token ids of `word` when it directly follows `neighbour`."""
    alone, together = _ids(core, neighbour), _ids(core, neighbour + word)
    if together[: len(alone)] == alone:
        return together[len(alone) :]
    return _ids(core, word) if isinstance(core.model, WordPiece) else _joined(core, word)


def _joined(core: Tokenizer, word: str) -> list[int]:
    """Tokenise `word` as the continuation of another word."""
    word = core.normalizer.normalize_str(word) if core.normalizer else word
    pieces = [piece for piece, _ in core.pre_tokenizer.pre_tokenize_str(word)] if core.pre_tokenizer else [word]
    if not pieces:
        return []
    if isinstance(core.model, WordPiece):
        first = _continuations(core, pieces[0])
    else:
        first = [token.id for token in core.model.tokenize(pieces[0].lstrip(_SPACE_MARKS))]
    return first + [token.id for piece in pieces[1:] for token in core.model.tokenize(piece)]


def _continuations(core: Tokenizer, letters: str) -> list[int]:
    """Apply WordPiece's own rule, the longest piece first, but with ## on the first piece too."""
    ids = []
    while letters:
        known = (end for end in range(len(letters), 0, -1) if core.token_to_id("##" + letters[:end]) is not None)
        if not (end := next(known, 0)):
            return []
        ids.append(core.token_to_id("##" + letters[:end]))
        letters = letters[end:]
    return ids


def _ids(core: Tokenizer, text: str) -> list[int]:
    return list(core.encode(text, add_special_tokens=False).ids)
