"""The features of omission and hallucination: how much of each side the other side covers."""

import math
from itertools import pairwise

import numpy as np

from textattack_nmt.core.records import LanguagePair, Span, TranslationExample
from textattack_nmt.detectors.learned.alignment import AlignedText, Alignment, Segment
from textattack_nmt.detectors.learned.two_stage import Candidate
from textattack_nmt.detectors.length import compute_log_length_ratio, measure_length
from textattack_nmt.detectors.rules.repetition import STRETCHED_LETTER, find_loop
from textattack_nmt.detectors.tokens import split_tokens
from textattack_nmt.languages.profile import get_profile

# A token belongs to a gap if its similarity is this far below that of the well-aligned tokens.
GAP_MARGIN = 0.1
# Added to the similarity of two tokens that are each other's best match.
MUTUAL_BONUS = 0.1
MAX_COPIED_FRACTION = 0.6
MAX_SHORT_SOURCE_TOKENS = 3
MAX_SHORT_LOG_RATIO = 0.3
# Below either value, no part of a side stands out as the unaligned one.
MIN_SPAN_LENGTH = 4
MIN_MUTUAL_FRACTION = 0.25


def find_coverage_candidates(
    example: TranslationExample, alignment: Alignment, languages: LanguagePair
) -> list[Candidate]:
    """Return a candidate for each segment with words, whose spans are the least aligned part of each side."""
    log_ratio = compute_log_length_ratio(example, languages)
    text_features = {"log_segment_count": math.log(len(alignment)), "text_length_ratio": max(-0.5, min(0.5, log_ratio))}
    return [
        _create_candidate(segment, languages, text_features)
        for segment in alignment
        if split_tokens(segment.source.excerpt) and split_tokens(segment.target.excerpt)
    ]


def _create_candidate(segment: Segment, languages: LanguagePair, text_features: dict[str, float]) -> Candidate:
    example = TranslationExample(segment.source.excerpt, segment.target.excerpt)
    log_ratio = compute_log_length_ratio(example, languages)
    repetition = _measure_repetition(example.translation, languages.target)
    features = {
        "cosine": segment.cosine,
        "log_distance": math.log(1.02 - segment.cosine),
        "shortness": max(0.0, -log_ratio),
        "excess_length": min(1.5, max(0.0, log_ratio)),
        "repetition": max(0.0, repetition - _measure_repetition(example.source, languages.source)),
        "inverse_length": 1 / math.sqrt(len(segment.source.starts) + 2),
    }
    features |= text_features | _compute_surface_features(example, languages)
    spans = []
    for name, side in (("source", segment.source), ("target", segment.target)):
        gap_size, span = _find_gap(side)
        is_located = span and span[1] - span[0] >= MIN_SPAN_LENGTH and side.is_mutual.mean() >= MIN_MUTUAL_FRACTION
        spans.append(span if is_located else side.span)
        features[f"{name}_similarity"] = float(side.similarities.mean())
        features[f"{name}_mutual"] = float(side.is_mutual.mean())
        features[f"{name}_gap"] = math.log1p(gap_size)
        features[f"{name}_lowest_similarity"] = float(np.sort(side.similarities)[:3].mean())
    is_copy = features["copied_fraction"] > MAX_COPIED_FRACTION**2 and features["shortness"] < 0.2
    # A copy may be correct, as for a list of names. Whether it is an error is for the ``untranslated`` rule to decide.
    # Encoders cannot judge a few words without context, nor an interjection such as "noooo".
    is_short = len(split_tokens(example.source)) <= MAX_SHORT_SOURCE_TOKENS
    is_uncertain = is_short and bool(abs(log_ratio) < MAX_SHORT_LOG_RATIO or STRETCHED_LETTER.search(example.source))
    return Candidate(features, spans[0], spans[1], is_reportable=not is_copy and not is_uncertain)


def _compute_surface_features(example: TranslationExample, languages: LanguagePair) -> dict[str, float]:
    source_tokens, target_tokens = split_tokens(example.source), split_tokens(example.translation)
    loop_excess = (
        find_loop(example.translation, languages.target).severity - find_loop(example.source, languages.source).severity
    )
    is_spaced = get_profile(languages.source).is_spaced and get_profile(languages.target).is_spaced
    copied_bigrams = set(pairwise(source_tokens)).intersection(pairwise(target_tokens))
    repeat_excess = _count_repeats(target_tokens, 5) - _count_repeats(source_tokens, 4) if is_spaced else 0
    source_length = measure_length(example.source)
    return {
        "loop": min(1.5, max(0.0, loop_excess)),
        "repeated_words": min(0.5, max(0, repeat_excess) / (len(target_tokens) + 2)),
        "copied_fraction": (len(copied_bigrams) / len(target_tokens)) ** 2 if is_spaced else 0.0,
        "log_length_ratio": max(-0.3, min(0.3, compute_log_length_ratio(example, languages))),
        "missing_length": math.log1p(max(0.0, -compute_log_length_ratio(example, languages)) * source_length),
    }


def _count_repeats(tokens: list[str], min_length: int) -> int:
    """Count the content words whose first letters repeat those of an earlier one."""
    stems = [token[:5] for token in tokens if len(token) >= min_length]
    return len(stems) - len(set(stems))


def _measure_repetition(text: str, language: str | None) -> float:
    """Return the fraction of word bigrams that repeat an earlier one."""
    tokens = split_tokens(text)
    bigrams = list(pairwise(tokens if get_profile(language).is_spaced else pairwise(pairwise(tokens))))
    return (len(bigrams) - len(set(bigrams))) / (len(bigrams) + 2)


def _find_gap(side: AlignedText) -> tuple[float, Span | None]:
    """Return the size and span of the run of tokens with the largest total lack of similarity."""
    deficits = np.quantile(side.similarities, 0.75) - GAP_MARGIN - side.similarities - MUTUAL_BONUS * side.is_mutual
    totals = np.concatenate([[0.0], np.cumsum(deficits)])
    gains = totals - np.minimum.accumulate(totals)
    end = int(gains.argmax())
    if end == 0:
        return 0.0, None
    start = int(totals[:end].argmin())
    return float(gains[end]), _expand_to_words(side.text, int(side.starts[start]), int(side.ends[end - 1]))


def _expand_to_words(text: str, start: int, end: int) -> Span:
    while start and text[start - 1].lower() != text[start - 1].upper():
        start -= 1
    while end < len(text) and text[end].lower() != text[end].upper():
        end += 1
    return start, end
