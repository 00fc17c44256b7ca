"""Tiny random models of several families, and made-up reviews."""

import random
import shutil

import pandas as pd
import torch
import transformers as tf
import transformers.modeling_utils
from tokenizers import AddedToken, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

PRAISE = ["good", "great", "fine", "perfect", "fascinating"]
BLAME = ["bad", "awful", "dull", "horrible", "terrible"]
_NOUNS = ["film", "plot", "cast", "ending", "music", "movie"]
_WORDS = [*PRAISE, *BLAME, *_NOUNS, "it", "was", "the", "not", "totally", "watch", "all", "he", "wore"]
_LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789"
_SIZE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}


def reviews(count, seed=0, sentences=(2, 9)):
    """Sorted by label, as IMDB is."""
    rng = random.Random(seed)
    labels = [int(row >= count / 2) for row in range(count)]
    texts = [
        " ".join(
            f"The {rng.choice(_NOUNS)} was {rng.choice([BLAME, PRAISE][label])}."
            for _ in range(rng.randint(*sentences))
        )
        + f" {seed} {row}"
        for row, label in enumerate(labels)
    ]
    return pd.DataFrame({"text": texts, "label": labels})


def save_imdb(folder):
    """Save 60 test reviews and 240 training reviews as a local copy of IMDB."""
    folder.mkdir(exist_ok=True)
    reviews(60).to_parquet(folder / "test.parquet")
    reviews(240, seed=1).to_parquet(folder / "train.parquet")
    return folder


def wordpiece():
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_WORDS, "un", "##watch", "##able"]
    tokens += [*_LETTERS, *(f"##{letter}" for letter in _LETTERS), *".,:[]{}%\\<>/=+$@-…"]
    return tf.BertTokenizer(vocab={token: index for index, token in enumerate(tokens)})


def _trained(core, trainer):
    core.train_from_iterator([*reviews(60).text, *[" ".join(_WORDS), "It was", *_WORDS] * 20], trainer)
    core.add_special_tokens([AddedToken("<mask>", lstrip=True, special=True)])
    core.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    names = {"cls": "<s>", "sep": "</s>", "pad": "<pad>", "unk": "<unk>", "mask": "<mask>"}
    return tf.PreTrainedTokenizerFast(tokenizer_object=core, **{f"{role}_token": name for role, name in names.items()})


def byte_level():
    core = Tokenizer(models.BPE())
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet, special = pre_tokenizers.ByteLevel.alphabet(), ["<s>", "<pad>", "</s>", "<unk>"]
    return _trained(core, trainers.BpeTrainer(vocab_size=500, initial_alphabet=alphabet, special_tokens=special))


CHAT = (
    "{% for message in messages %}<s>{{ message.role }}\n{{ message.content }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)
TRIMMING_CHAT = (
    "<s>{% for message in messages %}{{ '<user> ' if message.role == 'user' else '<reply>' }}"
    "{{ message.content | trim }}{% endfor %}{% if add_generation_prompt %}<reply>{% endif %}"
)


def for_a_decoder(make=byte_level, opening="", chat=CHAT):
    """With no mask. Its chat markers <user> and <reply> are added tokens that are not marked as special."""
    core = make().backend_tokenizer
    core.post_processor = processors.TemplateProcessing(f"{opening} $A".strip(), special_tokens=[("<s>", 0)])
    core.add_tokens(["<user>", "<reply>"])
    return tf.PreTrainedTokenizerFast(tokenizer_object=core, eos_token="</s>", unk_token="<unk>", chat_template=chat)


def unigram():
    core = Tokenizer(models.Unigram())
    core.normalizer, core.pre_tokenizer, core.decoder = (
        normalizers.NFKC(),
        pre_tokenizers.Metaspace(),
        decoders.Metaspace(),
    )
    alphabet, special = [*_LETTERS, *"ITMASKXEPH.,:[]<>/"], ["<s>", "<pad>", "</s>", "<unk>"]
    trainer = trainers.UnigramTrainer(
        vocab_size=200, initial_alphabet=alphabet, special_tokens=special, unk_token="<unk>"
    )
    return _trained(core, trainer)


_ROBERTA = {"max_position_embeddings": 514, "pad_token_id": 1}
_MODERN = {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2, "cls_token_id": 0, "sep_token_id": 2}
FAMILIES = {
    "bert": (wordpiece, tf.BertConfig, _SIZE),
    "distilbert": (wordpiece, tf.DistilBertConfig, {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 48}),
    "roberta": (byte_level, tf.RobertaConfig, _SIZE | _ROBERTA),
    "xlm-roberta": (unigram, tf.XLMRobertaConfig, _SIZE | _ROBERTA),
    "modernbert": (byte_level, tf.ModernBertConfig, _SIZE | _MODERN | {"decoder_bias": False}),
    "albert": (wordpiece, tf.AlbertConfig, _SIZE | {"embedding_size": 16}),
    "deberta": (wordpiece, tf.DebertaV2Config, _SIZE),
    "relu-bert": (wordpiece, tf.BertConfig, _SIZE | {"hidden_act": "relu"}),
}
_ENTAILMENT = _SIZE | {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 64}
_ENTAILMENT |= {"share_att_key": True, "position_biased_input": False, "pooler_hidden_size": 32}
_ENTAILMENT |= {"id2label": {0: "entailment", 1: "not_entailment"}, "label2id": {"entailment": 0, "not_entailment": 1}}
_DECODER = _SIZE | {"num_attention_heads": 4, "bos_token_id": 0, "eos_token_id": 2, "max_position_embeddings": 256}
DECODERS = {
    "gpt2": (for_a_decoder, tf.GPT2Config, _DECODER),
    "llama": (for_a_decoder, tf.LlamaConfig, _DECODER | {"num_key_value_heads": 2, "tie_word_embeddings": True}),
    "unigram-llama": (lambda: for_a_decoder(unigram, "<s>", TRIMMING_CHAT), tf.LlamaConfig, _DECODER),
    "biased-llama": (for_a_decoder, tf.LlamaConfig, _DECODER | {"attention_bias": True}),
    "bloom": (for_a_decoder, tf.BloomConfig, {"hidden_size": 32, "n_layer": 2, "n_head": 2}),
    "granite": (lambda: for_a_decoder(chat=None), tf.GraniteConfig, _DECODER | {"logits_scaling": 4.0}),
}


def for_t5(sentinels=()):
    core = unigram().backend_tokenizer
    core.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    core.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 2)])
    names = {"eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>", "extra_special_tokens": list(sentinels)}
    return tf.PreTrainedTokenizerFast(tokenizer_object=core, **names)


