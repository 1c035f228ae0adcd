"""Cached text preparation that the rule detectors share. Every function preserves character offsets."""

from functools import lru_cache

from textattack_nmt.core.records import Span
from textattack_nmt.languages.scripts import UNSPACED_SCRIPTS as UNSPACED_SCRIPTS
from textattack_nmt.languages.scripts import find_tokens, lowercase_text
from textattack_nmt.text.protected_spans import ProtectedSpan, find_protected_spans, mask_message_syntax

PROTECTED_KINDS = ("placeholder", "markup", "entity", "url", "address")
CACHE_SIZE = 2048


@lru_cache(CACHE_SIZE)
def get_protected_spans(text: str) -> tuple[ProtectedSpan, ...]:
    return tuple(find_protected_spans(text, PROTECTED_KINDS))


@lru_cache(CACHE_SIZE)
def mask_protected_spans(text: str) -> str:
    """Replace placeholders, tags, entities, URLs, addresses and the further branches of plurals with spaces."""
    return mask_message_syntax(text, spans) if (spans := get_protected_spans(text)) else text


@lru_cache(CACHE_SIZE)
def split_tokens(text: str) -> list[str]:
    """Return the lower-case runs of letters outside protected spans. In unspaced scripts each letter is a token."""
    return find_tokens(mask_protected_spans(text))


@lru_cache(CACHE_SIZE)
def find_token_spans(text: str) -> list[Span]:
    """Return the span of each token of ``split_tokens``."""
    find_token, end = lowercase_text(mask_protected_spans(text)).find, 0
    return [(start := find_token(token, end), end := start + len(token)) for token in split_tokens(text)]


def join_token_spans(text: str, start_index: int, end_index: int) -> Span:
    """Return the character span of ``split_tokens(text)[start_index:end_index]``."""
    spans = find_token_spans(text)
    return spans[start_index][0], spans[end_index - 1][1]
