"""The language of a data set, which decides the models that read it."""

from functools import cache
from typing import Any

from promptlab.datasets.dataset import Dataset
from promptlab.prompt.language import language_of
from promptlab.prompt.text import single_text

_NAMES = {"en": "english", "de": "german", "fr": "french", "ro": "romanian"}
_NAMES |= dict.fromkeys(("zh", "wuu", "yue"), "chinese")
_UNDECIDED = ("und", "zxx", "pcm")  # no clear language, no language at all, and a pidgin that is much like English
_ROWS, _CHARACTERS = 100, 200
_MIN_CONFIDENCE = 0.9


def language_of_texts(data: Dataset) -> str:
    """Return a language that some listed model names, such as "english", or else "other".

    Many rows are judged together, because a single short text is often taken for another language.
    """
    if data.task.is_public:
        return data.task.language
    whole = data.file
    if "language" not in whole.memo:
        sample = " ".join(single_text(text)[:_CHARACTERS] for text in (whole.texts or ())[:_ROWS])
        code = _identifier().classify(sample)[0]
        whole.memo["language"] = language_of([sample]) if code in _UNDECIDED else _NAMES.get(code, "other")
    return whole.memo["language"]


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # here, because most commands never need it

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True, min_confidence=_MIN_CONFIDENCE)
