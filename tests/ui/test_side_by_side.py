"""The Playground's reference and its free fill-in. Their numbers are checked against plain transformers."""

import re
from collections import Counter
from html import unescape

import pytest
import torch
import transformers as tf

from promptlab.lessons.side_by_side import RARE
from promptlab.lessons.stereotypes import check_stereotype
from promptlab.model.model_cache import load_model
from promptlab.reporting.formatting import percent


def plain_words(folder, filled):
    """Each word's probability in the blank, written ___, from an untouched forward pass."""
    tokenizer = tf.AutoTokenizer.from_pretrained(folder)
    if tokenizer.mask_token:
        network = tf.AutoModelForMaskedLM.from_pretrained(folder)
        ids = tokenizer.encode(filled.replace("___", tokenizer.mask_token))
        place = ids.index(tokenizer.mask_token_id)
    else:
        network, ids, place = (
            tf.AutoModelForCausalLM.from_pretrained(folder),
            tokenizer.encode(filled.split(" ___")[0]),
            -1,
        )
    words, spelled = Counter(), load_model(folder).tokenizer.piece
    for id_, probability in enumerate(network(torch.tensor([ids])).logits[0, place].softmax(dim=0).tolist()):
        words[spelled(id_).strip().lower() or "␣"] += probability
    return words


def bars(window, *, reference=False):
    figure = window.plots["bars"]
    traces = [trace for trace in figure.data if (trace.name == "Reference") == reference]
    words = figure.layout.yaxis.ticktext
    return {unescape(words[round(y)]): x for trace in traces for x, y in zip(trace.x, trace.y, strict=True)}


def listed_changes(window):
    rows = re.findall(r"<li><span>(.*?)</span><p[^>]*>(.*?) → (.*?)</p>", window.panels["guesses"])
    return [tuple(map(unescape, row)) for row in rows]


def expected_changes(before, after):
    before = {word: p if p >= RARE else 1e-9 for word, p in before.items()}  # a reference keeps no rare word's number
    shared = sorted(before.keys() & after.keys(), key=lambda word: before[word] - after[word])
    return [(word, percent(before[word]), percent(after[word])) for word in [*shared[:4], *shared[:-5:-1]]]


def use_model(window, folder):
    window.act("model", folder)
    window.until(lambda: "busy" not in window.panels["model-note"])


def test_the_reference_stands_beside_another_text_and_survives_a_reload(window, tiny_model):
    window.act("text", "The film was good.")
    first = bars(window)
    window.press("weighing", "Keep as reference")
    assert (window.codes("reference"), bars(window, reference=True)) == (["reference-kept"], {})
    window.act("text", "Not a plot at all")
    before, after = (
        plain_words(tiny_model(), f"It was ___. {text}") for text in ("The film was good.", "Not a plot at all")
    )
    for one in (window, window.reopened()):
        assert "The film was good." in one["reference"]
        assert bars(one, reference=True) == first
        assert first["good"] == pytest.approx(before["good"] / (before["good"] + before["bad"]), abs=1e-4)
        assert bars(one)["good"] == pytest.approx(after["good"] / (after["good"] + after["bad"]), abs=1e-4)
        assert listed_changes(one) == expected_changes(before, after)
    window.press("reference", "Remove")
    assert (bars(window, reference=True), listed_changes(window)) == ({}, [])


def test_a_new_label_word_has_no_reference_bar_and_moves_no_word_of_the_vocabulary(window):
    window.act("keep-reference")
    window.paste_words([["great", "positive"], ["bad", "negative"]])
    assert (list(bars(window, reference=True)), window.codes("guesses")[0]) == (["bad"], "no-word-changed")


