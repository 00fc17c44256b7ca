"""Ways to change a template: moving its parts, and holes that a masked language model can fill."""

import re
from dataclasses import dataclass

from promptlab.prompt import Prompt
from promptlab.prompt.language import CHINESE, language_of
from promptlab.prompt.slots import MASK, SECOND, TEXT

# A slot or a special token, which stays as it is; or a word, which in Chinese is one character.
_UNIT = re.compile(rf"\[\w+\]|</?\w+>|(?P<word>{CHINESE.pattern}|[^\W\d_]+(?:'[^\W\d_]+)?)")
_TEXT_SLOT = re.compile(r"\[[XYy]\]")
_PUNCTUATION = " .,:;!?。，：；！？"


@dataclass(frozen=True)
class Hole:
    """A place in a template for so many new words."""

    before: str
    after: str
    words: int = 1
    removed: str = ""  # what stood there

    def filled(self, written: str) -> str:
        return self.before + written + self.after


def space_for(prompt: Prompt) -> str:
    """What stands between two words of the prompt's language."""
    return "" if language_of(word for word, _ in prompt.words.pairs) == "chinese" else " "


def spelled_out(prompt: Prompt) -> str:
    """The template with its slots written one way, and [X] in its place."""
    return "".join(prompt.template.parts).strip()


def moves(prompt: Prompt, *, pairs: bool) -> list[str]:
    """The template's words before and after the text, and the blank alone on either side."""
    space = space_for(prompt)
    stop, texts = "." if space else "。", f"{TEXT}{space}{SECOND}" if pairs else TEXT
    phrase = " ".join(_TEXT_SLOT.sub("", spelled_out(prompt)).split()).strip(_PUNCTUATION)
    sentences = [phrase + stop, MASK + stop]
    moved = [space.join(order) for sentence in sentences for order in ((texts, sentence), (sentence, texts))]
    if pairs:
        moved += [space.join((first, phrase + stop, second)) for first, second in ((TEXT, SECOND), (SECOND, TEXT))]
    return moved


def replacements(template: str) -> list[Hole]:
    words = [unit for unit in _UNIT.finditer(template) if unit["word"]]
    return [Hole(template[: word.start()], template[word.end() :], removed=word[0]) for word in words]


def insertions(template: str, space: str) -> list[Hole]:
    """Before each word, and on both sides of the blank."""
    starts = [unit.start() for unit in _UNIT.finditer(template) if unit["word"] or unit[0] == MASK]
    past_blank = template.index(MASK) + len(MASK)
    holes = [Hole(template[:start], space + template[start:]) for start in starts]
    return [*holes, Hole(template[:past_blank] + space, template[past_blank:])]


def lead_ins(template: str, space: str) -> list[Hole]:
    """Several new words that lead to the blank, in place of those that do now."""
    blank = template.index(MASK)
    start = blank
    for unit in reversed(list(_UNIT.finditer(template[:blank]))):
        if not unit["word"]:
            break
        start = unit.start()
    return [Hole(template[:start], space + template[blank:], words) for words in (2, 3)]
