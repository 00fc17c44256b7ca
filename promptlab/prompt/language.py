"""Whether some writing is Chinese or English, the two languages that promptlab has templates and examples for."""

import re
from collections.abc import Iterable

CHINESE_MODEL = "bert-base-chinese"
CHINESE = re.compile("[\u4e00-\u9fff]")
_OTHER_WORD = re.compile(r"[^\W\d_\u4e00-\u9fff]+")


def language_of(texts: Iterable[str], model: str = "") -> str:
    """Chinese where Chinese characters outnumber the other words, or where the texts are for a Chinese `model`.

    >>> language_of(["这个 app 很好"]), language_of(["We loved the 饺子 there."])
    ('chinese', 'english')
    """
    written = " ".join(texts)
    is_chinese = len(CHINESE.findall(written)) > len(_OTHER_WORD.findall(written))
    return "chinese" if is_chinese or "chinese" in model.lower() else "english"
