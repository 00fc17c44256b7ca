"""Layer by layer, against transformers' own networks with their later layers removed."""

import numpy as np
import pytest
import torch
import transformers as tf

from promptlab.lessons.layers import label_words_by_layer
from promptlab.model.forward.plain import PlainPath
from promptlab.model.layers import hidden_by_layer
from promptlab.model.loading import read_network
from promptlab.model.model_cache import load_model
from promptlab.scoring import softmax
from tests import tiny
from tests.refusals import refused

WORDS = {"good": "positive", "bad": "negative", "not good": "negative"}
TEXT = "The film was dull."


def shortened_network(folder, loader, layers):
    """Load the network with only its first layers. Each family's own code then applies its final norm and head."""
    config = tf.AutoConfig.from_pretrained(folder)
    setattr(config, "num_decoder_layers" if config.is_encoder_decoder else "num_hidden_layers", layers)
    return loader.from_pretrained(folder, config=config)


def plain_log_probabilities(family, folder, layers, words, text):
    tokenizer, before = tf.AutoTokenizer.from_pretrained(folder), f"Review: {text} It was"
    if family in tiny.DECODERS:
        network = shortened_network(folder, tf.AutoModelForCausalLM, layers)
        return np.array([tiny.plain_continuation(network, tokenizer, before, f" {word.text}") for word in words])
    if family in tiny.ENCODER_DECODERS:
        network, blank = shortened_network(folder, tf.AutoModelForSeq2SeqLM, layers), tokenizer.extra_special_tokens
        ids = tokenizer(" ".join([before, *blank]), return_tensors="pt").input_ids
        answers = [torch.tensor([[*tokenizer.convert_tokens_to_ids(blank), *word.ids]]) for word in words]
        log_ps = [network(input_ids=ids, labels=one).logits[0].log_softmax(dim=-1).gather(1, one.T) for one in answers]
        return np.array([log_p[len(blank) :].sum().item() for log_p in log_ps])
    network = shortened_network(folder, tf.AutoModelForMaskedLM, layers)
    return np.array([tiny.plain_log_probability(network, tokenizer, f"{before} ___", word.ids) for word in words])


@pytest.mark.parametrize("family", [*tiny.FAMILIES, *tiny.DECODERS, *tiny.ENCODER_DECODERS])
def test_a_layer_is_the_network_that_ends_there_and_the_last_gives_the_bars(engine, prompt, tiny_model, family):
    folder = tiny_model(family)
    prompt = prompt.replace(model=folder, template="Review: [X] It was [MASK]", words=WORDS, calibration="content-free")
    calibration = engine.calibration(prompt)
    found = np.array(list(label_words_by_layer(calibration, TEXT).values())).T
    assert found[-1] == pytest.approx([word.probability for word in engine.score(prompt, TEXT).words], rel=1e-3)
    for layers, shares in enumerate(found, start=1):
        plain = plain_log_probabilities(family, folder, layers, calibration.words, TEXT)
        assert shares == pytest.approx(softmax(plain - calibration.prior()), rel=5e-3)
    assert len(found) == 2


@pytest.mark.parametrize("family", ["bert", "gpt2", "t5"])
def test_the_plain_path_agrees_and_a_pass_in_a_pause_is_left_alone(prompt, tiny_model, family):
    model = load_model(tiny_model(family))
    first, second = (model.tokenizer.fill(prompt.replace(template="[X] [MASK]"), text) for text in (TEXT, "Fine."))
    fast, plain, inner = model.encoder.path, PlainPath(read_network(family, tiny_model(family))[0], first), []
    found = hidden_by_layer(fast, first, lambda: inner.append(fast.hidden([second])[0]))
    assert torch.allclose(found, hidden_by_layer(plain, first, lambda: None), atol=1e-4)
    assert len(inner) >= 2
    assert all(torch.allclose(one, fast.hidden([second])[0], atol=1e-5) for one in inner)


def test_a_network_whose_layers_cannot_be_found_is_refused(prompt, tiny_model, monkeypatch):
    model = load_model(tiny_model("albert"))
    monkeypatch.setattr("promptlab.model.layers._layers", lambda path: ([], 2))
    with refused("layers-unreadable"):
        model.encoder.states_by_layer(model.tokenizer.fill(prompt, TEXT))
