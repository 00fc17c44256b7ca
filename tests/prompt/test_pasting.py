import random

import pytest

from promptlab import Prompt, PromptlabError
from promptlab.prompt.pasted_words import understand_paste

SENTIMENT = {"positive": ["good", "great"], "negative": ["bad"]}


@pytest.mark.parametrize(
    "pasted",
    [
        "positive: good, great; negative: bad",
        "positive: good, great, negative: bad",
        "positive：good、great；negative：bad",
        "good, great: positive; bad: negative",
        "good: positive\ngreat: positive\nbad: negative",
        "positive=good, positive=great, negative=bad",
        "positive -> good, great\nnegative -> bad",
        "positive\tgood, great\nnegative\tbad",
        "positive,good\npositive,great\nnegative,bad",
        "positive:\n- good\n- great\nnegative:\n- bad",
        '{"positive": ["good", "great"], "negative": "bad"}',
        '[("good", "positive"), ("great", "positive"), ("bad", "negative")]',
    ],
)
def test_forms_of_one_table(pasted):
    assert understand_paste(pasted).by_label == SENTIMENT


@pytest.mark.parametrize(
    ("pasted", "labels", "understood"),
    [
        ('{"negative": "bad", "positive": "good"}', [], {"negative": ["bad"], "positive": ["good"]}),
        ("good: positive\nbad: negative", [], {"positive": ["good"], "negative": ["bad"]}),
        ("负向==差\n正向==好", [], {"负向": ["差"], "正向": ["好"]}),
        ("差==负向\n好==正向", ["正向", "负向"], {"负向": ["差"], "正向": ["好"]}),
        ("goal: Sport\nbank: Money", ["sport", "money"], {"Sport": ["goal"], "Money": ["bank"]}),
        ("goal: sport\nteam: sport\nbank: money", [], {"sport": ["goal", "team"], "money": ["bank"]}),
        ("positive=good, negative=bad", ["good", "bad"], {"good": ["positive"], "bad": ["negative"]}),
        ("{'sport': ['positive'], 'money': ['0']}", [], {"sport": ["positive"], "money": ["0"]}),
        ("positive: :), good", [], {"positive": [":)", "good"]}),
        ("goal, sport", ["sport"], {"sport": ["goal"]}),
    ],
)
def test_words_and_labels_are_told_apart(pasted, labels, understood):
    assert understand_paste(pasted, labels).by_label == understood


@pytest.mark.parametrize("pasted", ["superb, brilliant", "superb\nbrilliant", '["superb", "brilliant"]'])
def test_a_plain_list_waits_for_a_label(pasted):
    paste = understand_paste(pasted, ["negative", "positive"])
    assert (paste.rows, paste.can_swap) == ([["superb", ""], ["brilliant", ""]], False)


def test_an_escape_that_is_no_character_is_refused():
    with pytest.raises(PromptlabError):
        understand_paste(r"{'\ud800': 1}")


def test_a_swap():
    assert understand_paste("goal: sport").swapped().rows == [["goal", "sport"]]


def test_any_paste_gives_rows_or_a_refusal():
    rng = random.Random(0)
    scraps = [*"{}[](),;:=\t\n'\" ：、1好", "==", "good", "positive", "label", "word", "- ", "None", "\x00", "1e99"]
    understood = 0
    for _ in range(5_000):
        try:
            rows = understand_paste("".join(rng.choices(scraps, k=rng.randint(0, 12))), ["positive"]).rows
            understood += 1
            assert all(isinstance(word, str) and isinstance(label, str) for word, label in rows)
            Prompt("[MASK]", rows)
        except PromptlabError:
            pass
    assert understood > 1_000
