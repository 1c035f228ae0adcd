"""``untranslated``: the translation copies the source, or is in another language or script."""

import re
from collections.abc import Sequence
from itertools import pairwise

from babel import Locale
from rapidfuzz.distance import Indel

from textattack_nmt.core.errors import UnsupportedError
from textattack_nmt.core.languages import get_english_name
from textattack_nmt.core.records import Detection, Span, TranslationExample
from textattack_nmt.detectors.base import THRESHOLD, DetectorContext, RuleDetector, scale_score, select_worst
from textattack_nmt.detectors.messages import quote_excerpt
from textattack_nmt.detectors.rules.identifier import load_identifier
from textattack_nmt.detectors.rules.prose import is_prose
from textattack_nmt.detectors.rules.scripts import has_wrong_script
from textattack_nmt.detectors.rules.short_copies import is_shared_han_text, needs_translation
from textattack_nmt.detectors.tokens import (
    find_token_spans,
    join_token_spans,
    lowercase_text,
    mask_protected_spans,
    split_tokens,
)
from textattack_nmt.languages.profile import get_profile

# Copied words, not counting names, that are an error: in part of a translation, and in nearly all of it.
MIN_COPIED_WORDS = 5
MIN_COPIED_WORDS_OF_FULL_COPY = 2
FULL_COPY_FRACTION = 0.75
MAX_SHORT_COPY_WORDS = 6
CERTAIN_SCORE = 0.9
# The language is identified from this many characters first, and from the whole text only if that fails.
PREFIX_LENGTH = 32
MIN_IDENTIFIABLE_LENGTH = 20
# The log-likelihood ratio, per square root of a byte, by which another language must beat the target language.
MIN_LANGUAGE_MARGIN = 4.0
_IDENTIFIER = re.compile(r"[a-zA-Z0-9]+(?:[_:./0-9]+[a-zA-Z]+)+|\b[a-z]+[A-Z][a-zA-Z]+|\b[a-z]+[0-9]+")
# A command-line option, and a command with optional arguments.
_OPTION = re.compile(r"(?<![\w-])--?[a-zA-Z][\w-]*+")
_SYNOPSIS = re.compile(
    r"(?m)^(?:\w+:)?[ \t]*+[a-z%][\w%-]*+(?: [a-z-]++){0,3}(?: [(\[](?:-|<)|(?<=[a-z]) \[[a-z]+\]$).*"
)
# Part of every identifier, and several times faster to search for.
_IDENTIFIER_HINT = re.compile(r"[_:./0-9A-Z](?:(?<![A-Z])[a-zA-Z]|(?<=[a-z][A-Z0-9]))")
_QUOTATION = re.compile(r'"[^"]*"|[“„«「『《][^“”«»「」『』《》]*[”“»」』》]|\([^()]*\)|（[^（）]*）')


