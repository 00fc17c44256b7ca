"""Loading a masked language model, a decoder or a T5, and refusing anything else."""

import gc
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers
import transformers.modeling_utils  # here, so that the page's requests wait for this import too

from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message
from promptlab.model import integrity
from promptlab.model.device import best_device
from promptlab.model.encoder import Encoder, fast_path_class
from promptlab.model.forward.plain import NoLinearHeadError
from promptlab.model.kinds import SENTINEL, DecoderTokenizer, EncoderDecoderTokenizer, MaskedTokenizer
from promptlab.model.model import PROBE, Model
from promptlab.model.pretrained import is_decoder, loader_for, no_head, read_config, reading_checkpoint
from promptlab.model.tokens import PromptTokenizer

_MIN_SENTINEL_PROBABILITY = 1e-6  # t5-small gives its sentinel about 0.1, and FLAN-T5 about 1e-18


def build_model(name: str, folder: Path) -> Model:
    """Load the model in `folder`, and put it on the best device. The caller must hold BUILDING."""
    fingerprint, *others = integrity.checked_fingerprints(name, folder)
    network, original = read_network(name, folder)
    tokenizer, languages = _prompt_tokenizer(network, original), getattr(network.config, "promptlab_languages", ())
    encoder = encoder_of(name, network, tokenizer)
    del network
    gc.collect()  # the fast path has its own copy of the weights
    return Model(name, fingerprint, tokenizer, encoder.head, lambda: encoder, tuple(others), tuple(languages))


def encoder_of(name: str, network: Any, tokenizer: PromptTokenizer) -> Encoder:
    """Put the network on the best device, and choose its forward pass."""
    # Words of several tokens, so that a decoder's fast path is checked on word prefixes too.
    blank = tokenizer.blanks([(5,), (6, 7, 8), (7, 6)])[0]
    probe = replace(tokenizer.fill(PROBE, "A film."), word_prefixes=blank.word_prefixes)
    device = best_device(has_fast_path=fast_path_class(network.config) is not None)
    try:
        return Encoder(network, probe, device)
    except NoLinearHeadError as error:
        message = Message(
            "{model} does not end in one linear layer over its vocabulary, which promptlab needs. Choose another "
            "model.",
            code="no-linear-head",
            model=quoted(name),
        )
        raise PromptlabError(message, "model") from error


def read_network(name: str, folder: Path) -> tuple[Any, Any]:
    """Return the frozen float32 network and its tokenizer, as transformers loads them."""
    config = read_config(name, folder)
    loader = loader_for(config)
    with reading_checkpoint(name, folder) as options:
        network, report = loader.from_pretrained(
            folder, config=config, dtype=torch.float32, output_loading_info=True, **options
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
    if report["missing_keys"] or (tokenizer.mask_token is None and loader is transformers.AutoModelForMaskedLM):
        raise no_head(name)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise PromptlabError(
            Message(
                "{model} has no fast tokenizer (tokenizer.json), which promptlab needs. Choose another model.",
                code="no-fast-tokenizer",
                model=quoted(name),
            ),
            "model",
        )
    network.config.use_cache = False
    return network.eval().requires_grad_(False), tokenizer


def _prompt_tokenizer(network: Any, tokenizer: Any) -> PromptTokenizer:
    """Return the tokenizer for the network's kind of model."""
    config, positions = network.config, _positions(network, tokenizer)
    if loader_for(config) is transformers.AutoModelForSeq2SeqLM:
        start_id = getattr(config, "decoder_start_token_id", None) or config.pad_token_id
        fills_blanks = _fills_blanks(network, tokenizer, start_id)
        return EncoderDecoderTokenizer(tokenizer, positions, start_id, fills_blanks=fills_blanks)
    return DecoderTokenizer(tokenizer, positions) if is_decoder(config) else MaskedTokenizer(tokenizer, positions)


@torch.inference_mode()
def _fills_blanks(network: Any, tokenizer: Any, start_id: int) -> bool:
    """Return whether a T5 may answer a text that has a sentinel with that sentinel. No configuration says so."""
    if SENTINEL not in tokenizer.all_special_tokens:
        return False
    ids = tokenizer(f"Thank you {SENTINEL} me to your party last week.", return_tensors="pt").input_ids
    p = network(input_ids=ids, decoder_input_ids=torch.tensor([[start_id]])).logits[0, 0].softmax(dim=0)
    return bool(p[tokenizer.convert_tokens_to_ids(SENTINEL)] > _MIN_SENTINEL_PROBABILITY)


def _positions(network: Any, tokenizer: Any) -> int:
    """Return how many tokens the model can read. RoBERTa starts counting after its padding index."""
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    positions = getattr(network.config.get_text_config(), "max_position_embeddings", 512)
    positions -= 0 if padding is None else padding + 1
    return int(min(positions, tokenizer.model_max_length))
