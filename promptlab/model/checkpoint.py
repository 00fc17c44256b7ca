"""Finding a model's files, on disk or on the Hub."""

import os
import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from importlib import import_module
from math import prod
from pathlib import Path

from safetensors import SafetensorError, safe_open

from promptlab.errors import PromptlabError, quoted
from promptlab.host import hub, trained_models
from promptlab.messages import Message
from promptlab.prompt.file import with_repair_advice

CHECKSUM_FILE = "checksum.json"  # in a trained model's folder


@dataclass(frozen=True)
class Listed:
    repo: str
    revision: str
    megabytes: int
    vocabulary: tuple[str, ...] = ("vocab.txt",)
    text_after_blank: bool = True  # as its `supports` will say, for an offer that precedes the download
    languages: tuple[str, ...] = ("english",)  # as `language_of_texts` names them

    @property
    def name(self) -> str:
        return self.repo.split("/")[1]

    @property
    def with_size(self) -> Message:
        return Message("{model} ({megabytes} MB)", model=self.name, megabytes=self.megabytes)

    @property
    def files(self) -> list[str]:
        return ["config.json", "tokenizer.json", "tokenizer_config.json", *self.vocabulary, "model.safetensors"]

    def on_disk(self) -> Path | None:
        folder = hub.cached_folder(self.repo, "config.json", self.revision)
        return folder if folder and all((folder / file).is_file() for file in self.files) else None


_BPE = ("vocab.json", "merges.txt")
_SMOL = (*_BPE, "special_tokens_map.json")
_T5 = ("spiece.model", "special_tokens_map.json")
_T5_LANGUAGES = ("english", "german", "french", "romanian")
_ANY_LANGUAGE = (*_T5_LANGUAGES, "chinese", "other")
LISTED = {
    listed.name: listed
    for listed in (
        Listed("google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594", 440),
        Listed("distilbert/distilbert-base-uncased", "12040accade4e8a0f71eabdb258fecc2e7e948be", 270),
        Listed("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b", 500, _BPE),
        Listed("FacebookAI/roberta-large", "722cf37b1afa9454edce342e7895e588b6ff1d59", 1_420, _BPE),
        Listed(
            "answerdotai/ModernBERT-base", "8949b909ec900327062f0ebf497f51aef5e6f0c8", 600, ("special_tokens_map.json",)
        ),
        Listed(
            "google-bert/bert-base-chinese", "8f23c25b06e129b6c986331a13d8d025a92cf0ea", 410, languages=("chinese",)
        ),
        Listed("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", 270, _SMOL, False),
        Listed("HuggingFaceTB/SmolLM2-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951", 730, _SMOL, False),
        Listed("openai-community/gpt2", "607a30d783dfa663caf39e06633721c8d4cfcd7e", 550, _BPE, False),
        Listed("google/flan-t5-base", "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2", 990, _T5, False, _T5_LANGUAGES),
        Listed(
            "FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089", 1_120, (), True, _ANY_LANGUAGE
        ),
    )
}

