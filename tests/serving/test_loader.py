import threading

import pytest

from promptlab import PromptlabError
from promptlab.model.model_cache import ModelCache
from promptlab.serving import loader


def test_a_download_shows_that_it_is_under_way_and_its_failure_is_not_retried_at_every_key(monkeypatch):
    release, calls = threading.Event(), []

    def download(name):
        calls.append(name)
        release.wait()
        raise PromptlabError("The Hub cannot be reached.")

    monkeypatch.setattr(ModelCache, "load", staticmethod(download))
    monkeypatch.setattr(loader.checkpoint, "on_disk", lambda name: None)
    models = loader.Loader(ModelCache())
    assert models.pending("roberta-base", patience=0).startswith("Downloading roberta-base (500 MB)")
    release.set()
    for _ in range(2):
        with pytest.raises(PromptlabError, match="cannot be reached"):
            models.pending("roberta-base", patience=60)
    assert calls == ["roberta-base"]
