"""The Chinese catalogue translates every text, and each translation keeps its values and its markup."""

import re

import pytest

from scripts.messages import extracted, stored, translation_of, untranslated, updated

# A named value, a value in an HTML file, a tag, a link to the glossary, or a template's slot.
KEPT = re.compile(r"{.*?}|%\(\w+\)s|</?\w+>|\[\[[\w-]+\||]]|\[(?:MASK|X|Y)]")


def is_mismatched(english, chinese):
    return set(KEPT.findall(english)) != set(KEPT.findall(chinese))


@pytest.mark.parametrize("chinese", ["{m:,} 条", "{n} 条", "几条", "<b>{n:,}</b> 条"])
def test_a_changed_value_or_tag_is_a_mismatch(chinese):
    assert is_mismatched("{n:,} rows", chinese)
    assert not is_mismatched("{n:,} rows", "{n:,} 条")


def test_each_translation_keeps_its_values_and_markup():
    pairs = [(one.id[1] if one.pluralizable else one.id, translation_of(one)) for one in stored() if one.id]
    assert len(pairs) > 1000
    assert [(english, chinese) for english, chinese in pairs if chinese and is_mismatched(english, chinese)] == []


@pytest.mark.slow
def test_texts_are_found_inside_other_messages_and_in_html_and_json_files():
    assert {"confusion matrix", "Skip the editor", "Sarcastic", "premise"} <= {one.id for one in extracted()}


@pytest.mark.slow
def test_every_text_is_translated():
    assert [one.id for one in untranslated(updated())] == [], "Run `make messages`, and fill in the empty entries."
