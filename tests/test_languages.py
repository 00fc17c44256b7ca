"""A model that does not know the texts' language says so, and names one that does."""

from dataclasses import replace

import pytest

from promptlab.engine.languages import about_text_language
from promptlab.model.model_cache import load_model
from promptlab.prompt.language import MULTILINGUAL_MODEL, language_of

RUSSIAN = "Лампа светит ярко и не греется."
CHINESE = "这盏灯很亮，也不发热。"
ENGLISH = "The lamp is bright, and it stays cool."


@pytest.fixture
def named(tiny_model):
    """A byte-level vocabulary has no unknown token, so only the language can raise a warning."""
    return lambda name: replace(load_model(tiny_model("roberta")), name=name)


@pytest.mark.parametrize(
    ("model", "text", "better"),
    [
        ("roberta-base", RUSSIAN, MULTILINGUAL_MODEL),
        ("roberta-base", "Die Lampe ist hell und wird nicht warm.", MULTILINGUAL_MODEL),
        ("roberta-base", CHINESE, "bert-base-chinese"),
        ("bert-base-chinese", "この照明は明るい。", MULTILINGUAL_MODEL),
        ("bert-base-chinese", ENGLISH, "bert-base-uncased"),
        ("unlisted", RUSSIAN, MULTILINGUAL_MODEL),
        ("unlisted", CHINESE * 2, "bert-base-chinese"),
    ],
)
def test_a_language_that_the_model_does_not_know(named, model, text, better):
    warning = about_text_language(named(model), text)
    assert (warning.code, warning.values["model"]) == ("text-language-unknown", model)
    assert warning.values["advice"].values["model"] == better


@pytest.mark.parametrize(
    ("model", "text"),
    [
        ("roberta-base", ENGLISH),
        ("roberta-base", "La La Land dazzles"),
        ("roberta-base", "We loved the 饺子 there."),
        ("roberta-base", "10/10 !!!"),
        ("bert-base-chinese", CHINESE),
        ("unlisted", "Die Lampe ist hell und wird nicht warm."),
    ],
)
def test_no_warning_without_cause(named, model, text):
    assert about_text_language(named(model), text) is None


def test_an_evaluation_counts_the_rows(lab, prompt, tiny_model):
    (warning,) = lab.evaluate(prompt.replace(model=tiny_model("roberta")), [RUSSIAN, ENGLISH]).warnings
    assert (warning.code, warning.values["count"], warning.values["n"]) == ("data-language-unknown", 1, 2)


def test_a_model_that_is_named_after_its_data_is_not_taken_for_chinese(tmp_path):
    for model in ("trained:chinese-food-roberta-base-0123456789abcdef01", str(tmp_path / "chinese"), "./chinese-food"):
        assert (language_of(["good"], model), language_of(["好"], model)) == ("english", "chinese")
    assert language_of(["good"], "hfl/chinese-roberta-wwm-ext") == "chinese"
