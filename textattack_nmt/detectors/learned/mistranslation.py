"""``mistranslation`` under noise: the edited word's rendering turns into something unrelated.

The same system's clean translation is nearly a reference. A candidate is an edited word whose clean rendering is gone,
with the new word that stands in its position.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from textattack_nmt.core.records import AttackExample, Span, TranslationExample
from textattack_nmt.detectors.learned.alignment import AlignedText, Aligner, Alignment
from textattack_nmt.detectors.learned.two_stage import Candidate, TwoStageDetector
from textattack_nmt.detectors.messages import Description, quote_excerpt
from textattack_nmt.detectors.tokens import lowercase_text, split_tokens
from textattack_nmt.languages.profile import LanguageProfile
from textattack_nmt.languages.scripts import UNSPACED_SCRIPTS

_SOURCE_WORD = regex.compile(rf"[{UNSPACED_SCRIPTS}]|[[\w'’\p{{Cf}}]--[{UNSPACED_SCRIPTS}]]+", regex.V1)
_SPACED_WORD = regex.compile(rf"[[\p{{L}}\p{{M}}]--[{UNSPACED_SCRIPTS}]]+", regex.V1)
MIN_COMPOUND_PART_LENGTH = 4
# Each edit costs the encodings of two words, and noise such as upper case edits every word.
MAX_EDITS = 8
# With more new words, the translation is a rewording, and the clean one is no reference for it.
MAX_NEW_WORDS, MAX_NEW_WORDS_PER_EDIT = 3, 2
# A dictionary word comes from the misspelling only if it is this long, and resembles it in spelling or in meaning.
MIN_NEW_WORD_BYTES = 4
MIN_NOISY_SPELLING = 0.4
MIN_NOISY_COSINE_GAIN = 0.03
# From these cosines to the clean rendering on, a dictionary word is a synonym, and any other word is an inflection.
MIN_SYNONYM_COSINE, MIN_INFLECTION_COSINE = 0.65, 0.8
# A shorter ASCII word is mostly a function word, which has no rendering of its own.
MIN_SOURCE_WORD_LENGTH = 4


class _Word(NamedTuple):
    text: str  # In lower case.
    span: Span
    state: np.ndarray
    similarity: float
    is_mutual: bool


class MistranslationDetector(TwoStageDetector):
    error_type = "mistranslation"
    is_new = True

    def applies_to(self, example: TranslationExample) -> bool:
        is_noisy = isinstance(example, AttackExample) and bool(example.noisy_words)
        return is_noisy and example.translation != example.clean.translation  # type: ignore[attr-defined]

    def find_candidates(self, example: TranslationExample, alignment: Alignment, aligner: Aligner) -> list[Candidate]:
        assert isinstance(example, AttackExample)
        clean = replace(example.clean, source=example.source)
        [clean_alignment] = aligner.align_examples([clean], self.languages)
        if not clean_alignment:
            return []
        old_words, words = _list_target_words(clean_alignment), _list_target_words(alignment)
        old_texts, texts = [word.text for word in old_words], [word.text for word in words]
        lost, added = Counter(old_texts) - Counter(texts), Counter(texts) - Counter(old_texts)
        copies = added.keys() & {token for word in example.noisy_words for token in split_tokens(word)}
        added -= Counter({text: added[text] for text in copies})
        blocks = Levenshtein.opcodes(old_texts, texts)
        shared = {
            "changed_fraction": added.total() / len(words),
            "log_added_count": math.log1p(added.total()),
            "cosine_drop": _average_cosine(clean_alignment) - _average_cosine(alignment),
        }
        is_reworded = added.total() > MAX_NEW_WORDS + MAX_NEW_WORDS_PER_EDIT * len(example.noisy_words)
        candidates: list[Candidate] = []
        for span, noisy_text in find_edited_words(example.source, example.adversarial_source):
            before, after = _measure_word(clean_alignment, span), _measure_word(alignment, span)
            # A copied misspelling is ``leaked_noise``.
            is_copied = not copies.isdisjoint(split_tokens(noisy_text))
            if not before or not after or is_copied or len(candidates) == MAX_EDITS:
                continue
            index = int(np.argmax([word.state @ before.state for word in old_words]))
            if old_texts[index] not in lost or not added:
                continue
            block = next(block for block in blocks if block.src_start <= index < block.src_end)
            nearby = [word for word in words[max(0, block.dest_start - 1) : block.dest_end + 1] if word.text in added]
            new_words = [word for word in words if word.text in added]
            new_word = min(nearby or new_words, key=lambda word: word.similarity + word.is_mutual / 10)
            features = shared | self._compare_words(before, after, old_words[index], new_word, noisy_text, aligner)
            features["is_nearby"] = bool(nearby)
            features["best_similarity"] = max(float(word.state @ old_words[index].state) for word in new_words)
            features["best_spelling"] = max(fuzz.ratio(word.text, old_texts[index]) for word in new_words) / 100
            features["has_copy"] = bool(copies)
            is_content_word = len(before.text) >= MIN_SOURCE_WORD_LENGTH or not before.text.isascii()
            is_reportable = is_content_word and not is_reworded and _may_come_from_noise(features)
            candidates.append(Candidate(features, span, new_word.span, is_reportable))
        return candidates

    def _compare_words(
        self, before: _Word, after: _Word, old_word: _Word, new_word: _Word, noisy_text: str, aligner: Aligner
    ) -> dict[str, float]:
        """``before`` and ``after`` are the source word, aligned with the clean and with the attacked translation."""
        encodings = aligner.encode_texts([before.text, noisy_text, old_word.text, new_word.text])
        intended, noisy, old, new = (
            encodings[text].embedding for text in (before.text, noisy_text, old_word.text, new_word.text)
        )
        return {
            "clean_similarity": before.similarity,
            "similarity": after.similarity,
            "was_mutual": before.is_mutual,
            "is_mutual": after.is_mutual,
            "new_similarity": new_word.similarity,
            "new_is_mutual": new_word.is_mutual,
            "new_to_source": float(new_word.state @ before.state),
            "new_to_old": float(new_word.state @ old_word.state),
            # Out of context, a word that renders the misspelling is closer to it than to the intended word.
            "isolated_new_to_noisy": float(new @ noisy),
            "isolated_new_to_intended": float(new @ intended),
            "isolated_new_to_old": float(new @ old),
            "isolated_old_to_noisy": float(old @ noisy),
            "isolated_old_to_intended": float(old @ intended),
            "is_unknown": not _is_known_word(new_word.text, self.profiles[1]),
            "noisy_spelling": fuzz.ratio(new_word.text, lowercase_text(noisy_text)) / 100,
            "old_spelling": fuzz.ratio(new_word.text, old_word.text) / 100,
            "log_length": math.log(len(before.text.encode())),
            "log_new_length": math.log(min(12, len(new_word.text.encode()))),
            "is_case_edit": lowercase_text(noisy_text) == before.text,
        }

    def describe_error(self, example: TranslationExample, candidates: list[Candidate]) -> Description:
        source_span, target_span = candidates[0].source_span, candidates[0].target_span
        assert source_span and target_span
        word, rendering = example.source[slice(*source_span)], example.translation[slice(*target_span)]
        message = f"With {quote_excerpt(word)} edited, the translation loses it and has {quote_excerpt(rendering)}."
        return Description(message, source_span, target_span, (word,), (rendering,))


def _may_come_from_noise(features: dict[str, float]) -> bool:
    """A search tries many edits, and would otherwise find a free rewording that happens to lose the edited word."""
    # The classifier was fitted on changed letters. After a change of case, only a rendering of the letters counts.
    if features["is_case_edit"] and features["noisy_spelling"] < MIN_NOISY_SPELLING:
        return False
    if features["is_unknown"]:
        return features["new_to_old"] < MIN_INFLECTION_COSINE
    gain = features["isolated_new_to_noisy"] - features["isolated_new_to_intended"]
    resembles_noise = gain > MIN_NOISY_COSINE_GAIN or features["noisy_spelling"] >= MIN_NOISY_SPELLING
    is_long = features["log_new_length"] >= math.log(MIN_NEW_WORD_BYTES)
    return is_long and resembles_noise and features["new_to_old"] < MIN_SYNONYM_COSINE


def find_edited_words(source: str, noisy_source: str) -> Iterator[tuple[Span, str]]:
    """Yield the span of each word of ``source`` that differs in ``noisy_source``, and its text there."""
    matches, noisy_matches = list(_SOURCE_WORD.finditer(source)), list(_SOURCE_WORD.finditer(noisy_source))
    blocks = Levenshtein.opcodes([match[0] for match in matches], [match[0] for match in noisy_matches])
    for block in blocks:
        if block.tag == "replace":
            pairs = zip(matches[block.src_start : block.src_end], noisy_matches[block.dest_start :], strict=False)
            yield from ((match.span(), noisy_match[0]) for match, noisy_match in pairs)


def _create_word(side: AlignedText, span: Span) -> _Word | None:
    indices = side.select_tokens(span)
    if not len(indices):
        return None
    state, text = side.states[indices].sum(0), lowercase_text(side.text[slice(*span)])
    similarity, is_mutual = float(side.similarities[indices].mean()), bool(side.is_mutual[indices].any())
    return _Word(text, span, state / np.linalg.norm(state), similarity, is_mutual)


def _measure_word(alignment: Alignment, span: Span) -> _Word | None:
    return next(filter(None, (_create_word(segment.source, span) for segment in alignment)), None)


def _list_target_words(alignment: Alignment) -> list[_Word]:
    words = (_create_word(item.target, span) for item in alignment for span in _find_word_spans(item.target))
    return list(filter(None, words))


def _average_cosine(alignment: Alignment) -> float:
    return float(np.mean([segment.cosine for segment in alignment]))


def _find_word_spans(side: AlignedText) -> list[Span]:
    """Join the tokens of each word. In a script without spaces, each token is a word."""
    is_inside = np.zeros(len(side.excerpt) + 1, bool)
    for match in _SPACED_WORD.finditer(side.excerpt):
        is_inside[match.start() + 1 : match.end()] = True
    is_first = ~is_inside[side.starts - side.span[0]]
    is_first[0] = True
    first_tokens = np.flatnonzero(is_first)
    ends = np.maximum.reduceat(side.ends, first_tokens)
    return list(zip(side.starts[first_tokens].tolist(), ends.tolist(), strict=True))


def _is_known_word(word: str, profile: LanguageProfile) -> bool:
    """Whether the dictionary has ``word`` or two words that it is a compound of. True if there is no dictionary."""
    if not profile.has_dictionary or not profile.is_spaced or profile.is_word(word.capitalize()):
        return True
    ends = range(MIN_COMPOUND_PART_LENGTH, min(len(word), 40) - MIN_COMPOUND_PART_LENGTH + 1)
    return any(
        all(profile.is_word(part.capitalize()) for part in (word[end:], word[:end].removesuffix("s"))) for end in ends
    )
