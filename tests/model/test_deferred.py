"""A listed model that is opened without its network equals the one that is loaded whole."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from promptlab import Prompt
from promptlab.model.deferred import LAYOUTS, open_deferred
from promptlab.model.loading import build_model
from tests.refusals import refused

TEXT = "An unwatchable [MASK] film, 很好. " * 200  # longer than any of the models can read


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_tokenizer_and_the_head_are_the_networks(real_model, name):
    deferred, whole = open_deferred(name, real_model(name)), build_model(name, real_model(name))
    prompt = Prompt("It was [MASK]. [X]", {"good": 1, "bad": 0}, max_tokens=4_000)
    assert deferred.tokenizer.fill(prompt, TEXT) == whole.tokenizer.fill(prompt, TEXT)
    assert deferred.state_key(prompt, 1) == whole.state_key(prompt, 1)
    assert np.array_equal(deferred.head.weight, whole.head.weight)
    assert np.array_equal(deferred.head.bias, whole.head.bias)


def test_threads_that_need_the_network_at_once_share_one_copy(real_model):
    model = open_deferred("bert-base-uncased", real_model())
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: model.encoder, range(2))
    assert first is second


def test_damaged_weights_are_refused_by_name(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"half a download")
    with refused("model-not-loaded", model="bert-base-uncased"):
        open_deferred("bert-base-uncased", tmp_path)


def test_evaluating_from_a_pack_imports_no_torch(real_model):
    real_model()
    code = "import sys, promptlab.cli as cli; cli.main(['evaluate', '--json']); assert 'torch' not in sys.modules"
    assert json.loads(subprocess.check_output([sys.executable, "-c", code]))["n"] == 25_000
