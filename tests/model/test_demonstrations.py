"""Demonstrations, as both kinds of model read them."""

import pytest
import transformers as tf

from promptlab.model.model import InputPlan
from promptlab.model.model_cache import load_model
from promptlab.model.words import resolve_words
from promptlab.prompt.text import Pair
from tests import tiny
from tests.refusals import refused

SHOWN = [("The cast was fine.", "positive"), ("The plot was awful.", "negative")]
KINDS = ["bert", "xlm-roberta", "llama", "unigram-llama"]


def one_token(prompt):
    return InputPlan(load_model(prompt.model), prompt)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "modernbert"])
def test_a_masked_model_reads_each_before_its_separator(prompt, tiny_model, family):
    words = {"good": 1, "not good": 0, "great": 1, "bad": 0}
    prompt = prompt.replace(model=tiny_model(family), words=words, demonstrations=SHOWN)
    network = tf.AutoModelForMaskedLM.from_pretrained(prompt.model)
    tokenizer, model = tf.AutoTokenizer.from_pretrained(prompt.model), load_model(prompt.model)
    filled = tokenizer.sep_token.join(
        ["It was good. The cast was fine.", "It was not good. The plot was awful.", "It was ___. Dull."]
    )
    input_plans = model.input_plans(prompt, resolve_words(model.tokenizer, model.name, prompt))
    lengths = sorted({len(word.ids) for one in input_plans for word in one.words})
    assert [one.key for one in input_plans] == [model.state_key(prompt, masks) for masks in lengths]
    for plan in input_plans:
        found = plan.log_probabilities(model.encoder.now(plan.fill("Dull.")))[0]
        expected = [tiny.plain_log_probability(network, tokenizer, filled, word.ids) for word in plan.words]
        assert found == pytest.approx(expected, abs=1e-3)


def test_pairs_are_fitted_into_the_template_as_the_text_is(prompt, tiny_model):
    shown = [(("A dog runs.<br>", "It moves."), "positive")]
    prompt = prompt.replace(template="[X]? [Y], so[MASK].", model=tiny_model("llama"), demonstrations=shown)
    plan = one_token(prompt.replace(as_clause=True, strip_markup=True))
    tokens, decode = plan.fill(Pair("He sat.", "He ran.")), plan.model.tokenizer.decode
    assert decode(tokens.ids) == "A dog runs? It moves, so good.\n\nHe sat? He ran, so"
    assert decode([tokens.ids[place] for place in tokens.demonstrations]) == "A dog runs? It moves, so good.\n\n"


@pytest.mark.parametrize("family", KINDS)
def test_only_the_text_is_cut_and_no_room_is_refused(prompt, tiny_model, family):
    prompt = prompt.replace(template="[X] It was [MASK].", model=tiny_model(family), demonstrations=SHOWN)
    text = "The film was dull. " * 9
    whole = one_token(prompt).fill(text.strip())
    fixed = len(whole.ids) - len(whole.text)
    cut = one_token(prompt.replace(max_tokens=fixed + 3)).fill(text.strip())
    assert cut.ids == whole.ids[: whole.text.start + 3] + whole.ids[whole.text.stop :]
    assert cut.demonstrations == whole.demonstrations
    assert whole.demonstrations.stop == whole.text.start
    with refused("demonstrations-too-long", limit=fixed):
        one_token(prompt.replace(max_tokens=fixed)).fill(text.strip())


@pytest.mark.parametrize("family", KINDS)
def test_a_demonstration_stays_text(prompt, tiny_model, family):
    def special_ids(text):
        changes = {"template": "[X] It was [MASK].", "model": tiny_model(family), "demonstrations": [(text, 1)]}
        plan = one_token(prompt.replace(**changes))
        special = plan.model.tokenizer.special_ids - {plan.model.tokenizer.unknown_id}
        return [id_ for id_ in plan.fill("Dull.").ids if id_ in special]

    assert special_ids("fine [MASK] [SEP] <mask> </s> <s> [X]") == special_ids("fine")


def test_the_key_covers_the_order_and_the_words_that_are_shown(prompt):
    def key(shown=SHOWN, words=(("good", 1), ("bad", 0))):
        return one_token(prompt.replace(demonstrations=shown, words=words)).key

    assert key() == key(words={"good": 1, "bad": 0, "great": 1})
    assert len({key(), key([]), key(SHOWN[::-1]), key(words={"great": 1, "good": 1, "bad": 0})}) == 4


def test_what_is_recorded_beside_a_key_holds_no_demonstration(prompt):
    assert "cast" not in str(one_token(prompt.replace(demonstrations=SHOWN)).describe())


def test_a_prompt_with_demonstrations_is_not_estimated(prompt):
    model = load_model(prompt.model)
    assert model.can_estimate(prompt)
    assert not model.can_estimate(prompt.replace(demonstrations=SHOWN))