_PATH = re.compile(r"[/\\~.]|[A-Za-z]:[/\\]")  # no Hub id starts like this
_TOKENIZER = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
_SETTINGS = ("config.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "merges.txt")
_CHAT = ("chat_template.jinja",)
_WEIGHTS = (
    ("model*.safetensors", "model.safetensors.index.json"),
    ("pytorch_model*.bin", "pytorch_model.bin.index.json"),
)


def short_name(name: str) -> str:
    """Return a listed model's name without its organisation. Any other name is returned as it is."""
    return next((short for short, listed in LISTED.items() if name == listed.repo), name)


def identify(name: str) -> Hashable:
    """Return a cheap key that tells loaded models apart. A folder that is saved again gets another key."""
    folder = None if short_name(name) in LISTED else _local_folder(name)
    if folder is None:
        return short_name(name)
    files = [(folder / file).stat() for file in _needed(_names(folder))]
    return folder.resolve(), *((file.st_mtime_ns, file.st_size) for file in files)


def on_disk(name: str) -> Path | None:
    """Return the model's folder, or None if it must be downloaded. This never uses the network."""
    if listed := LISTED.get(short_name(name)):
        return listed.on_disk()
    if folder := _local_folder(name):
        return folder
    folder = hub.cached_folder(name, "config.json")
    return folder if folder and not _missing_part(_names(folder)) else None


def download_notice(name: str) -> Message:
    """Tell the user that the model is being downloaded, with its size if that is known."""
    if listed := LISTED.get(short_name(name)):
        return Message(
            "Downloading {model} ({size:,} MB) from the Hugging Face Hub. This happens once.",
            model=name,
            size=listed.megabytes,
        )
    return Message("Downloading {model} from the Hugging Face Hub. This happens once.", model=name)


def locate(name: str) -> Path:
    """Return the model's folder, and download it if need be."""
    folder = on_disk(name) or _download(name)
    if folder != _local_folder(name):
        _fetch_tokenizer_config(name, folder)
    if missing := _missing_part(_names(folder)):
        message = Message(
            "{model} is not a complete model. {reason}", code="incomplete-model", model=quoted(name), reason=missing
        )
        raise PromptlabError(with_repair_advice(message, folder), "model")
    if packages := _missing_packages(_names(folder)):
        message = Message(
            "{model} has only a SentencePiece tokenizer. To use it, run: pip install {packages}",
            code="needs-sentencepiece",
            model=quoted(name),
            packages=packages,
        )
        raise PromptlabError(message, "model")
    return folder


def needed_files(folder: Path) -> list[str]:
    """Return the names of the weight, configuration and tokenizer files."""
    return _needed(_names(folder))


def float32_bytes(folder: Path) -> int:
    """Return the size of the weights once they are loaded. They may be stored in half of that."""
    total = 0
    for path in (folder / name for name in _weights(_names(folder))):
        try:
            with safe_open(path, "numpy") as weights:
                total += sum(4 * prod(weights.get_slice(key).get_shape()) for key in weights.keys())  # noqa: SIM118
        except (SafetensorError, OSError):  # another format, or a damaged file, which loading will report
            total += path.stat().st_size
    return total


def model_files(folder: Path) -> list[str]:
    """Return the names of the files that training saves, apart from the prompt."""
    return needed_files(folder) + _matching(_names(folder), ("generation_config.json", CHECKSUM_FILE))


def _local_folder(name: str) -> Path | None:
    try:
        folder = trained_models.folder_of(name) or Path(name).expanduser()
        return folder if folder.is_dir() and os.access(folder, os.R_OK) else None
    except (OSError, RuntimeError):  # too long for a path, or ~ of an unknown user
        return None


def _download(name: str) -> Path:
    if name.startswith(trained_models.PREFIX):
        raise PromptlabError(
            Message(
                "The trained model {model} was deleted, or was trained on another computer. Train again, or unzip the "
                "model's download and give that folder as the model.",
                code="trained-model-missing",
                model=quoted(trained_models.title_of(name)),
            ),
            "model",
        )
    if _PATH.match(name):
        raise PromptlabError(
            Message(
                "The model's folder {folder} is missing or cannot be opened. If you moved the folder, give its new "
                "path. If you deleted a trained model, train again.",
                code="model-folder-missing",
                folder=quoted(name, 200),
            ),
            "model",
        )
    try:
        if listed := LISTED.get(short_name(name)):
            return hub.download(listed.repo, listed.files, listed.revision)
        names = hub.list_files(name)
        if missing := _missing_part(names):
            raise hub.HubError(missing)
        from promptlab.model.pretrained import read_config  # here, because transformers is slow to load

        read_config(name, hub.download(name, ["config.json"], "main"))
        # The weights come last, so that an interrupted download never looks complete.
        return hub.download(name, sorted(_needed(names), key=lambda file: file in _weights(names)), "main")
    except hub.HubError as error:
        message = Message(
            "The model {model} is not a local folder, and could not be downloaded. {reason}",
            code="model-not-downloaded",
            model=quoted(name),
            reason=error.message,
        )
        raise PromptlabError(message, "model") from error


def _fetch_tokenizer_config(name: str, snapshot: Path) -> None:
    """Ask the Hub once for a tokenizer_config.json that the snapshot lacks. Without it, a cased model is lower-cased.

    Some models have no such file, but another program's download may also have left it out.
    """
    file = "tokenizer_config.json"
    if not (snapshot / file).is_file() and not hub.is_known_to_lack(name, file, snapshot.name):
        with suppress(hub.HubError):
            hub.download(name, ["config.json", file], snapshot.name)


def _names(folder: Path) -> list[str]:
    return [path.name for path in folder.iterdir() if path.is_file()]


def _matching(names: list[str], patterns: tuple[str, ...]) -> list[str]:
    return [name for name in names if "/" not in name and any(fnmatch(name, pattern) for pattern in patterns)]


def _weights(names: list[str]) -> list[str]:
    return _matching(names, _WEIGHTS[0]) or _matching(names, _WEIGHTS[1])


def _needed(names: list[str]) -> list[str]:
    """Select the weight, configuration and tokenizer files among these file names."""
    return sorted(_matching(names, _TOKENIZER + _SETTINGS + _CHAT) + _weights(names))


def _has_every_shard(weights: list[str]) -> bool:
    """Return whether no weight file is missing. Shards are named like model-00001-of-00003, and need an index."""
    shards = [found for name in weights if (found := re.search(r"-\d+-of-(\d+)\.", name))]
    has_index = any(name.endswith(".index.json") for name in weights)
    if not shards:
        return len(weights) > 1 or not has_index
    return has_index and len(shards) >= int(shards[0][1])


def _missing_packages(names: list[str]) -> str:
    """Name the packages that must be installed to convert a SentencePiece model, if there is no other tokenizer."""
    if not all(name.endswith(".model") for name in _matching(names, _TOKENIZER)):
        return ""
    missing = []
    for package, module in {"sentencepiece": "sentencepiece", "protobuf": "google.protobuf"}.items():
        try:
            import_module(module)
        except ImportError:
            missing.append(package)
    return " ".join(missing)


def _missing_part(names: list[str]) -> Message | None:
    """Say which part of a model is missing among these files, if any is."""
    if "config.json" not in names:
        return Message("The model has no config.json.", code="no-model-config")
    if not _weights(names):
        return Message("The model has no weights.", code="no-model-weights")
    if not _has_every_shard(_weights(names)):
        return Message("Some of the model's weight files are missing.", code="missing-weight-files")
    if not _matching(names, _TOKENIZER):
        return Message("The model has no tokenizer.", code="no-tokenizer")
    return None
