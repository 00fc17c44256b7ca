"""GPUs, by a fake that leaves the weights on the CPU."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

from promptlab import Prompt
from promptlab.engine.engine import Engine
from promptlab.model import device
from promptlab.model.forward.base import ForwardPath
from promptlab.model.forward.encoder_decoder import EncoderDecoderPath
from promptlab.model.forward.masked import MaskedPath
from promptlab.model.loading import build_model
from promptlab.model.model_cache import ModelCache
from promptlab.model.words import resolve_words
from tests.refusals import refused


@pytest.fixture
def gpu(monkeypatch):
    """Its `on_pass` is called at each pass of a model that is on it."""
    hidden = ForwardPath.hidden

    class Gpu:
        def on_pass():
            pass

    def on_gpu(self, *arguments):
        if getattr(self.network, "place", "cpu") != "cpu":
            Gpu.on_pass()
        return hidden(self, *arguments)

    monkeypatch.delenv("PROMPTLAB_DEVICE", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(ForwardPath, "move_to", lambda self, place: setattr(self.network, "place", place))
    monkeypatch.setattr(ForwardPath, "hidden", on_gpu)
    return Gpu


def failing(error):
    def fail():
        raise error

    return fail


def test_the_setting_chooses_the_device(gpu, monkeypatch):
    assert device.best_device(has_fast_path=True) == "cuda"
    for name in ("cpu", "MPS"):
        monkeypatch.setenv("PROMPTLAB_DEVICE", name)
        assert device.best_device(has_fast_path=True) == name.lower()
    monkeypatch.setenv("PROMPTLAB_DEVICE", "tpu")
    with refused("unknown-device", value="tpu"):
        device.best_device(has_fast_path=True)


@pytest.mark.parametrize(("family", "expected"), [("bert", "cpu"), ("llama", "cpu"), ("modernbert", "mps")])
def test_apples_gpu_serves_only_models_without_a_fast_path(gpu, tiny_model, monkeypatch, family, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert build_model("tiny", Path(tiny_model(family))).encoder.device == expected


@pytest.mark.parametrize(
    ("error", "code", "cause"),
    [
        (
            RuntimeError("CUDA error: no kernel image is available\nMore advice."),
            "gpu-unusable",
            "CUDA error: no kernel image is available",
        ),
        (torch.OutOfMemoryError("CUDA out of memory"), "gpu-too-small", None),
        (
            AssertionError("Torch not compiled with CUDA enabled"),
            "gpu-unusable",
            "Torch not compiled with CUDA enabled",
        ),
    ],
)
def test_a_gpu_that_fails_leaves_the_work_to_the_cpu_and_says_why(gpu, prompt, error, code, cause):
    gpu.on_pass = failing(error)
    engine = Engine(models=ModelCache())
    assert engine.score(prompt, "Fine.").label in prompt.labels
    model = engine.resolve(prompt)[0]
    assert (model.encoder.device, type(model.encoder.path)) == ("cpu", MaskedPath)
    assert engine.problems == [model.problem]
    reason = model.problem.values["reason"]
    assert (model.problem.code, reason.code, reason.values.get("cause")) == ("model-on-cpu", code, cause)


def test_all_work_on_a_gpu_holds_one_lock(gpu, prompt, monkeypatch):
    monkeypatch.setattr(device, "_GPU_LOCK", lock := threading.RLock())
    free = []
    with ThreadPoolExecutor(1) as other:
        gpu.on_pass = lambda: free.append(other.submit(lambda: lock.acquire(False) and not lock.release()).result())
        model = build_model("tiny", Path(prompt.model))
        tokens = model.tokenizer.fill(prompt, "Fine.")
        model.encoder.now(tokens)
        list(model.encoder.stream([tokens]))
        model.encoder.probe_pace(tokens)
    assert (free, model.encoder.device, model.problem) == ([False] * 5, "cuda", None)
    gpu.on_pass = failing(torch.OutOfMemoryError("CUDA out of memory"))
    with refused("gpu-out-of-memory"):
        model.encoder.now(tokens)


def test_a_t5_keeps_its_fast_path_on_a_gpu(gpu, tiny_model):
    encoder = build_model("tiny", Path(tiny_model("flan-t5"))).encoder
    assert (encoder.device, type(encoder.path)) == ("cuda", EncoderDecoderPath)


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_a_decoder_on_a_gpu_reads_each_text_once_and_the_prefix_once(gpu, tiny_model, family):
    words = {"not bad at all": "positive", "not good": "negative", "unwatchable": "negative"}
    prompt = Prompt("The film: [X] It was [MASK]", words, demonstrations=[("The cast was fine.", "positive")])
    model = build_model("tiny", Path(tiny_model(family)))
    (plan,) = model.input_plans(prompt, resolve_words(model.tokenizer, model.name, prompt))
    texts, read = [plan.fill(text) for text in ("Dull.", "The plot was awful.", "Fine.")], []
    table = model.encoder.path.network.get_input_embeddings()
    table.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].numel()))
    (states,) = model.encoder.stream(texts)
    assert model.encoder.device == "cuda"
    assert sum(read) <= texts[0].prefix_length + sum(tokens.own for tokens in texts)
    assert np.allclose(states.h[1], model.encoder.now(texts[1]).h[0], atol=1e-4)
