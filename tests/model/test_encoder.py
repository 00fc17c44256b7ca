import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers as tf

from promptlab.host import machine
from promptlab.model.encoder import Encoder
from promptlab.model.forward import onednn
from promptlab.model.forward.masked import MaskedPath
from promptlab.model.model_cache import load_model
from promptlab.model.pace import Pace, Stopwatch, work_in
from promptlab.scoring import MaskStates
from tests import tiny
from tests.refusals import refused


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_every_family_matches_a_plain_forward_pass(lab, prompt, tiny_model, family):
    folder = tiny_model(family)
    network, tokenizer = tf.AutoModelForMaskedLM.from_pretrained(folder), tf.AutoTokenizer.from_pretrained(folder)
    prompt = replace(prompt, model=folder, words={"good": 1, "not good": 0, "films": 0})
    for word in lab.score(prompt, "The film was dull.").words:
        ids = tokenizer(f" {word.word}", add_special_tokens=False).input_ids
        expected = tiny.plain_log_probability(network, tokenizer, "It was ___. The film was dull.", ids)
        assert word.log_probability == pytest.approx(expected, abs=1e-3)
    assert isinstance(load_model(folder).encoder.path, MaskedPath) == (
        family in ("bert", "distilbert", "roberta", "xlm-roberta")
    )


@pytest.fixture
def filled(prompt):
    model = load_model(prompt.model)
    last = replace(prompt, template="The [X] was [MASK].")
    return model.encoder, [model.tokenizer.fill(last, text) for text in tiny.reviews(30).text]


def test_the_fast_path_without_onednn(filled, prompt, monkeypatch):
    encoder, texts = filled
    expected = encoder.path.hidden(texts[:1])[0]
    monkeypatch.setattr(onednn, "ONEDNN", False)
    path = MaskedPath(onednn.packed_copy(tf.AutoModelForMaskedLM.from_pretrained(prompt.model)))
    assert torch.allclose(path.hidden(texts[:3])[0], expected, atol=1e-4)


def test_a_build_without_onednns_private_operators_takes_the_plain_path(filled, prompt, monkeypatch):
    encoder, texts = filled
    monkeypatch.setattr(onednn, "ONEDNN", True)
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    plain = Encoder(tf.AutoModelForMaskedLM.from_pretrained(prompt.model), texts[0], "cpu")
    monkeypatch.undo()
    assert not isinstance(plain.path, MaskedPath)
    assert np.allclose(plain.now(texts[1]).h, encoder.now(texts[1]).h, atol=1e-4)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_every_family_can_run_another_pass_between_its_layers(prompt, tiny_model, family):
    model = load_model(tiny_model(family))
    path, inner = model.encoder.path, []
    first, second = ([model.tokenizer.fill(prompt, text)] for text in ("The film was dull.", "Fine."))
    outer = path.hidden(first, lambda: inner.append(path.hidden(second)[0]))[0]
    assert len(inner) >= 2
    assert torch.equal(outer, path.hidden(first)[0])
    assert all(torch.equal(one, path.hidden(second)[0]) for one in inner)


def test_the_pace_follows_real_runs(filled, prompt, monkeypatch):
    model, (encoder, texts) = load_model(prompt.model), filled
    monkeypatch.setattr(encoder, "pace", Pace())
    monkeypatch.setitem(vars(model), "_probed_pace", 1000.0)
    assert model.seconds_per_token == 1000
    list(encoder.stream(texts[:10] * 10))
    assert 0 < model.seconds_per_token == encoder.pace.seconds_per_token
    for _ in range(100):
        encoder.pace.record(texts[:1], 3.0 * work_in(texts[:1]))
    assert model.seconds_per_token == 3


def test_a_pause_for_others_is_no_part_of_the_pace():
    now = [0]
    watch = Stopwatch(lambda: now[0], lambda: now.insert(0, now[0] + 100))
    now[0] += 2
    watch.pause()
    now[0] += 3
    assert watch.seconds == 5


def test_mixed_precision_is_close_but_not_exact(filled):
    encoder, texts = filled
    exact, mixed = (MaskStates.join(list(encoder.stream(texts, mixed=mixed))) for mixed in (False, True))
    assert 0 < np.abs(exact.h - mixed.h).mean() < 0.02


def test_mixed_precision_on_a_processor_without_bfloat16(filled, prompt, monkeypatch):
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: False)
    path, texts = MaskedPath(onednn.packed_copy(tf.AutoModelForMaskedLM.from_pretrained(prompt.model))), filled[1]
    exact, mixed = (torch.cat(path.forward(texts, mixed=mixed)) for mixed in (False, True))
    assert 0 < (exact - mixed).abs().mean() < 0.02


def test_gpu_batches_keep_the_order_and_halve_when_memory_runs_out(filled, tiny_model, monkeypatch):
    encoder, texts = load_model(tiny_model("relu-bert")).encoder, filled[1]  # on the plain path, as a GPU is
    batches, hidden = [], encoder.path.hidden

    def small_memory(batch):
        batches.append([len(tokens.ids) for tokens in batch])
        if len(batch) > 8:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return hidden(batch)

    monkeypatch.setattr(encoder.path, "hidden", small_memory)
    monkeypatch.setattr(encoder, "_batch_size", 64)
    batched = MaskStates.join(list(encoder.batched(texts)))
    monkeypatch.undo()
    assert [len(batch) for batch in batches] == [30, 15, 7, 7, 7, 7, 2]
    assert batches[0] == sorted(batches[0], reverse=True)
    single = MaskStates.join(list(encoder.stream(texts)))
    assert np.allclose(batched.h, single.h, atol=1e-4)
    assert np.allclose(batched.z, single.z, atol=1e-4)


@pytest.mark.parametrize("kind", [tf.AutoModelForSequenceClassification, tf.AutoModel])
def test_a_checkpoint_without_the_head_is_refused(tmp_path, kind):
    with refused("no-language-model-head"):
        load_model(tiny.save_model(tmp_path / "m", kind=kind))


def test_a_classifier_built_on_a_decoder_is_refused(tmp_path):
    with refused("no-language-model-head"):
        load_model(tiny.save_model(tmp_path / "m", "llama", kind=tf.AutoModelForSequenceClassification))


def test_a_models_own_code_is_never_run(tmp_path, tiny_model):
    folder = shutil.copytree(tiny_model(), tmp_path / "m")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    with refused("model-needs-own-code"):
        load_model(str(folder))
    assert not (tmp_path / "ran").exists()


def test_damaged_and_missing_weights_are_named(tmp_path, tiny_model):
    folder = shutil.copytree(tiny_model(), tmp_path / "m")
    (folder / "model.safetensors").write_bytes(b"half a download")
    with refused("model-not-loaded"):
        load_model(str(folder))
    (folder / "model.safetensors").unlink()
    with refused("incomplete-model") as caught:
        load_model(str(folder))
    assert caught.value.values["reason"].code == "no-model-weights"


@pytest.mark.parametrize(("setting", "cores"), [("", 4), ("2", 2), ("0.2", 1), ("16", 4)])
def test_a_spaces_setting_can_only_lower_the_cores(monkeypatch, setting, cores):
    monkeypatch.setattr(machine.joblib, "cpu_count", lambda: 4)
    monkeypatch.setenv("CPU_CORES", setting)
    assert machine.usable_cores() == cores
