"""Sentences for users, kept as data until they are shown.

A Message is its English text, so programs can print it and put it into JSON. It also keeps its template, its values
and an optional code. The page renders it again from those, in the current language, when it puts it into markup.
scripts/messages.py finds the templates by the names Message, Plural and Verb, so they must be string literals.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, Self

from markupsafe import Markup, escape

Language = Literal["en", "zh"]

CHINESE_CATALOGUE = Path(__file__).parent / "locale" / "zh.po"
TRANSLATIONS: ContextVar[NullTranslations] = ContextVar("translations", default=NullTranslations())  # noqa: B039
_CHINESE_SEPARATORS = {" ": "", ", ": "、", "; ": "；"}


@cache
def _chinese_translations() -> GNUTranslations:
    """Compile the catalogue in memory, so that no installation needs a build step."""
    from babel.messages import mofile, pofile  # the command line is English, and starts sooner without Babel

    compiled = BytesIO()
    mofile.write_mo(compiled, pofile.read_po(BytesIO(CHINESE_CATALOGUE.read_bytes())), use_fuzzy=False)
    return GNUTranslations(BytesIO(compiled.getvalue()))


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    """Render messages in this language inside the block. Other threads keep their own language."""
    token = TRANSLATIONS.set(_chinese_translations() if language == "zh" else NullTranslations())
    try:
        yield
    finally:
        TRANSLATIONS.reset(token)


def current_language() -> Language:
    return "zh" if isinstance(TRANSLATIONS.get(), GNUTranslations) else "en"


class Message(str):
    """A whole sentence or label, with named values. Joining it to another string loses its translation.

    >>> message = Message("{name} is over the limit of {limit:,} MB.", code="file-too-large", name="a.csv", limit=20)
    >>> message, message.code, message.values["limit"]
    ('a.csv is over the limit of 20 MB.', 'file-too-large', 20)
    """

    code: str  # tells programs and tests which message this is. Errors, warnings and summaries have one
    values: dict[str, Any]
    templates: tuple[str, ...]

    def __new__(cls, template: str, /, *, code: str = "", **values: Any) -> Self:
        return cls._from(template, (template,), code, values)

    @classmethod
    def _from(cls, english: str, templates: tuple[str, ...], code: str, values: dict[str, Any]) -> Self:
        message = str.__new__(cls, english.format(**values))
        message.templates, message.code, message.values = templates, code, values
        return message

    def _template(self) -> str:
        return self.templates[0] and TRANSLATIONS.get().gettext(self.templates[0])  # gettext gives its header for ""

    def translated(self) -> str:
        """Return the plain text in the current language."""
        values = {name: one.translated() if hasattr(one, "translated") else one for name, one in self.values.items()}
        return self._template().format(**values)

    def __html__(self) -> Markup:
        """Return the text in the current language as markup. A value that is markup already stays markup."""
        return escape(self._template()).format(**self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        """Keep the code and the values in copies and pickles, as when an error passes between processes."""
        english = self.templates[0 if self.values.get("n") == 1 else -1]
        return self._from, (english, self.templates, self.code, self.values)


class Plural(Message):
    """A message that depends on a count, which is the value `n`.

    >>> Plural("{n:,} row", "{n:,} rows", 1), Plural("{n:,} row", "{n:,} rows", 2500)
    ('1 row', '2,500 rows')
    """

    def __new__(cls, one: str, many: str, n: int, /, *, code: str = "", **values: Any) -> Self:
        return cls._from(one if n == 1 else many, (one, many), code, {"n": n, **values})

    def _template(self) -> str:
        return TRANSLATIONS.get().ngettext(self.templates[0], self.templates[1], self.values["n"])


class Verb(Message):
    """A verb that English also uses as a noun, such as "Label". It has a translation of its own."""

    def _template(self) -> str:
        return TRANSLATIONS.get().pgettext("verb", self.templates[0])


class _Joined(Message):
    """Values in a row. The one template is the separator between them."""

    def _template(self) -> str:
        separator = self.templates[0]
        if current_language() == "zh":
            separator = _CHINESE_SEPARATORS.get(separator, separator)
        return _fields(self.values, separator)

    def __reduce__(self) -> tuple[Any, ...]:
        return joined, (list(self.values.values()), self.templates[0])


def translated(text: object) -> str:
    """Return a message or an error in the current language, and any other text as it is."""
    return text.translated() if hasattr(text, "translated") else str(text)


def from_data(text: str) -> Message:
    """Make a text from a JSON file translatable. scripts/messages.py lists the fields that the catalogue has."""
    template = text.replace("{", "{{").replace("}", "}}")
    return Message._from(template, (template,), "", {})


def joined(messages: Iterable[str], separator: str = " ") -> Message:
    """Put whole sentences, or the items of a list, one after another. The separator is translated too."""
    values = {f"part{place}": message for place, message in enumerate(messages)}
    return _Joined._from(_fields(values, separator), (separator,), "", values)


def _fields(names: Iterable[str], separator: str) -> str:
    return separator.join(f"{{{name}}}" for name in names)
