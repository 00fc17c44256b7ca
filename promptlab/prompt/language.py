"""Detect Chinese or English, the two languages that promptlab has templates and examples for."""

import re
from collections.abc import Iterable
from pathlib import Path

from promptlab.host import trained_models
from promptlab.prompt.settings import DEFAULT_MODEL

CHINESE_MODEL = "bert-base-chinese"
MULTILINGUAL_MODEL = "xlm-roberta-base"
CHINESE = re.compile("[\u4e00-\u9fff]")
_OTHER_WORD = re.compile(r"[^\W\d_\u4e00-\u9fff]+")


def model_for(language: str) -> str:
    """Return a masked language model that knows the language."""
    return {"english": DEFAULT_MODEL, "chinese": CHINESE_MODEL}.get(language, MULTILINGUAL_MODEL)


def language_of(texts: Iterable[str], model: str = "") -> str:
    """Return “chinese” if Chinese characters outnumber other words or `model` is Chinese, or else “english”.

    >>> language_of(["这个 app 很好"]), language_of(["We loved the 饺子 there."])
    ('chinese', 'english')
    """
    written = " ".join(texts)
    is_chinese = len(CHINESE.findall(written)) > len(_OTHER_WORD.findall(written))
    return "chinese" if is_chinese or _is_published_as_chinese(model) else "english"


def _is_published_as_chinese(model: str) -> bool:
    """Check a published model's name for “chinese”. A user's own model may be named after its data instead."""
    is_users_own = model.startswith((trained_models.PREFIX, ".")) or Path(model).is_absolute()
    return "chinese" in model.lower() and not is_users_own
