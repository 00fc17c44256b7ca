"""A model that does not fit in memory is refused before it is loaded or trained."""

from types import SimpleNamespace

import psutil
import pytest

from promptlab.host import memory
from promptlab.model.model_cache import ModelCache
from tests.refusals import refused
from tests.test_training import work  # noqa: F401

GB = 10**9


@pytest.fixture
def set_free(monkeypatch):
    def set_to(count):
        monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=count, total=count))
        monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=0))

    return set_to


VERSION_2 = {
    "proc/self/cgroup": "0::/users/ann\n",
    "sys/fs/cgroup/users/ann/memory.max": "max\n",
    "sys/fs/cgroup/users/memory.max": f"{2 * GB}\n",
    "sys/fs/cgroup/users/memory.current": f"{2 * GB}\n",
    "sys/fs/cgroup/users/memory.stat": f"anon {GB}\nactive_file {GB // 4}\ninactive_file {3 * GB // 4}\n",
}
VERSION_1_IN_DOCKER = {  # the container sees its own group as the root
    "proc/self/cgroup": "5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": f"{4 * GB}\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": f"{3 * GB}\n",
    "sys/fs/cgroup/memory/memory.stat": f"total_active_file 0\ntotal_inactive_file {GB}\n",
}


@pytest.mark.parametrize(("files", "free"), [({}, 16 * GB), (VERSION_2, GB), (VERSION_1_IN_DOCKER, 2 * GB)])
def test_a_containers_limit_counts_and_its_cached_files_do_not(tmp_path, set_free, files, free):
    set_free(16 * GB)
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert memory.free_memory(tmp_path) == free


def test_a_model_that_does_not_fit_is_refused_before_it_is_read(tiny_model, set_free, monkeypatch):
    set_free(1_000)
    monkeypatch.setattr("promptlab.model.loading.build_model", lambda *_: pytest.fail("The model was read."))
    with refused("not-enough-memory", work="Loading", free=1e-6, advice="a smaller model"):
        ModelCache().load(tiny_model())


def test_an_idle_model_makes_way_for_one_that_would_not_fit_beside_it(tiny_model, monkeypatch):
    models, first, second = ModelCache(in_use_seconds=0), tiny_model(), tiny_model(seed=1)
    models.load(first)
    monkeypatch.setattr(memory, "free_memory", lambda: 0 if first in models else GB)
    models.load(second)
    assert (first in models, second in models) == (False, True)


def test_training_is_refused_where_only_scoring_fits(work, engine, prompt, set_free):  # noqa: F811
    set_free(engine.models.load(prompt.model).encoder.bytes)
    with refused("not-enough-memory", work="Training", advice="train a smaller model"):
        work()
