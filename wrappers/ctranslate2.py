"""A CTranslate2 model directory as a black-box victim."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import ModelError, summarize_error
from textattack_nmt.core.records import Translation
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.runtime.compatibility import read_settings
from textattack_nmt.runtime.ctranslate2_translator import BatchTranslator, get_unavailability_reason
from textattack_nmt.runtime.decoding import compute_default_output_limit
from textattack_nmt.runtime.device import select_device
from textattack_nmt.runtime.files import hash_files
from textattack_nmt.runtime.pretrained import report_loading_errors
from textattack_nmt.wrappers.huggingface.families import (
    FAIRSEQ_TAG,
    MADLAD_TAG,
    ModelDescription,
    create_template,
)
from textattack_nmt.wrappers.huggingface.tokenizer import DEFAULT_MAX_POSITIONS, check_token_count

# (source, target) SentencePiece models, by preference.
SENTENCEPIECE_FILES = (
    ("source.spm", "target.spm"),
    *((name, name) for name in ("spiece.model", "sentencepiece.bpe.model", "sentencepiece.model", "spm.model")),
)
MBART_25_TAG_COUNT = 25
SENTINEL = re.compile(r"▁?<extra_id_\d+>")


def is_ctranslate2_directory(directory: Path) -> bool:
    return (directory / "model.bin").is_file()


class JsonTokenizer:
    """A ``tokenizer.json`` behind the two SentencePiece methods that the victim uses."""

    def __init__(self, path: Path) -> None:
        try:
            self.tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # The library raises the base class.
            raise ValueError(f"{path.name}: {error}") from error
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()

    def encode_as_pieces(self, text: str) -> list[str]:
        # A special token is text, except for the tag that is MADLAD's whole prefix.
        self.tokenizer.encode_special_tokens = not MADLAD_TAG.fullmatch(text)
        return self.tokenizer.encode(text, add_special_tokens=False).tokens

    def decode_pieces(self, pieces: list[str]) -> str:
        return self.tokenizer.decoder.decode(pieces) if self.tokenizer.decoder else " ".join(pieces)


def _load_tokenizers(name: str, directory: Path) -> Sequence[Any]:
    """Return the source and the target tokenizer."""
    if (directory / "tokenizer.json").is_file():
        return [JsonTokenizer(directory / "tokenizer.json")] * 2
    for files in SENTENCEPIECE_FILES:
        if all((directory / file).is_file() for file in files):
            return [SentencePieceProcessor(str(directory / file)) for file in files]
    raise ModelError(
        f"the CTranslate2 model {name} has no tokenizer; copy the original model's source.spm and target.spm, "
        "spiece.model, sentencepiece.bpe.model or tokenizer.json into its directory"
    )


def _read_vocabulary(directory: Path) -> list[str]:
    for stem in ("shared_vocabulary", "source_vocabulary"):
        if (path := directory / f"{stem}.json").is_file():
            return json.loads(path.read_text("utf-8"))
        if (path := directory / f"{stem}.txt").is_file():
            return path.read_text("utf-8").removesuffix("\n").split("\n")
    raise ValueError(
        "no shared_vocabulary or source_vocabulary file; decoder-only CTranslate2 models are not supported"
    )


class CTranslate2Victim(BaseVictim):
    """An encoder-decoder in CTranslate2's format, with its saved quantisation and CTranslate2's own beam search."""

    is_deterministic = True

    def __init__(self, directory: Path, config: VictimConfig) -> None:
        super().__init__(config)
        self.directory, self.device = directory, self._select_device()
        with report_loading_errors(self.get_name()):
            self.vocabulary = _read_vocabulary(directory)
            self.source_tokenizer, self.target_tokenizer = _load_tokenizers(self.get_name(), directory)
            settings = read_settings(directory / "config.json")
            self.eos_token = settings.get("eos_token", "</s>")
            description = self._describe_model()
            beam_count = config.beams or read_settings(directory / "generation_config.json").get("num_beams") or 1
        template = create_template(description, config)
        self.source_prefix, self.source_suffix, self.target_prefix = (
            [self.vocabulary[token_id] for token_id in ids]
            for ids in (template.source_prefix, template.source_suffix, template.decoder_prefix[1:])
        )
        if settings.get("add_source_eos"):  # CTranslate2 appends it.
            self.source_suffix.remove(self.eos_token)
        self.tag_count = len(self.target_prefix)
        # An mBART conversion has no start token: it takes the prefix's first token, and omits that from its output.
        if "decoder_start_token" in settings and settings["decoder_start_token"] is None:
            self.target_prefix = [self.vocabulary[token_id] for token_id in template.decoder_prefix]
        # Special tokens are removed from outputs. No control token can come from a source.
        self.special_tokens = {self.eos_token, "<s>", "<pad>", "<unk>", "<mask>"}
        self.special_tokens.update(
            filter(SENTINEL.fullmatch, self.vocabulary), filter(FAIRSEQ_TAG.fullmatch, self.vocabulary)
        )
        self.control_tokens = self.special_tokens.union(filter(MADLAD_TAG.fullmatch, self.vocabulary))
        self.max_source_tokens = DEFAULT_MAX_POSITIONS - len(self.source_prefix) - len(template.source_suffix)
        compute_type = "default" if config.dtype == "float32" else config.dtype
        with report_loading_errors(self.get_name()):
            self.translator = BatchTranslator(directory, self.device, compute_type, beam_count)

    def _select_device(self) -> torch.device:
        if self.config.decoder == "transformers":
            raise ModelError(f"--decoder transformers cannot run the CTranslate2 model {self.get_name()}")
        device = select_device(self.config.device)
        self.fallback_reason = get_unavailability_reason(device)
        if self.fallback_reason and (self.config.device or get_unavailability_reason(torch.device("cpu"))):
            raise ModelError(f"cannot run {self.get_name()}: {self.fallback_reason}")
        return torch.device("cpu") if self.fallback_reason else device

    def _describe_model(self) -> ModelDescription:
        """Infer the family from the vocabulary, because a conversion does not record it."""
        token_ids = {token: index for index, token in enumerate(self.vocabulary)}
        settings = read_settings(self.directory / "tokenizer_config.json")

        def encode_prefix(text: str) -> list[int]:
            pieces = self.source_tokenizer.encode_as_pieces(text)
            return [token_ids.get(piece, token_ids.get("<unk>", 0)) for piece in pieces]

        description = ModelDescription(
            family="marian",
            vocabulary=token_ids,
            encode_prefix=encode_prefix,
            eos_token_id=token_ids[self.eos_token],
            decoder_start_token_id=token_ids[self.eos_token],  # CTranslate2 supplies the real one.
            forced_bos_token_id=read_settings(self.directory / "generation_config.json").get("forced_bos_token_id"),
            source_language=settings.get("source_lang") or settings.get("src_lang"),
            target_language=settings.get("target_lang"),
        )
        if tags := description.find_tags(FAIRSEQ_TAG):
            family = "nllb-legacy" if settings.get("legacy_behaviour") else "m2m_100"
            return replace(description, family="mbart" if len(tags) == MBART_25_TAG_COUNT else family)
        if description.find_tags(MADLAD_TAG) or any(map(SENTINEL.fullmatch, token_ids)):
            return replace(description, family="t5")
        return description

    def _split_source(self, text: str) -> list[str]:
        """Return the pieces of ``text``, with any control token in it split into characters."""
        pieces = self.source_tokenizer.encode_as_pieces(text)
        return [
            part for piece in pieces for part in (piece if piece in self.control_tokens and piece in text else [piece])
        ]

    def count_tokens(self, texts: Sequence[str], *, target: bool = False) -> list[int]:
        return [
            len(self.target_tokenizer.encode_as_pieces(text) if target else self._split_source(text)) for text in texts
        ]

    def translate_uncached(self, sources: list[str]) -> list[Translation]:
        return [translations[0] for translations in self.list_alternatives(sources, 1)]

    def list_alternatives(self, sources: Sequence[str], count: int) -> list[list[Translation]]:
        inputs = []
        for pieces in map(self._split_source, sources):
            check_token_count("source", len(pieces), int(self.max_source_tokens))
            inputs.append(self.source_prefix + pieces + self.source_suffix)
        max_limit = DEFAULT_MAX_POSITIONS - len(self.target_prefix) - 2
        limits = [
            min(self.config.max_output_tokens or compute_default_output_limit(len(tokens)), max_limit)
            for tokens in inputs
        ]
        try:
            results = self.translator.list_hypotheses(inputs, limits, self.target_prefix, count)
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"{self.get_name()} failed to translate: {summarize_error(error)}") from error
        return [
            [self._create_translation(tokens[self.tag_count :][:limit], limit) for tokens in hypotheses]
            for hypotheses, limit in zip(results, limits, strict=True)
        ]

    def _create_translation(self, tokens: list[str], limit: int) -> Translation:
        text = self.target_tokenizer.decode_pieces([token for token in tokens if token not in self.special_tokens])
        return Translation(text, is_truncated=len(tokens) == limit and self.eos_token not in tokens)

    def compute_fingerprint(self) -> str:
        suffixes = (".bin", ".json", ".txt", ".model", ".spm")
        return hash_files(*sorted(path for path in self.directory.iterdir() if path.suffix in suffixes))

    def get_runtime_info(self) -> dict[str, str]:
        info = {"decoder": "ctranslate2", "device": self.device.type, "dtype": self.translator.translator.compute_type}
        return info | ({"fallback_reason": self.fallback_reason} if self.fallback_reason else {})