class UntranslatedDetector(RuleDetector):
    error_type = "untranslated"
    has_graded_score = True

    def __init__(self, context: DetectorContext) -> None:
        super().__init__(context)
        if self.languages.target is None or self.languages.source == self.languages.target:
            raise UnsupportedError("needs a target language that differs from the source language")
        self.source_profile, self.target_profile = map(get_profile, (self.languages.source, self.languages.target))
        self.label = str(self.target_profile.identifier_label)

    def detect_errors(self, examples: Sequence[TranslationExample]) -> list[Detection]:
        prefixes = [mask_protected_spans(example.translation)[:PREFIX_LENGTH] for example in examples]
        labels = load_identifier().identify_languages(prefixes)
        return [self.detect_error(example, label) for example, label in zip(examples, labels, strict=True)]

    def detect_error(self, example: TranslationExample, prefix_label: str | None = None) -> Detection:
        """``prefix_label`` is the language of the first ``PREFIX_LENGTH`` characters of the translation, if known."""
        copy = self._detect_copy(example) or self.no_error
        if copy.is_error:
            return copy
        error = self._detect_short_copy(example)
        if not error and prefix_label != self.label:
            error = self._detect_other_language(example)
        if not (error and error.is_error):
            error = self._detect_other_script(example) or error
        return select_worst(copy, error) if error else copy

    def _detect_short_copy(self, example: TranslationExample) -> Detection | None:
        source, translation = example.source, example.translation
        tokens = split_tokens(source)
        if len(tokens) > MAX_SHORT_COPY_WORDS or tokens != split_tokens(translation):
            return None
        if not needs_translation(source, self.languages):
            return None
        source_span, target_span = (join_token_spans(text, 0, len(tokens)) for text in (source, translation))
        return self._report_copy(CERTAIN_SCORE, example, source_span, target_span)

    def _detect_other_script(self, example: TranslationExample) -> Detection | None:
        tag = self.languages.target_tag
        if tag is None or not has_wrong_script(example.source, example.translation, tag):
            return None
        script = get_profile(tag).script
        message = f"The translation is not in the script of {tag}, {Locale('en').scripts.get(script, script)}."
        return self.create_detection(CERTAIN_SCORE, message, None, (0, len(example.translation)))

    def _report_copy(
        self, score: float, example: TranslationExample, source_span: Span, target_span: Span
    ) -> Detection:
        excerpt = quote_excerpt(example.translation[slice(*target_span)])
        message = f"The translation copies {excerpt} from the source without translating it."
        return self.create_detection(score, message, source_span, target_span)

    def _detect_copy(self, example: TranslationExample) -> Detection | None:
        source, translation = example.source, example.translation
        source_tokens, target_tokens = split_tokens(source), split_tokens(translation)
        if set(pairwise(source_tokens)).isdisjoint(pairwise(target_tokens)):
            return None
        blocks = [block for block in Indel.opcodes(source_tokens, target_tokens).as_matching_blocks() if block.size > 1]
        if not blocks:
            return None
        is_full_copy = sum(block.size for block in blocks) >= FULL_COPY_FRACTION * len(target_tokens)
        is_headline = source.isupper() or (is_full_copy and len(source_tokens) > 5 and _is_title_case(source))
        # Names are meant to be copied. So are titles and quotations, unless they are the whole text.
        source_spans = find_token_spans(source)
        starts = (start for block in blocks for start, _ in source_spans[block.a : block.a + block.size])
        if not is_headline and all(source[start].isupper() for start in starts):
            return None
        visible_source = source if is_full_copy else _QUOTATION.sub(_mask_match, source)
        visible_source = lowercase_text(visible_source) if is_headline else visible_source
        for pattern, is_possible in (
            (_SYNOPSIS, "[" in source or "(-" in source),
            (_OPTION, "-" in source),
            (_IDENTIFIER, _IDENTIFIER_HINT.search(source)),
        ):
            visible_source = pattern.sub(_mask_match, visible_source) if is_possible else visible_source
        is_common = [not visible_source[start].isupper() for start, _ in source_spans]
        if not is_full_copy:  # The translation may be the side that marks a title.
            visible_target, spans = _QUOTATION.sub(_mask_match, translation), find_token_spans(translation)
            for block in blocks:
                for offset in range(block.size):
                    is_common[block.a + offset] &= not visible_target[spans[block.b + offset][0]].isupper()
        counts = [sum(is_common[block.a : block.a + block.size]) for block in blocks]
        word_count = (sum(counts) if is_full_copy else max(counts)) / (1 if self.source_profile.is_spaced else 2)
        score = scale_score(word_count, MIN_COPIED_WORDS_OF_FULL_COPY if is_full_copy else MIN_COPIED_WORDS)
        if score < 0.5:
            return Detection(self.error_type, score / 2)
        first, last = (blocks[0], blocks[-1]) if is_full_copy else [blocks[counts.index(max(counts))]] * 2
        source_span = join_token_spans(source, first.a, last.a + last.size)
        target_span = join_token_spans(translation, first.b, last.b + last.size)
        copied_text = translation[slice(*target_span)]
        if is_shared_han_text(copied_text, self.languages):
            return None
        is_one_compound = not any(map(str.isspace, copied_text)) and self.source_profile.is_spaced
        if is_one_compound or load_identifier().identify_languages([copied_text]) == [self.label]:
            return None
        if not is_prose(source, self.source_profile, None if is_full_copy else source_span):
            return None
        return self._report_copy(0.5 + score / 2, example, source_span, target_span)

    def _has_unknown_script(self) -> bool:
        """Whether the identifier knows the target language only in another script, as it does Punjabi for pa-Arab."""
        is_variant = get_profile(self.languages.target_tag).script not in (self.target_profile.script, "Hant")
        return is_variant and load_identifier().labels.count(self.label) < 2

    def _detect_other_language(self, example: TranslationExample) -> Detection | None:
        text = mask_protected_spans(example.translation)
        if len(text) < MIN_IDENTIFIABLE_LENGTH // 2:
            return None
        # Names and terms that come from the source say nothing about the language.
        source_tokens = set(split_tokens(example.source))
        for token, (start, end) in zip(split_tokens(text), find_token_spans(text), strict=True):
            if token in source_tokens and (text[start].isupper() or not self.target_profile.is_spaced):
                text = text[:start] + " " * (end - start) + text[end:] if len(token) > 1 else text
        text = " ".join(text.split())
        if len("".join(split_tokens(text)).encode()) < MIN_IDENTIFIABLE_LENGTH:
            return None
        scores = load_identifier().compute_log_likelihoods(text)
        label = max(scores, key=scores.__getitem__)
        # zxx: no linguistic content
        if label in self.target_profile.similar_languages or self.label not in scores or label == "zxx":
            return None
        if self._has_unknown_script() and label != self.source_profile.identifier_label:
            return None
        margin = (scores[label] - scores[self.label]) / len(text.encode(errors="replace")) ** 0.5
        if (score := scale_score(margin, MIN_LANGUAGE_MARGIN)) < THRESHOLD:
            return Detection(self.error_type, score)
        if not is_prose(example.source, self.source_profile):
            return None
        message = f"The translation is not in {get_english_name(self.label)}; it reads as {get_english_name(label)}."
        return self.create_detection(score, message, None, (0, len(example.translation)))


def _mask_match(match: re.Match[str]) -> str:
    """Capitals mark the text as a name, which may be copied."""
    return "X" * len(match[0])


def _is_title_case(text: str) -> bool:
    return " ".join(word for word in text.split() if len(word) > 3).istitle()
