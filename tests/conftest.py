"""Fixtures import the slow libraries themselves, so that pytest-xdist's controller starts its workers at once."""

import functools
import gc
import os
from pathlib import Path

import pytest

from promptlab import Prompt

IN_CI = bool(os.environ.get("CI"))
os.environ["PROMPTLAB_DEVICE"] = "cpu"  # the fast path and the estimate exist only there; the tests fake a GPU
collect_ignore_glob = ["released/write_*.py"]  # each runs against the commit whose formats it records


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries' objects last to the end. Searching them for garbage took a quarter of the tests' time."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that need downloads, and give one worker all tests of a shared app, or else of a file."""
    for item in items:
        fixtures = getattr(item, "fixturenames", ())
        if {"real_model", "real_data", "real_file"} & set(fixtures):
            item.add_marker("slow")
        shared_apps = [name for name in ("real_app", "app") if name in fixtures]
        item.add_marker(pytest.mark.xdist_group(shared_apps[0] if shared_apps else item.path.stem))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if IN_CI and report.skipped:
        report.outcome, report.longrepr = "failed", f"CI may skip nothing: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PROMPTLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PROMPTLAB_HOME", str(tmp_path / "home"))
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def no_job_outlives_its_test(monkeypatch):
    from promptlab.serving.jobs import Jobs

    owners, start = [], Jobs.start
    monkeypatch.setattr(
        Jobs,
        "start",
        lambda jobs, owner, *more, **options: owners.append((jobs, owner)) or start(jobs, owner, *more, **options),
    )
    yield
    for jobs, owner in owners:
        jobs.stop(owner)


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    from tests import tiny

    @functools.cache
    def build(family="bert", seed=0):
        if family == "entailment":
            return tiny.save_entailment_model(tmp_path_factory.mktemp(family))
        return tiny.save_model(tmp_path_factory.mktemp(family), family, seed)

    return build


@pytest.fixture(autouse=True)
def tiny_auxiliary_models(request, monkeypatch):
    """In the place of the embedding and entailment models, so that no test downloads them by accident."""
    if "real_model" not in request.fixturenames:
        build = request.getfixturevalue("tiny_model")
        monkeypatch.setattr(
            "promptlab.model.auxiliary.on_disk",
            lambda listed: Path(build("bert" if "MiniLM" in listed.name else "entailment")),
        )


@pytest.fixture
def prompt(tiny_model):
    return Prompt("It was [MASK]. [X]", {"good": "positive", "bad": "negative"}, model=tiny_model())


@pytest.fixture
def lab():
    from promptlab import Lab

    return Lab()


@pytest.fixture
def engine(lab):
    return lab._engine


@pytest.fixture
def small_imdb(tmp_path, monkeypatch):
    """60 made-up test reviews and 240 training reviews, in IMDB's place."""
    from tests import tiny

    folder = tiny.save_imdb(tmp_path / "imdb")
    monkeypatch.setenv("PROMPTLAB_IMDB", str(folder))
    return folder


@pytest.fixture
def long_imdb(small_imdb):
    """In IMDB's place, reviews that are long enough for estimates: 60 for the test, and 80 for tuning."""
    from tests import tiny

    tiny.reviews(80, seed=1, sentences=(17, 22)).to_parquet(small_imdb / "train.parquet")
    return small_imdb


@pytest.fixture
def prepared(monkeypatch):
    """Every filled reference template whose keys and values are computed."""
    from promptlab.model.encoder import Encoder

    seen, prepare = [], Encoder.prepare
    monkeypatch.setattr(
        Encoder, "prepare", lambda self, texts: prepare(self, (seen.append(one) or one for one in texts))
    )
    return seen


@pytest.fixture
def encoded(monkeypatch):
    """Every filled template that goes through the encoder as part of a data set."""
    from promptlab.model.encoder import Encoder

    seen, stream = [], Encoder.stream

    def counting(self, texts, **options):
        return stream(self, (seen.append(tokens) or tokens for tokens in texts), **options)

    monkeypatch.setattr(Encoder, "stream", counting)
    return seen


@pytest.fixture(scope="session", autouse=True)
def real_files(tmp_path_factory):
    from tests.real import RealFiles

    with pytest.MonkeyPatch.context() as patch:
        yield RealFiles(tmp_path_factory.mktemp("real"), patch)


@pytest.fixture(scope="session")
def real_model(real_files):
    """`real_model(name)` gives a real model's folder, or skips the test."""
    return real_files.model


@pytest.fixture
def real_data(real_files, monkeypatch):
    """`real_data("sst2", "snli")` lets this test and its processes read those tasks' data sets, or skips the test."""

    def allow(*names):
        for name, value in real_files.data_settings(*names).items():
            monkeypatch.setenv(name, value)

    return allow


@pytest.fixture
def real_file(real_files):
    """`real_file("PROMPTLAB_DATA", "banking77/a-test.csv")` gives that file's path, or skips the test."""
    return real_files.file


@pytest.fixture
def real_imdb(real_data):
    """IMDB's test set."""
    from promptlab.datasets.public import load_split
    from promptlab.datasets.task import default_task

    real_data("imdb")
    return load_split(default_task(), "test")


@pytest.fixture
def reference_logits(real_file):
    """The baseline's logits from an unmodified forward pass, which may lie beside a local copy of IMDB."""
    import pandas as pd

    table = pd.read_csv(real_file("PROMPTLAB_IMDB", "baseline-reference.csv"))
    texts = pd.read_parquet(real_file("PROMPTLAB_IMDB", "test.parquet")).text
    return table.assign(text=texts[table.row].to_numpy())
