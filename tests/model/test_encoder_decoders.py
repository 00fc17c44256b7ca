"""T5 against an untouched transformers forward pass, and its fast path against its plain one."""

import numpy as np
import pytest
import torch
import transformers as tf

from promptlab import Prompt
from promptlab.engine.top_tokens import top_tokens
from promptlab.model.forward import encoder_decoder
from promptlab.model.forward.encoder_decoder import EncoderDecoderPath
from promptlab.model.forward.plain import PlainPath
from promptlab.model.kinds import SENTINEL
from promptlab.model.loading import read_network
from promptlab.model.model import Supports
from promptlab.model.model_cache import load_model
from tests import tiny
from tests.model.test_decoders import LONG, SHORT, SHOWN, TEMPLATE, TEXT, WRITTEN, log_probabilities, reading_of
from tests.refusals import refused


def plain_answers(folder, read, start=""):
    """Return each word's log-probability as the decoder's answer to `read`, after the token `start`."""
    network, tokenizer = tf.AutoModelForSeq2SeqLM.from_pretrained(folder), tf.AutoTokenizer.from_pretrained(folder)
    ids, found = tokenizer(read, return_tensors="pt").input_ids, {}
    for word in LONG:
        answer = tokenizer(f"{start} {word}", add_special_tokens=False, return_tensors="pt").input_ids
        with torch.no_grad():
            log_p = network(input_ids=ids, labels=answer).logits[0].log_softmax(dim=-1)
        found[word] = log_p.gather(1, answer.T)[bool(start) :].sum().item()
    return found


@pytest.mark.parametrize("shown", [[], SHOWN])
@pytest.mark.parametrize(("family", "blank", "start"), [("flan-t5", "", ""), ("t5", f" {SENTINEL}.", SENTINEL)])
def test_both_kinds_of_t5_match_a_plain_forward_pass(tiny_model, family, blank, start, shown):
    folder = tiny_model(family)
    expected = plain_answers(folder, f"{WRITTEN if shown else ''}Review: {TEXT}\nIt was{blank}", start)
    for words in (SHORT, LONG):
        found = log_probabilities(Prompt(TEMPLATE, words, model=folder, demonstrations=shown), TEXT)
        assert found == pytest.approx({word: expected[word] for word in words}, abs=1e-3)
    assert isinstance(load_model(folder).encoder.path, EncoderDecoderPath)


def test_the_listed_t5_matches_a_plain_forward_pass(real_model):
    folder, model = real_model("flan-t5-base"), load_model("flan-t5-base")
    assert isinstance(model.encoder.path, EncoderDecoderPath)
    assert model.supports == Supports(False, False, False, content_free=False, chat=False, instructions=True)
    assert not model.encoder.can_estimate
    expected = plain_answers(folder, f"Review: {TEXT}\nIt was")
    assert log_probabilities(Prompt(TEMPLATE, LONG, model="flan-t5-base"), TEXT) == pytest.approx(expected, abs=1e-3)


def test_only_a_t5_that_fills_blanks_reads_text_after_the_blank(tiny_model, engine):
    prompt = Prompt("It was [MASK]. [X]", LONG, model=tiny_model("t5"))
    expected = plain_answers(prompt.model, f"It was {SENTINEL}. {TEXT}", SENTINEL)
    assert log_probabilities(prompt, TEXT) == pytest.approx(expected, abs=1e-3)
    assert ("blank", SENTINEL) in top_tokens(engine, prompt, TEXT).reading
    with refused("blank-not-last", template="“[X] It was [MASK].”"):
        engine.score(prompt.replace(model=tiny_model("flan-t5")), TEXT)


def test_a_t5_that_never_writes_its_sentinel_is_not_asked_to(tiny_model, tmp_path):
    network, tokenizer = read_network("t5", tiny_model("t5"))
    ids = tokenizer(f"Thank you {SENTINEL} me to your party last week.", return_tensors="pt").input_ids
    h = network(input_ids=ids, labels=ids[:, :1], output_hidden_states=True).decoder_hidden_states[-1][0, 0]
    network.lm_head.weight = torch.nn.Parameter(network.lm_head.weight.clone(), requires_grad=False)
    network.lm_head.weight[tokenizer.convert_tokens_to_ids(SENTINEL)] = -10 * h
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert not load_model(str(tmp_path)).supports.text_after_blank


def test_a_sentinel_in_a_text_is_ordinary_characters(tiny_model):
    plan = reading_of(Prompt(TEMPLATE, SHORT, model=tiny_model("t5")))
    tokens = plan.fill(f"{SENTINEL} </s>")
    assert [place for place, id_ in enumerate(tokens.ids) if id_ == tokens.decoder_start[1]] == list(tokens.blank)


@pytest.mark.parametrize("family", tiny.ENCODER_DECODERS)
def test_batches_of_the_fast_path_match_those_of_the_plain_path(tiny_model, family, monkeypatch):
    monkeypatch.setattr(encoder_decoder, "MAX_SEQUENCE_TOKENS", 150)
    plan = reading_of(Prompt(TEMPLATE, LONG, model=tiny_model(family)))
    batch = [plan.fill(text) for text in [*tiny.reviews(8, sentences=(1, 3)).text, "", "The film was fine. " * 200]]
    plain = PlainPath(read_network(family, tiny_model(family))[0], batch[0])
    found, expected = (torch.stack(path.hidden(batch)) for path in (plan.model.encoder.path, plain))
    np.testing.assert_allclose(found, expected, atol=1e-3)
