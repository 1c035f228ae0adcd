"""Recovers the text of a training batch, with character spans for the batch's own tokens."""

from dataclasses import dataclass

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair, Tokens
from textattack_nmt.runtime.subwords import SubwordTokenizer
from textattack_nmt.wrappers.huggingface.teacher_forcing import IGNORE_INDEX, EncodedRequest
from textattack_nmt.wrappers.huggingface.tokenizer import EMPTY_SPAN, TranslationTokenizer

# A private-use character: it is not a word, and it is tokenised as the unknown token again.
UNKNOWN_CHARACTER = "\ue000"


@dataclass(frozen=True)
class UnpackedRow:
    pair: Pair
    encoded: EncodedRequest


def unpack_row(
    tokenizer: TranslationTokenizer, source_ids: list[int], labels: list[int], decoder_ids: list[int]
) -> UnpackedRow:
    """``source_ids`` has no padding; ``labels`` and ``decoder_ids`` may be padded on the right."""
    template, unk_token_id = tokenizer.template, tokenizer.tokenizer.unk_token_id
    prefix_length, suffix_length = len(template.source_prefix), len(template.source_suffix)
    tag_count = len(template.decoder_prefix) - 1
    if source_ids[:prefix_length] != template.source_prefix or source_ids[-suffix_length:] != template.source_suffix:
        raise InputError(
            "the batch's sources lack the prefix or language tag that the languages imply; "
            "check src_lang and tgt_lang, or pass your own prefix="
        )
    text, body = _decode_tokens(source_ids[prefix_length:-suffix_length], tokenizer.source_subwords, unk_token_id)
    end_ids = (tokenizer.eos_token_id, tokenizer.pad_token_id, IGNORE_INDEX)
    end_index = next((index for index in range(tag_count, len(labels)) if labels[index] in end_ids), len(labels) - 1)
    reference, target = _decode_tokens(labels[tag_count:end_index], tokenizer.target_subwords, unk_token_id)
    source = Tokens(source_ids, [EMPTY_SPAN] * prefix_length + body.spans + [EMPTY_SPAN] * suffix_length)
    encoded = EncodedRequest(source, target, decoder_ids[: tag_count + 1 + len(target.ids)])
    return UnpackedRow(Pair(text, (reference,)), encoded)


def _decode_tokens(ids: list[int], subwords: SubwordTokenizer, unk_token_id: int) -> tuple[str, Tokens]:
    text, spans = "", []
    for token_id, piece in zip(ids, subwords.get_pieces(ids), strict=True):
        start = len(text)
        text += UNKNOWN_CHARACTER if token_id == unk_token_id else piece.replace("▁", " " if text else "")
        spans.append((start, len(text)))
    return text, Tokens(ids, spans)
