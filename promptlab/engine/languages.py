"""Warnings that a model does not know the language of the texts, with the name of one that does."""

import re
from collections.abc import Iterator, Sequence

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.language import language_of_texts
from promptlab.messages import Message, Plural
from promptlab.model.model import Model
from promptlab.prompt import Prompt
from promptlab.prompt.language import language_of, model_for
from promptlab.prompt.text import Text, parts_of

_ROWS_CHECKED = 50
_PREFIX_LENGTH = 500  # characters of each text

_WORD = re.compile(r"[^\W\d_]+")
_LATIN = re.compile("[a-z\u00c0-\u024f\u1e00-\u1eff]", re.IGNORECASE)
_KANA = re.compile("[\u3040-\u30ff]")
_SYLLABLE = re.compile("[\u4e00-\u9fff\uac00-\ud7af]")  # Chinese and Korean write one with each character
# The commonest words of English, and those of other languages in Latin letters that are not also English words.
_ENGLISH = re.compile("the|and|of|to|is|was|it|this|that|with|for|not|my|you|are|have|but|very|i|in|on|at|by|from")
_NOT_ENGLISH = re.compile(
    "der|das|und|ist|nicht|ein|eine|sehr|ich|le|les|est|et|une|très|je|pas|la|de|el|es|que|una|muy|por|los|il|che|è|"
    "non|molto|di|não|uma|muito|é|het|een|niet|och|är|inte|og|er|ikke|nie|się|jest|bardzo|bir|ve|çok|yang|tidak|không"
)


def about_text_language(model: Model, text: Text) -> Message | None:
    """Return a warning if the model does not know the text's language, or else None."""
    if not (unknown := _unknown_parts(model, text)):
        return None
    return Message(
        "{model} does not know the language of this text, so do not trust the answer. {advice}",
        code="text-language-unknown",
        model=model.name,
        advice=_advice(model, unknown),
    )


def about_data_language(model: Model, prompt: Prompt, data: Dataset) -> Iterator[Message]:
    """Yield a warning if the model or the prompt does not suit the language of the data."""
    checked = min(_ROWS_CHECKED, len(data))
    rows = _unknown_rows(model, data) if data.texts else []
    written = [*prompt.template.parts, *(word for word, _ in prompt.words.pairs)]
    is_chinese = any(language_of([part], prompt.model) == "chinese" for part in written)
    if data.task.language == "english" and is_chinese:
        yield Message(
            "The texts of {task} are in English, but this prompt or its model is Chinese. Expect results near chance.",
            code="chinese-prompt-on-english",
            task=data.task.name,
        )
    elif len(rows) <= checked / 10 and model.languages and language_of_texts(data) not in model.languages:
        yield Message(
            "{model} does not know the language of these texts, so do not trust the results. {advice}",
            code="file-language-unknown",
            model=model.name,
            advice=_better_model(language_of_texts(data)),
        )
    elif len(rows) > checked / 10:
        yield Plural(
            "{model} does not know the language of {count} of the first {n} row, so do not trust the results. {advice}",
            "{model} does not know the language of {count} of the first {n} rows, so do not trust the results. "
            "{advice}",
            checked,
            code="data-language-unknown",
            model=model.name,
            count=len(rows),
            advice=_advice(model, [part for row in rows for part in row]),
        )


def _unknown_rows(model: Model, data: Dataset) -> list[list[str]]:
    """Return the texts in a language that the model does not know, grouped by row. Check only the first rows."""
    key = "unknown language", model.fingerprint
    if key not in data.memo:
        texts = (data.texts or ())[:_ROWS_CHECKED]
        data.memo[key] = [parts for text in texts if (parts := _unknown_parts(model, text))]
    return data.memo[key]


def _unknown_parts(model: Model, text: Text) -> list[str]:
    """Return a prefix of the text, or of each text of a pair, if the model does not know its language."""
    prefixes = (part[:_PREFIX_LENGTH] for part in parts_of(text))
    return [part for part in prefixes if model.tokenizer.unreadable_share(part) > 0.5 or _is_foreign(model, part)]


def _is_foreign(model: Model, text: str) -> bool:
    """Return whether the model does not know the text's language.

    A model whose languages are not recorded fails if it needs about one token for each letter.
    """
    if model.languages:
        language = _language(text)
        may_be_known = language == "other" and _is_latin(text) and len(model.languages) > 1  # such as German for T5
        return not (language is None or language in model.languages or may_be_known)
    if _is_latin(text):
        return False
    words = _WORD.findall(text)
    letters, syllables = sum(map(len, words)), len(_SYLLABLE.findall(text))
    spelled_out = 0.8 * (letters - syllables) + 1.5 * syllables  # tokens
    return letters >= 10 and model.tokenizer.count(" ".join(words)) > spelled_out


def _language(text: str) -> str | None:
    """Return "english", "chinese" or "other", or None if the text is too short to tell."""
    if language_of([text]) == "chinese" and not _KANA.search(text):
        return "chinese"
    if not _is_latin(text):
        return "other"
    words = _WORD.findall(text)
    english = sum(bool(_ENGLISH.fullmatch(word.lower())) for word in words)
    # A capital inside the text marks a name, such as La La Land.
    other = sum(bool(_NOT_ENGLISH.fullmatch(word)) for word in [*map(str.lower, words[:1]), *words[1:]])
    if abs(english - other) < 2:
        return None
    return "english" if english > other else "other"


def _is_latin(text: str) -> bool:
    return len(_LATIN.findall(text)) >= sum(map(str.isalpha, text)) / 2


def _advice(model: Model, texts: Sequence[str]) -> Message:
    """Name a model that knows the language of these texts."""
    language = _language(" ".join(texts)) or "other"
    if any(model.tokenizer.unreadable_share(text) > 0.5 for text in texts):
        return Message(
            "Most tokens become [UNK]. Choose a model that knows the language, such as {model}.",
            model=model_for(language),
        )
    return _better_model(language)


def _better_model(language: str) -> Message:
    return Message("Choose a model that knows the language, such as {model}.", model=model_for(language))
