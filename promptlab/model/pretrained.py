"""Reading a checkpoint with transformers, and refusing from its configuration what promptlab cannot score."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers

from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message
from promptlab.prompt.file import with_repair_advice

BUILDING = threading.Lock()  # transformers patches torch globally while it loads
_OTHER_HEADS = ("Classification", "QuestionAnswering")
_LOGIT_CAPS = ("final_logit_softcapping", "logits_soft_cap", "output_logit_soft_cap")


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide transformers' warnings and progress bars. Its `disable_progress_bar` would hide those of downloads too."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    hook = transformers.logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        transformers.logging.set_tqdm_hook(hook)
        transformers.logging.set_verbosity(verbosity)


@contextmanager
def reading_checkpoint(name: str, folder: Path) -> Iterator[dict[str, Any]]:
    """Yield the options for `from_pretrained`, and turn its failures into plain messages."""
    try:
        with quiet_transformers():
            yield {"local_files_only": True, "trust_remote_code": False}
    except PromptlabError:
        raise
    except Exception as error:  # a damaged checkpoint fails in any of several libraries
        if "trust_remote_code" in str(error):
            message = Message(
                "{model} could not be loaded, because it needs its own code, which promptlab never runs.",
                code="model-needs-own-code",
                model=quoted(name),
            )
        else:
            cause = str(error).partition("\n")[0].replace(str(folder), name).rstrip(".")
            message = Message(
                "{model} could not be loaded: {cause}.", code="model-not-loaded", model=quoted(name), cause=cause
            )
        raise PromptlabError(with_repair_advice(message, folder), "model") from error


def read_config(name: str, folder: Path) -> Any:
    """Return the model's configuration, or refuse the model. Only config.json is needed, and no weights."""
    with reading_checkpoint(name, folder) as options:
        config = transformers.AutoConfig.from_pretrained(folder, **options)
    # A decoder's head is often its embedding table, so the weights of a classifier built on one would seem to have it.
    if not loader_for(config) or any(one.endswith(_OTHER_HEADS) for one in config.architectures or ()):
        raise no_head(name)
    text_config = config.get_text_config()
    if any(getattr(text_config, cap, None) for cap in _LOGIT_CAPS):
        raise PromptlabError(
            Message(
                "{model} caps its logits, but promptlab needs a model that ends in one linear layer. Choose another "
                "model, such as SmolLM2-135M-Instruct.",
                code="capped-logits",
                model=quoted(name),
            ),
            "model",
        )
    if is_decoder(config) and _is_bidirectional(text_config):
        raise PromptlabError(
            Message(
                "{model} is a decoder that attends in both directions, as embedding models do, so it cannot predict "
                "the next token. Choose another model, such as SmolLM2-135M-Instruct.",
                code="bidirectional-decoder",
                model=quoted(name),
            ),
            "model",
        )
    return config


def loader_for(config: Any) -> Any:
    """Return the transformers class that loads the model with its language-model head, or None if there is none."""
    if config.model_type == "t5":
        return transformers.AutoModelForSeq2SeqLM
    if is_decoder(config):
        return transformers.AutoModelForCausalLM
    return transformers.AutoModelForMaskedLM if type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING else None


def is_decoder(config: Any) -> bool:
    """Return whether the model predicts the next token.

    Some families, such as BERT, can be built either way. XLNet is listed as causal, but reads both sides.
    """
    if type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING or config.model_type == "xlnet":
        return False
    either_way = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
    return not config.is_encoder_decoder and (not either_way or getattr(config, "is_decoder", False))


def no_head(name: str) -> PromptlabError:
    """Return the error for a model that has no trained language-model head."""
    return PromptlabError(
        Message(
            "{model} has no trained masked-LM head or next-token head, so its answers would be random. Choose a "
            "pre-trained language model, such as bert-base-uncased or gpt2.",
            code="no-language-model-head",
            model=quoted(name),
        ),
        "model",
    )


def _is_bidirectional(config: Any) -> bool:
    among_all_tokens = getattr(config, "use_bidirectional_attention", None) in (True, "all")  # "vision" spares text
    return among_all_tokens or getattr(config, "is_causal", None) is False