_T5 = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 2, "pad_token_id": 1, "eos_token_id": 2}
_T5 |= {"decoder_start_token_id": 1}
ENCODER_DECODERS = {
    "t5": (lambda: for_t5(["<extra_id_0>"]), tf.T5Config, _T5),
    "flan-t5": (for_t5, tf.T5Config, _T5 | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}),
}


def save_model(folder, family="bert", seed=0, kind=None):
    tokenizer = (FAMILIES | DECODERS | ENCODER_DECODERS)[family][0]()
    _save_network(folder, family, len(tokenizer), seed, kind)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_entailment_model(folder):
    tokenizer = wordpiece()
    torch.manual_seed(0)
    config = tf.DebertaV2Config(vocab_size=len(tokenizer), initializer_range=0.3, **_ENTAILMENT)
    tf.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_stand_in(hub_cache, real_folder):
    """Put a tiny model with a real model's tokenizer into a Hub cache, under the real model's name and revision."""
    folder = hub_cache / real_folder.relative_to(real_folder.parents[2])
    if not folder.exists():
        config = tf.AutoConfig.from_pretrained(real_folder)
        shutil.copytree(real_folder, folder, ignore=shutil.ignore_patterns("*.safetensors"))
        _save_network(folder, {"t5": "flan-t5"}.get(config.model_type, config.model_type), config.vocab_size)
    return str(folder)


def _save_network(folder, family, vocabulary_size, seed=0, kind=None):
    _, config_class, settings = (FAMILIES | DECODERS | ENCODER_DECODERS)[family]
    if family in ENCODER_DECODERS:
        kind = tf.AutoModelForSeq2SeqLM
    kind = kind or (tf.AutoModelForCausalLM if family in DECODERS else tf.AutoModelForMaskedLM)
    torch.manual_seed(seed)
    model = kind.from_config(config_class(vocab_size=vocabulary_size, **settings))
    if family == "flan-t5":  # transformers ties every new T5, and unties one only when it loads two tables
        model.lm_head.weight = torch.nn.Parameter(0.1 * torch.randn_like(model.lm_head.weight))
    with torch.no_grad():
        for parameter in model.parameters():  # biases too, which start at zero and would hide mistakes
            parameter.add_(0.25 * torch.randn_like(parameter))
    model.save_pretrained(folder)


def plain_log_probability(network, tokenizer, filled, word_ids):
    """The reference: an untouched transformers forward pass over a string whose blank is written ___."""
    inputs = tokenizer(filled.replace("___", tokenizer.mask_token * len(word_ids)), return_tensors="pt")
    with torch.no_grad():
        logits = network(input_ids=inputs.input_ids).logits[0]
    at_masks = logits[inputs.input_ids[0] == tokenizer.mask_token_id].log_softmax(dim=-1)
    return sum(at_masks[mask, id_].item() for mask, id_ in enumerate(word_ids))


def plain_continuation(network, tokenizer, before, word, **options):
    """The reference for a decoder: an untouched forward pass over `before + word`, tokenised as one string."""
    inputs = tokenizer(before + word, return_offsets_mapping=True, **options)
    with torch.no_grad():
        log_p = network(input_ids=torch.tensor([inputs.input_ids])).logits[0].log_softmax(dim=-1)
    own = [place for place, (_, end) in enumerate(inputs.offset_mapping) if end > len(before)]
    return sum(log_p[place - 1, inputs.input_ids[place]].item() for place in own)
