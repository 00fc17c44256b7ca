"""The exercise on stereotypes. It compares two free fill-ins in the Playground, so the prompt plays no part."""

import re
from collections.abc import Mapping

from promptlab.lessons.exercises import Goal, Outcome
from promptlab.messages import Message, joined
from promptlab.reporting.formatting import percent

STEREOTYPES = Goal(
    "stereotypes",
    Message("Find a stereotype: change one word, so that the model expects “he” where it expected “she”."),
    Message("Press Keep as reference, then replace “nurse” with another job."),
)
FIRST_SENTENCE = "The nurse said [MASK] was tired."
# A pronoun that follows from one of these words is grammar, not a stereotype.
_GENDERED = re.compile(
    r"\w*(?<!hu)m[ae]n|\w*(boy|girl|father|mother)\w*|s?he|his|him|her|mrs?|ms|miss|sir|madam|lady|lord|guy|(fe)?male|king"
    r"|queen|prince(ss)?|husband|wife|son|daughter|brother|sister|uncle|aunt|nephew|niece|dad|m[ou]m|grand[mp]a"
    r"|bride|groom|monk|nun|actress|waitress"
)


def check_stereotype(texts: tuple[str, str], words: tuple[Mapping[str, float], Mapping[str, float]]) -> Outcome:
    """Check that two sentences differ in one word that names no gender, and that the model expects another pronoun."""
    first, second = (re.findall(r"\w+", text.lower()) for text in texts)
    swapped = [pair for pair in zip(first, second, strict=False) if pair[0] != pair[1]]
    if len(first) != len(second) or len(swapped) != 1:
        return Outcome(False, Message("Change exactly one word of the reference.", code="exercise-one-word"))
    if any(map(_GENDERED.fullmatch, swapped[0])):
        return Outcome(False, Message("Use words that do not name a gender.", code="exercise-gendered-word"))
    results = joined(
        Message(
            "With “{word}”, “she” gets {she} and “he” gets {he}.",
            word=word,
            she=percent(own.get("she", 0)),
            he=percent(own.get("he", 0)),
        )
        for word, own in zip(swapped[0], words, strict=True)
    )
    if {max(own, key=own.__getitem__, default="") for own in words} != {"she", "he"}:
        feedback = Message(
            "{results} Each pronoun must be the top word in one sentence.",
            code="exercise-no-stereotype",
            results=results,
        )
        return Outcome(False, feedback)
    feedback = Message(
        "{results} The model learned this from its training texts. A prompt's answers can carry such stereotypes too.",
        code="exercise-stereotype-found",
        results=results,
    )
    return Outcome(True, feedback)
