"""The real models and data sets, which a test gets only by asking for them through a fixture."""

import os
from pathlib import Path

import pytest

from promptlab import PromptlabError
from promptlab.datasets.task import find_task
from promptlab.host import hub
from promptlab.messages import Message
from promptlab.model import auxiliary, checkpoint, embeddings, entailment

IN_CI = bool(os.environ.get("CI"))
SEARCH_MODELS = ("flan-t5-base", embeddings.ENGLISH.name, entailment.ENGLISH.name)  # for an English file
_AUXILIARY = {one.name: one for kind in (embeddings, entailment) for one in (kind.ENGLISH, kind.MULTILINGUAL)}
_cached_folder, _download = hub.cached_folder, hub.download


class RealFiles:
    """Hides every real data set from this process and from those it starts, and links to the ones a test asks for."""

    def __init__(self, folder, patch):
        self._folder, self._hub = folder, folder / "hub"
        self._hub.mkdir()
        self.local_copies = {
            name: Path(os.environ[name]).expanduser().resolve()
            for name in ("PROMPTLAB_DATA", "PROMPTLAB_IMDB")
            if os.environ.get(name)
        }
        for name in self.local_copies:
            patch.delenv(name)
        patch.setattr(hub, "cached_folder", _cached_model_folder)
        patch.setattr(hub, "download", _download_model)
        # The Hub's client has read its settings already, so these two bind only the processes that a test starts.
        patch.setenv("HF_HUB_CACHE", str(self._hub))
        patch.setenv("HF_HUB_OFFLINE", "1")

    def model(self, name="bert-base-uncased"):
        """Return the model's folder. BERT is downloaded for anyone who tests, and the other models only in CI."""
        listed = _AUXILIARY.get(name)
        folder = listed.on_disk() if listed else checkpoint.on_disk(name)
        if not folder and not IN_CI and name != "bert-base-uncased":
            pytest.skip(f"{name} is not on disk; choose it once in the app, or set CI=1")
        try:
            folder = auxiliary.locate(listed) if listed else checkpoint.locate(name)
        except PromptlabError as error:
            pytest.skip(f"{name}: {error}")
        repository = folder.parents[1]
        _link(self._hub / repository.name, repository)
        return folder

    def data_settings(self, *names):
        """Return the environment variables under which promptlab can read these tasks' data sets, and no others."""
        root = self._folder / "+".join(sorted(names))
        root.mkdir(exist_ok=True)
        settings = {"PROMPTLAB_DATA": str(root)}
        for task in map(find_task, names):
            copy = self._copy_of(task)
            if task.source.variable:
                settings[task.source.variable] = str(copy)
            else:
                _link(root / (task.source.folder or task.id), copy)
        return settings

    def file(self, variable, name):
        """Return a file that lies beside the local copies of the data sets, and that cannot be downloaded."""
        folder = self.local_copies.get(variable)
        if not folder or not (folder / name).is_file():
            pytest.skip(f"there is no {name} in {variable}")
        return folder / name

    def _copy_of(self, task):
        """Return the user's local copy of a task's data, or else a folder of links to its downloaded files."""
        source, root = task.source, self.local_copies.get("PROMPTLAB_DATA")
        if source.variable in self.local_copies:
            return self.local_copies[source.variable]
        if root and (root / (source.folder or task.id)).is_dir():
            return root / (source.folder or task.id)
        copy = self._folder / "downloads" / task.id
        copy.mkdir(parents=True, exist_ok=True)
        for split in source.splits.values():
            try:
                snapshot = _cached_folder(source.repo, split.file, source.revision, "dataset")
                snapshot = snapshot or _download(source.repo, [split.file], source.revision, "dataset")
            except hub.HubError as error:
                pytest.skip(f"{task.name} could not be downloaded: {error}. Set PROMPTLAB_DATA to a local copy.")
            _link(copy / f"{split.part}.parquet", snapshot / split.file)
        return copy


def _cached_model_folder(repo, file, revision=None, kind="model"):
    return _cached_folder(repo, file, revision) if kind == "model" else None


def _download_model(repo, files, revision, kind="model"):
    if kind != "model":
        raise hub.HubError(Message("This test did not ask for it through the fixture real_data."))
    return _download(repo, files, revision)


def _link(link, target):
    if not link.is_symlink():
        link.symlink_to(target, target_is_directory=target.is_dir())
