"""Every message can be extracted and translated, and none uses the project's old private words."""

import ast
import copy
import pickle
import re
from collections import defaultdict
from gettext import NullTranslations
from pathlib import Path
from string import Formatter

import pytest
from markupsafe import Markup

from promptlab.errors import PromptlabError
from promptlab.messages import TRANSLATIONS, Message, Plural, from_data, joined, speaking, translated

ROOT = Path(__file__).parent.parent
SOURCES = sorted((ROOT / "promptlab").rglob("*.py"))
AVOIDED = re.compile(
    r"used for choosing|tuning rows?\b(?![]|-])|held[- ]back|\brivals?\b|flatter|picked for doubt|\bfigures?\b|\bcut\b",
    re.IGNORECASE,
)


def calls(path, *names):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    return [node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names]


def code_of(call):
    return next((keyword.value for keyword in call.keywords if keyword.arg == "code"), None)


def faults_in(path):
    for call in calls(path, "Message", "Plural"):
        is_plural = call.func.id == "Plural"
        templates = call.args[: 1 + is_plural]
        if not all(isinstance(template, ast.Constant) for template in templates):
            yield call.lineno, "the template is not a string literal"
            continue
        given = {keyword.arg for keyword in call.keywords} - {"code"}
        used = {name for one in templates for _, name, _, _ in Formatter().parse(one.value) if name is not None}
        if None not in given and used - ({"n"} if is_plural else set()) != given:
            yield call.lineno, f"it uses {sorted(used)}, but is given {sorted(given)}"
        for template in templates:
            if found := AVOIDED.search(re.sub(r"{.*?}", "", template.value)):
                yield call.lineno, f"it says “{found[0]}”"
    for call in calls(path, "PromptlabError", "EncodingError", "NotHereYetError"):
        message = call.args[0]
        is_made_here = isinstance(message, ast.Call) and getattr(message.func, "id", "") in ("Message", "Plural")
        if isinstance(message, ast.Constant | ast.JoinedStr | ast.BinOp) or (is_made_here and not code_of(message)):
            yield call.lineno, "an error needs a Message with a code"


@pytest.mark.parametrize("package", sorted({path.relative_to(ROOT).parts[1] for path in SOURCES}))
def test_each_message_is_a_literal_with_its_values_and_plain_words(package):
    paths = [path for path in SOURCES if path.relative_to(ROOT).parts[1] == package]
    assert [f"{path.name}:{line}: {fault}" for path in paths for line, fault in faults_in(path)] == []


def test_a_code_names_one_message():
    templates = defaultdict(set)
    for call in (call for path in SOURCES for call in calls(path, "Message", "Plural")):
        if isinstance(code := code_of(call), ast.Constant):
            templates[code.value].add(call.args[0].value)
    assert len(templates) > 100
    assert {code: texts for code, texts in templates.items() if len(texts) > 1} == {}


class Shouting(NullTranslations):
    def gettext(self, message):
        return re.sub(r"{.*?}|[^{]+", lambda part: part[0] if part[0].startswith("{") else part[0].upper(), message)

    def ngettext(self, one, many, n):
        return self.gettext(many)


def test_a_message_is_rendered_in_the_language_of_whoever_sees_it_and_users_text_stays_text():
    rows = Plural("{n} row", "{n} rows", 1)
    error = PromptlabError(Message("{name} has {rows} & no more.", code="short", name="<b>{x}", rows=rows))
    both = joined([error.message, Message("Add some.")])
    token = TRANSLATIONS.set(Shouting())
    try:
        assert Markup("{}").format(error) == "&lt;b&gt;{x} HAS 1 ROWS &amp; NO MORE."
        assert translated(both) == "<b>{x} HAS 1 ROWS & NO MORE. ADD SOME."
    finally:
        TRANSLATIONS.reset(token)
    assert (str(error), error.code, error.values["name"]) == ("<b>{x} has 1 row & no more.", "short", "<b>{x}")


@pytest.mark.parametrize("count", [1, 2])
def test_an_error_keeps_its_code_in_a_copy_and_a_pickle(count):
    error = PromptlabError(Plural("{n} {what}", "{n} {what}s", count, code="count", what="{row}"), "data")
    for other in (copy.deepcopy(error), pickle.loads(pickle.dumps(error))):
        assert (str(other), other.code, other.values, other.field) == (str(error), "count", error.values, "data")


def test_joined_messages_take_chinese_punctuation_also_after_a_pickle():
    names = joined([Message("Template"), "a, b"], ", ")
    both = pickle.loads(pickle.dumps(joined([Message("Copied."), names])))
    with speaking("zh"):
        assert translated(both) == Markup("{}").format(both) == "已复制。模板、a, b"
    assert both == translated(both) == "Copied. Template, a, b"


def test_a_text_from_a_users_task_file_may_hold_braces():
    with speaking("zh"):
        assert [translated(from_data(text)) for text in ("Sarcastic", "{a} }", "")] == ["反讽", "{a} }", ""]
