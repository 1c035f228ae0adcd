"""``name``: a name is changed, dropped or added.

A candidate is a name that the other side does not spell. Token alignment then tells an exonym or a transcription
from an error.
"""

import math
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import regex

from textattack_nmt.core.records import Span, TranslationExample
from textattack_nmt.detectors.base import DetectorContext
from textattack_nmt.detectors.learned.alignment import AlignedText, Aligner, Alignment
from textattack_nmt.detectors.learned.name_spans import (
    NameWord,
    compute_sound_similarity,
    compute_spelling_similarity,
    find_name_words,
    has_initials,
)
from textattack_nmt.detectors.learned.two_stage import Candidate, TwoStageDetector, prefix_features
from textattack_nmt.detectors.messages import Description, describe_mismatch
from textattack_nmt.detectors.rules.leaked_noise import is_misspelling_copied
from textattack_nmt.languages.japanese import check_tagger
from textattack_nmt.languages.profile import LanguageProfile

# From this similarity on, two words are one name, inflected or transliterated.
MIN_SPELLING_SIMILARITY = 0.75
_ACRONYM = regex.compile(r"\b\p{Lu}{2,6}\b")


class NameDetector(TwoStageDetector):
    error_type = "name"

    def __init__(self, context: DetectorContext) -> None:
        super().__init__(context)
        check_tagger(self.languages.source, self.languages.target)

    def find_candidates(self, example: TranslationExample, alignment: Alignment, aligner: Aligner) -> list[Candidate]:
        source_words = find_name_words(example.source, self.languages.source_tag)
        target_words = find_name_words(example.translation, self.languages.target_tag)
        # A translation's unknown word is more often a malformed word than a name.
        target_words = [word for word in target_words if not word.is_ambiguous]
        candidates = []
        for segment in alignment:
            source, target = segment.source, segment.target
            missing = list(_find_unmatched_names(source_words, source, target, self.profiles, example))
            added = list(_find_unmatched_names(target_words, target, source, self.profiles[::-1], example))
            shared = {"log_segment_count": math.log(len(alignment)), "is_replaced": float(bool(missing and added))}
            for span, features in missing:
                is_name = _is_name(example.source, span, features)
                candidates.append(Candidate(_add_interactions(features | shared, False), span, None, is_name))
            candidates += [Candidate(_add_interactions(item | shared, True), None, span) for span, item in added]
        return candidates

    def describe_error(self, example: TranslationExample, candidates: list[Candidate]) -> Description:
        source_spans = [candidate.source_span for candidate in candidates if candidate.source_span]
        target_spans = [candidate.target_span for candidate in candidates if candidate.target_span]
        return describe_mismatch("name", example, source_spans, target_spans)


def _add_interactions(features: dict[str, float], is_added: bool) -> dict[str, float]:
    """An added name, and one that has to be transcribed, each adjust the weights of a missing name."""
    kinds = ["added"] * is_added + ["other_script"] * bool(features["is_other_script"])
    return features | {name: value for kind in kinds for name, value in prefix_features(kind, features).items()}


def _is_name(text: str, span: Span, features: dict[str, float]) -> bool:
    """False for one capitalized dictionary word, such as "Local", whose loss is a lesser error."""
    return not (features["is_common"] and text[slice(*span)].isalpha() and text[slice(*span)].istitle())


def _find_unmatched_names(
    all_words: list[NameWord],
    side: AlignedText,
    other_side: AlignedText,
    profiles: tuple[LanguageProfile, ...],
    example: TranslationExample,
) -> Iterator[tuple[Span, dict[str, float]]]:
    own_words = [word for word in all_words if side.span[0] <= word.span[0] < side.span[1]]
    for _, group in groupby(own_words, key=lambda word: word.group):
        words = list(group)
        unmatched = [
            word
            for word in words
            if not _is_spelled_in(word, other_side.text, example)
            and not (word.place and _mentions_place(other_side.text, word.place, profiles[1]))
        ]
        proper_words = [word for word in unmatched if not word.is_common]
        # Common words next to a name that is present are a title, as in "President Macron".
        if not proper_words and len(unmatched) < len(words):
            continue
        name_words = proper_words or unmatched
        indices = np.concatenate([side.select_tokens(word.span) for word in name_words])
        if len(indices):
            features = _compute_features(name_words, indices, side, other_side)
            features["is_word"] = float(
                all(word.text.isalpha() and profiles[0].names.may_be_common_word(word.text) for word in name_words)
            )
            features["is_repeated"] = float(side.text.count(name_words[0].text) > 1)
            features["is_partly_spelled"] = float(len(unmatched) < len(words))
            yield (name_words[0].span[0], name_words[-1].span[1]), features


def _is_spelled_in(word: NameWord, text: str, example: TranslationExample) -> bool:
    """Whether ``text`` has ``word``, or ``word`` is a misspelling that was copied, which is ``leaked_noise``."""
    is_spelled = (
        has_initials(word.text, text) or compute_spelling_similarity(word.text, text) >= MIN_SPELLING_SIMILARITY
    )
    return is_spelled or is_misspelling_copied(word.text, example)


def _mentions_place(text: str, key: str, profile: LanguageProfile) -> bool:
    """Whether ``text`` has the name that ``profile`` gives the place ``key``, in any inflection."""
    name = profile.places.names.get(key)
    return name is not None and (name in text or compute_spelling_similarity(name, text) >= MIN_SPELLING_SIMILARITY)


def _compute_features(
    words: list[NameWord], indices: np.ndarray, side: AlignedText, other_side: AlignedText
) -> dict[str, float]:
    similarities = side.similarities[indices]
    counterpart_starts = other_side.starts[side.counterparts[indices]]
    is_other_script = _is_latin(words[0].text) != _is_latin(other_side.text)
    return {
        "mean_similarity": float(similarities.mean()),
        "max_similarity": float(similarities.max()),
        "sentence_similarity": float(np.median(side.similarities)),
        "other_similarity": float(other_side.similarities.mean()),
        "other_min_similarity": float(other_side.similarities.min()),
        "sentence_mutual": float(side.is_mutual.mean()),
        "other_mutual": float(other_side.is_mutual.mean()),
        "counterpart_similarity": float(other_side.similarities[side.counterparts[indices]].mean()),
        "mutual_fraction": float(side.is_mutual[indices].mean()),
        "has_mutual": float(side.is_mutual[indices].any()),
        "aligns_to_capital": float(
            any(other_side.text[start : start + 2].strip()[:1].isupper() for start in counterpart_starts)
        ),
        "spelling": max(compute_spelling_similarity(word.text, other_side.excerpt) for word in words),
        "sound": max(compute_sound_similarity(word.text, other_side.excerpt) for word in words),
        "is_common": float(words[0].is_common),
        "is_place": float(words[0].place is not None),
        "is_ambiguous": float(words[0].is_ambiguous),
        "is_acronym": float(words[0].text.isupper()),
        "may_expand_acronym": float(bool(_ACRONYM.search(other_side.excerpt))),
        "is_uncased": float(words[0].text.lower() == words[0].text),
        "is_other_script": float(is_other_script),
        "log_token_count": float(np.log(len(indices))),
    }


def _is_latin(text: str) -> bool:
    return 2 * sum(character < "\u0250" for character in text) > len(text)
