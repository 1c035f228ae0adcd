"""A synthetic language pair, and tiny seeded models of each family with their real tokenizer classes."""

import io
import json
import random

import sentencepiece
import tokenizers
import torch
import transformers
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_TAGS

NOUNS = {"cat": "katze", "dog": "hund", "bird": "vogel", "child": "kind", "farmer": "bauer", "horse": "pferd"}
VERBS = {"sees": "sieht", "likes": "mag", "finds": "findet", "follows": "folgt", "hears": "hoert"}
ADJECTIVES = {"small": "klein", "large": "gross", "young": "jung", "quick": "schnell", "tired": "muede"}
ADVERBS = {"today": "heute", "again": "wieder", "outside": "draussen", "gladly": "gern"}
WORDS = NOUNS | VERBS | ADJECTIVES | ADVERBS | {"the": "das"}
# SentencePiece keeps a word whole only if it occurs with varied punctuation.
GLOSSARY = [(f"{word}, {word}; {word}!", f"{other}, {other}; {other}!") for word, other in WORDS.items()]
FAMILIES = ("t5", "marian", "marian-separate", "mbart", "mbart50", "m2m100", "nllb")
CAUSAL_FAMILIES = ("llama-chat", "gpt2", "mistral-chat")
MADLAD_TAGS = ("<2de>", "<2fr>", "<2fr_CA>", "<2zh>", "<2zh_Hant>", "<2zh_Latn>", "<2back_translated>")
COMPLETION_PROMPT = "{src_lang}: {source}\n{tgt_lang}:"
CHAT_TEMPLATE = (
    "{% for message in messages %}<|start|>{{ message.role }}\n{{ message.content | trim }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
LANGUAGES = {"src_lang": "en", "tgt_lang": "de"}


def translate_word_by_word(texts):
    return [" ".join(WORDS.get(word, word) for word in text.split(" ")) for text in texts]


def create_pairs(count, seed=0):
    generator = random.Random(seed)
    slots = (["the"], ADJECTIVES, NOUNS, VERBS, ["the"], ADJECTIVES, NOUNS, ADVERBS)
    sources = [
        " ".join(generator.choice(list(slot)) for slot in slots if slot is not ADJECTIVES or generator.random() < 0.6)
        + " ."
        for _ in range(count)
    ]
    return list(zip(sources, translate_word_by_word(sources), strict=True))


def write_pairs(directory, pairs):
    """Write two aligned files, and return the options that name them."""
    for name, side in zip(("source.en", "reference.de"), zip(*pairs, strict=True), strict=True):
        (directory / name).write_text("".join(text + "\n" for text in side), "utf-8")
    return ["--source", str(directory / "source.en"), "--reference", str(directory / "reference.de")]


def _create_corpus(sides=(0, 1)):
    texts = [pair[side] for pair in create_pairs(200) for side in sides]
    return texts + ["translate English to German: </s> (A1, 2) [MASK] xyz qé", "明日の朝、駅で会う。我们明天见面"] * 3


def _train_sentencepiece(path, sides=(0, 1), **options):
    """Write a model to ``path``, and return its pieces."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(_create_corpus(sides)), model_writer=model, hard_vocab_limit=False,
        character_coverage=1.0, minloglevel=2, **{"vocab_size": 110} | options,
    )  # fmt: skip
    path.write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(str(path))
    return [processor.id_to_piece(index) for index in range(len(processor))]


def _write_vocabulary(path, tokens):
    path.write_text(json.dumps({token: index for index, token in enumerate(dict.fromkeys(tokens))}), "utf-8")
    return str(path)


def _create_tokenizer(family, directory):
    if family in ("t5", "mt5", "madlad"):
        symbols = list(MADLAD_TAGS) if family == "madlad" else []
        _train_sentencepiece(
            directory / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1, user_defined_symbols=symbols
        )
        return transformers.T5TokenizerFast.from_pretrained(directory, extra_ids=0 if symbols else 2)
    if family.startswith("marian"):
        paths = [directory / "source.spm", directory / "target.spm"]
        english, german = (_train_sentencepiece(path, [side]) for side, path in enumerate(paths))
        special = ["</s>", "<unk>", "<pad>"]
        if family == "marian":
            shared = _write_vocabulary(directory / "vocab.json", [*special, ">>deu<<", ">>fra<<", *english, *german])
            return transformers.MarianTokenizer(*map(str, paths), shared)
        # Transformers 4 needs the two vocabularies to have one size.
        fillers = [f"filler{index}" for index in range(max(len(english), len(german)))]
        source = _write_vocabulary(directory / "vocab.json", special + english + fillers[len(english) :])
        target = _write_vocabulary(directory / "target_vocab.json", special + german + fillers[len(german) :])
        return transformers.MarianTokenizer(*map(str, paths), source, target, separate_vocabs=True)
    path = directory / "sentencepiece.bpe.model"
    pieces = _train_sentencepiece(path, **({"model_type": "bpe", "vocab_size": 250} if family == "nllb" else {}))
    if family == "m2m100":
        vocabulary = _write_vocabulary(directory / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *pieces])
        tokenizer = transformers.M2M100Tokenizer(vocabulary, str(path), num_madeup_words=0)
        tokenizer.add_special_tokens({"additional_special_tokens": list(tokenizer.lang_token_to_id)})
        return tokenizer
    class_name = {"mbart": "MBartTokenizerFast", "mbart50": "MBart50TokenizerFast", "nllb": "NllbTokenizerFast"}[family]
    tokenizer = getattr(transformers, class_name).from_pretrained(directory, bos_token="<s>")
    if family == "nllb":
        tokenizer.add_special_tokens({"additional_special_tokens": NLLB_TAGS})
    return tokenizer


def _create_config(family, tokenizer):
    vocabulary_size = 1 + max(
        *tokenizer.get_vocab().values(),
        *tokenizer.all_special_ids,
        *getattr(tokenizer, "lang_code_to_id", {}).values(),
        len(getattr(tokenizer, "target_encoder", "")),
    )
    uses_pad_as_start = family in ("t5", "mt5", "madlad") or family.startswith("marian")
    settings = {
        "vocab_size": vocabulary_size,
        "d_model": 32,
        "pad_token_id": tokenizer.pad_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "decoder_start_token_id": tokenizer.pad_token_id if uses_pad_as_start else tokenizer.eos_token_id,
        "tie_word_embeddings": family == "marian",
    }
    if family in ("t5", "mt5", "madlad"):
        config_class = transformers.MT5Config if family == "mt5" else transformers.T5Config
        return config_class(d_kv=8, d_ff=48, num_layers=2, num_heads=4, **settings)
    shape = {"layers": 2, "attention_heads": 4, "ffn_dim": 48, "layerdrop": 0.0}
    settings |= {f"{stack}_{key}": value for stack in ("encoder", "decoder") for key, value in shape.items()}
    settings |= {"max_position_embeddings": 128, "init_std": 0.3, "scale_embedding": True, "forced_eos_token_id": None}
    if family.startswith("marian"):
        return transformers.MarianConfig(share_encoder_decoder_embeddings=family == "marian", **settings)
    if family.startswith("mbart"):
        return transformers.MBartConfig(normalize_before=True, **settings)  # CTranslate2's converter reads this.
    return transformers.M2M100Config(**settings)


def save_translator(family, directory):
    """Save a model of ``family`` and return its directory. Its random weights give each source a different output."""
    directory.mkdir(exist_ok=True)
    if family in CAUSAL_FAMILIES:
        return _save_causal_lm(family, directory / "model")
    tokenizer = _create_tokenizer(family, directory)
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(_create_config(family, tokenizer))
    if not family.startswith("marian"):
        # Equal as in the published models, but stored separately: Transformers ties either all embeddings or none.
        for stack in (model.get_encoder(), model.get_decoder()):
            stack.embed_tokens.weight = torch.nn.Parameter(model.base_model.shared.weight.detach().clone())
    if family in ("t5", "mt5", "madlad"):
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    # A trained model never generates padding, which has no position in M2M-100.
    model.generation_config.bad_words_ids = [[tokenizer.pad_token_id]]
    model.generation_config.renormalize_logits = True
    model.save_pretrained(directory / "model")
    tokenizer.save_pretrained(directory / "model")
    return directory / "model"


def _save_causal_lm(family, directory):
    """``gpt2`` has no chat template, and ``mistral-chat`` has a sliding window that is shorter than its prompts."""
    backend = tokenizers.ByteLevelBPETokenizer()
    special_tokens = ["<|endoftext|>", "<|start|>", "<|end|>"]
    backend.train_from_iterator(_create_corpus(), vocab_size=400, special_tokens=special_tokens, show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(backend.to_str()),
        eos_token="<|endoftext|>",
        unk_token="<|endoftext|>",
        chat_template=CHAT_TEMPLATE if family.endswith("-chat") else None,
    )
    settings = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 0, "initializer_range": 0.3}
    settings |= {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 256}
    if family == "gpt2":
        config = transformers.GPT2Config(**settings)
    else:
        settings |= {"intermediate_size": 48, "num_key_value_heads": 2, "rope_theta": 500.0}
        is_llama = family == "llama-chat"
        config = (
            transformers.LlamaConfig(**settings)
            if is_llama
            else transformers.MistralConfig(sliding_window=64, **settings)
        )
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return directory


def save_ctranslate2_model(model_directory, directory, quantization=None):
    """Convert with CTranslate2's own converter, copy the tokenizer's files, and return ``directory``."""
    from ctranslate2.converters import TransformersConverter

    patterns = ("*.spm", "*.model", "tokenizer*.json")
    files = [path.name for pattern in patterns for path in model_directory.glob(pattern)]
    TransformersConverter(str(model_directory), copy_files=files).convert(str(directory), quantization=quantization)
    return directory
