"""Subwords with their character spans. A literal ``</s>`` in a text never becomes a control token."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from textattack_nmt.core.errors import ModelError
from textattack_nmt.core.records import Tokens


class SubwordTokenizer(Protocol):
    def __call__(self, texts: Sequence[str]) -> list[Tokens]:
        """Tokenise ``texts`` without special tokens."""

    def encode_words(self, words: list[str]) -> list[list[int]]:
        """Return only the token ids, which is several times faster."""

    def get_pieces(self, ids: list[int]) -> list[str]: ...


def create_subword_tokenizer(
    tokenizer: Any, *, target: bool = False, control_ids: Iterable[int] = ()
) -> SubwordTokenizer:
    """Adapt a Transformers tokenizer. ``control_ids`` are control tokens that it does not declare as special."""
    if tokenizer.is_fast:
        return FastSubwordTokenizer(tokenizer, control_ids)
    if hasattr(tokenizer, "spm_source"):
        processor = tokenizer.spm_target if target else tokenizer.spm_source
        vocabulary = tokenizer.target_encoder if target and tokenizer.separate_vocabs else tokenizer.encoder
        return SentencePieceTokenizer(processor, vocabulary, tokenizer.unk_token_id)
    if hasattr(tokenizer, "sp_model"):
        return SentencePieceTokenizer(tokenizer.sp_model, tokenizer.get_vocab(), tokenizer.unk_token_id)
    raise ModelError(
        f"{type(tokenizer).__name__} gives no character offsets, so its subwords cannot be mapped to words"
    )


@dataclass(frozen=True)
class SentencePieceTokenizer:
    """Takes offsets from SentencePiece itself, for Marian, M2M-100 and other tokenizers that return none."""

    processor: Any
    vocabulary: dict[str, int]
    unk_token_id: int

    def __call__(self, texts: Sequence[str]) -> list[Tokens]:
        encodings = (self.processor.encode(text, out_type="offset_mapping") for text in texts)
        return [
            Tokens([self.vocabulary.get(piece, self.unk_token_id) for piece in encoding["pieces"]], encoding["offsets"])
            for encoding in encodings
        ]

    def encode_words(self, words: list[str]) -> list[list[int]]:
        token_ids = self._token_id_by_piece_id
        return [[token_ids[piece_id] for piece_id in ids] for ids in self.processor.encode(words, num_threads=1)]

    def get_pieces(self, ids: list[int]) -> list[str]:
        return [self._piece_by_token_id.get(token_id, "") for token_id in ids]

    @cached_property
    def _token_id_by_piece_id(self) -> list[int]:
        pieces = map(self.processor.id_to_piece, range(len(self.processor)))
        return [self.vocabulary.get(piece, self.unk_token_id) for piece in pieces]

    @cached_property
    def _piece_by_token_id(self) -> dict[int, str]:
        return {token_id: piece for piece, token_id in self.vocabulary.items()}


class FastSubwordTokenizer:
    """Takes offsets from a tokenizer that the ``tokenizers`` library backs."""

    def __init__(self, tokenizer: Any, control_ids: Iterable[int] = ()) -> None:
        self.tokenizer = tokenizer
        special_ids = {token_id for token_id, token in tokenizer.added_tokens_decoder.items() if token.special}
        self.control_ids = {*tokenizer.all_special_ids, *special_ids, *control_ids} - {tokenizer.unk_token_id}

    def __call__(self, texts: Sequence[str]) -> list[Tokens]:
        return list(map(self._split_control_tokens, self.tokenize_texts(texts, split_special_tokens=True)))

    def tokenize_texts(self, texts: Sequence[str], *, add_special_tokens: bool = False, **options: Any) -> list[Tokens]:
        """Return the tokenizer's own output, in which a text can contain control tokens."""
        if not texts:
            return []
        batch = self.tokenizer(
            list(texts),
            add_special_tokens=add_special_tokens,
            return_offsets_mapping=True,
            return_attention_mask=False,
            verbose=False,
            **options,
        )
        return list(map(Tokens, batch["input_ids"], batch["offset_mapping"]))

    def encode_words(self, words: list[str]) -> list[list[int]]:
        self([""])  # Resets any padding or truncation that another caller left on the backend.
        encodings = self.tokenizer.backend_tokenizer.encode_batch_fast(words, add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def get_pieces(self, ids: list[int]) -> list[str]:
        return self.tokenizer.convert_ids_to_tokens(ids)

    def _split_control_tokens(self, tokens: Tokens) -> Tokens:
        """Split into characters the control tokens that are also ordinary pieces, as in a Unigram vocabulary."""
        if self.control_ids.isdisjoint(tokens.ids):
            return tokens
        result = Tokens([], [])
        for token_id, span in zip(tokens.ids, tokens.spans, strict=True):
            ids = [token_id]
            if token_id in self.control_ids:
                character_ids = self.tokenizer.convert_tokens_to_ids(list(self.get_pieces(ids)[0]))
                ids = [character_id for character_id in character_ids if character_id is not None]
            result.ids.extend(ids)
            result.spans.extend([span] * len(ids))
        return result


@dataclass(frozen=True)
class LeadingSpaceTokenizer:
    """Tokenises each text as if a space preceded it."""

    subwords: SubwordTokenizer

    def __call__(self, texts: Sequence[str]) -> list[Tokens]:
        return [
            Tokens(tokens.ids, [(max(0, start - 1), end - 1) for start, end in tokens.spans])
            for tokens in self.subwords([" " + text for text in texts])
        ]

    def encode_words(self, words: list[str]) -> list[list[int]]:
        return self.subwords.encode_words([" " + word for word in words])

    def get_pieces(self, ids: list[int]) -> list[str]:
        return self.subwords.get_pieces(ids)


def add_leading_space(subwords: SubwordTokenizer) -> SubwordTokenizer:
    """Return a tokenizer for text that follows a space: ``subwords`` itself, if it already assumes one."""
    bare, spaced = subwords(["a", " a"])
    return subwords if bare.ids == spaced.ids else LeadingSpaceTokenizer(subwords)