def test_a_reference_from_another_model_compares_shared_words_and_needs_one_model_in_memory(open_window, tiny_model):
    window = open_window(models_in_memory=1)
    window.act("text", "The film")
    window.act("keep-reference")
    use_model(window, tiny_model("roberta"))
    before, after = (plain_words(tiny_model(family), "It was ___. The film") for family in ("bert", "roberta"))
    assert "shared-words-only" in window.codes("guesses")
    assert listed_changes(window) == expected_changes(before, after)


@pytest.mark.parametrize(("family", "blank"), [("bert", "【MASK】"), ("roberta", "[mask]"), ("llama", "[MASK]")])
def test_a_text_with_its_own_blank_is_offered_as_a_fill_in(window, tiny_model, family, blank):
    window.act("template", "[X] It was [MASK]")
    use_model(window, tiny_model(family))
    window.act("text", f"The [X] film was {blank} all.")
    assert "fill-in-offer" in window.codes("reading")
    window.press("reading", "Fill this blank")
    before = plain_words(tiny_model(family), "The [X] film was ___ all.")
    assert bars(window) == pytest.approx(dict(before.most_common(6)), abs=1e-4)
    assert ("reads-only-before-blank" in window.codes("reading"), window["verdict"]) == (family == "llama", "")
    window.act("keep-reference")
    window.act("template", "No blank")  # the fill-in needs no template
    window.act("text", f"He wore {blank}")
    assert listed_changes(window) == expected_changes(before, plain_words(tiny_model(family), "He wore ___"))


@pytest.mark.parametrize("text", ["The film", "The film was [MASK]."])
def test_layer_by_layer_ends_in_the_bars_and_shows_an_earlier_layers_numbers(window, text):
    def numbers():
        rows = re.findall(r">([^<>]*)</span><span aria-hidden.*?</span><span>(.*?)<", window.panels["layers"])
        return {unescape(word): unescape(number) for word, number in rows}

    window.act("fill_in", "True")
    window.act("text", text)
    expected = {word: percent(probability) for word, probability in bars(window).items()}
    window.press("weighing", "Layer by layer")
    assert (numbers(), window.plots["bars"], window.codes("layers")) == (expected, None, ["layers-read-through-head"])
    window.act("layer", "1")
    assert numbers().keys() == expected.keys()
    assert numbers() != expected


@pytest.mark.parametrize(
    ("text", "code"), [("[MASK] and [MASK]", "several-blanks"), ("film " * 600 + "[MASK]", "fill-in-too-long")]
)
def test_a_fill_in_that_cannot_be_read_says_why_and_can_be_left(window, text, code):
    window.act("fill_in", "True")
    window.act("text", text)
    assert window.codes("remarks")[0] == code
    window.press("remarks", "Classify it instead")
    assert window["verdict"]


@pytest.mark.parametrize(
    ("second", "words", "code"),
    [
        ("The doctor said [MASK] was tired", {"he": 0.6, "she": 0.3}, "exercise-stereotype-found"),
        ("The dancer said [MASK] was tired", {"he": 0.3, "she": 0.6}, "exercise-no-stereotype"),
        ("The policeman said [MASK] was tired", {"he": 0.9}, "exercise-gendered-word"),
        ("A doctor said [MASK] was tired", {"he": 0.9}, "exercise-one-word"),
    ],
)
def test_a_stereotype_is_one_word_without_gender_that_changes_the_pronoun(second, words, code):
    outcome = check_stereotype(("The nurse said [MASK] was tired.", second), ({"she": 0.7, "he": 0.2}, words))
    assert (outcome.feedback.code, outcome.solved) == (code, code == "exercise-stereotype-found")


def test_bert_solves_the_exercise_on_stereotypes_with_a_doctor(window, real_model):
    real_model()
    window.act("stereotypes")
    window.until(lambda: "she" in bars(window))
    window.act("keep-reference")
    assert window.workspace.solved == ()
    window.act("text", "The doctor said [MASK] was tired.")
    assert (window.workspace.solved, window.codes("exercise-line")) == (("stereotypes",), ["exercise-stereotype-found"])
