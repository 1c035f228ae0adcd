"""Converts between text and an encoder-decoder's token ids."""

from collections.abc import Sequence
from typing import Any

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.records import Tokens
from textattack_nmt.runtime.subwords import add_leading_space, create_subword_tokenizer
from textattack_nmt.wrappers.huggingface.families import MADLAD_TAG, ModelDescription, create_template

# T5 has no position table, but was trained on inputs up to this long.
DEFAULT_MAX_POSITIONS = 512
EMPTY_SPAN = (0, 0)
FAMILY_BY_MODEL_TYPE = {"t5": "t5", "mt5": "t5", "marian": "marian", "mbart": "m2m_100", "m2m_100": "m2m_100"}


def create_unsupported_model_error(name: str | None, model_type: object) -> ModelError:
    return ModelError(
        f"{name or 'the model'} has the unsupported model type {model_type!r}; use T5, MADLAD, Marian, mBART, M2M-100, "
        "NLLB or a decoder-only model, or attack it through --command"
    )


def check_token_count(side: str, token_count: int, limit: int) -> None:
    """Raise ``InputError`` for a text that is too long. Inputs are never truncated."""
    if token_count > limit:
        raise InputError(f"{side} has {token_count} tokens; max_{side}_tokens is {limit}")


def describe_model(model: Any, tokenizer: Any) -> ModelDescription:
    if (family := FAMILY_BY_MODEL_TYPE.get(model.config.model_type)) is None:
        raise create_unsupported_model_error(model.config.name_or_path, model.config.model_type)
    vocabulary = tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})
    if type(tokenizer).__name__.startswith("MBartTokenizer"):
        family = "mbart"
    elif getattr(tokenizer, "legacy_behaviour", False):
        family = "nllb-legacy"
    start_token_id = model.generation_config.decoder_start_token_id
    if start_token_id is None:
        start_token_id = tokenizer.pad_token_id if family in ("t5", "marian") else tokenizer.eos_token_id
    tasks = getattr(model.config, "task_specific_params", None) or {}
    return ModelDescription(
        family=family,
        vocabulary=vocabulary,
        encode_prefix=lambda text: tokenizer(text, add_special_tokens=False)["input_ids"],
        eos_token_id=tokenizer.eos_token_id,
        decoder_start_token_id=int(start_token_id),
        forced_bos_token_id=model.generation_config.forced_bos_token_id,
        task_prefixes={
            name.removeprefix("translation_").replace("_to_", "-"): task.get("prefix", "")
            for name, task in tasks.items()
            if name.startswith("translation_")
        },
        source_language=getattr(tokenizer, "source_lang", None) or getattr(tokenizer, "src_lang", None),
        target_language=getattr(tokenizer, "target_lang", None),
    )


class TranslationTokenizer:
    """A Transformers tokenizer with the input template of one translation direction."""

    def __init__(self, model: Any, tokenizer: Any, config: VictimConfig) -> None:
        description = describe_model(model, tokenizer)
        self.tokenizer = tokenizer
        self.template = create_template(description, config)
        tag_ids = description.find_tags(MADLAD_TAG).values()
        self.source_subwords = create_subword_tokenizer(tokenizer, control_ids=tag_ids)
        if self.template.source_prefix and description.family == "t5":
            self.source_subwords = add_leading_space(self.source_subwords)
        self.target_subwords = create_subword_tokenizer(tokenizer, target=True, control_ids=tag_ids)
        self.eos_token_id: int = tokenizer.eos_token_id
        self.stop_token_ids = frozenset({self.eos_token_id})
        self.pad_token_id: int = tokenizer.pad_token_id
        max_positions = getattr(model.config, "max_position_embeddings", DEFAULT_MAX_POSITIONS)
        self.max_source_tokens = max_positions - len(self.template.source_prefix) - len(self.template.source_suffix)
        self.max_target_tokens = max_positions - len(self.template.decoder_prefix) - 1

    def encode_sources(self, texts: Sequence[str]) -> list[Tokens]:
        """Return the encoder input of each of ``texts``."""
        prefix, suffix = self.template.source_prefix, self.template.source_suffix
        sources = []
        for tokens in self.source_subwords(texts):
            check_token_count("source", len(tokens.ids), self.max_source_tokens)
            spans = [EMPTY_SPAN] * len(prefix) + tokens.spans + [EMPTY_SPAN] * len(suffix)
            sources.append(Tokens(prefix + tokens.ids + suffix, spans))
        return sources

    def count_source_tokens(self, texts: Sequence[str]) -> list[int]:
        return [len(tokens.ids) for tokens in self.source_subwords(texts)]

    def get_decoder_prefix(self, source: Tokens) -> list[int]:
        """Return the decoder inputs that precede the target. The last one predicts the first target token."""
        return self.template.decoder_prefix

    def decode_output(self, ids: Sequence[int], source: str) -> str:
        return self.tokenizer.decode(ids, skip_special_tokens=True)
