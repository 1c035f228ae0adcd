"""``untranslated``: one ordinary word of the source stands in an otherwise translated sentence."""

from dataclasses import replace

import regex

from textattack_nmt.core.errors import UnsupportedError
from textattack_nmt.core.records import Detection, Span, TranslationExample
from textattack_nmt.detectors.base import DetectorContext, RuleDetector
from textattack_nmt.detectors.messages import quote_items
from textattack_nmt.detectors.tokens import mask_protected_spans
from textattack_nmt.languages.profile import get_profile
from textattack_nmt.languages.scripts import UNSPACED_SCRIPTS

_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED_SCRIPTS}]]"
# A lower-case word that is no part of an identifier, a handle or a compound.
_WORD = regex.compile(
    rf"(?<![{_LETTER}\d#@/.:_'’\-])[\p{{Ll}}&&{_LETTER}]{{4,}}(?![{_LETTER}\d/_@(\-]|[.:]{_LETTER})", regex.V1
)
_QUOTATION = regex.compile(
    r"""["“„«»「『《‘‚`(（\[*][^"“”«»「」『』《》`()（）\[\]*]{1,80}["”“«»」』》’‘`)）\]*]|\B'[^']{1,80}'\B"""
)
# Software messages name commands and keywords, which are ordinary words and stay as they are.
_TECHNICAL_SYNTAX = regex.compile(r"%\S|\B--?\p{L}|[=_|<>{}\\\t`]|  ")
_SENTENCE = regex.compile(r"""^\W*\p{Lu}.*[.!?…]\W*$""", regex.DOTALL)
MIN_SOURCE_WORDS = 4
# A word that this large dictionary has borrowed is probably a loanword in the target language too.
LOANWORD_LANGUAGE = "de"


class UntranslatedWordDetector(RuleDetector):
    """Dictionaries have gaps, so its errors are not exact: it runs with the models, and a judge may clear them."""

    error_type = "untranslated"

    def __init__(self, context: DetectorContext) -> None:
        super().__init__(context)
        self.source, self.target = get_profile(self.languages.source_tag), get_profile(self.languages.target_tag)
        if context.models is None or not self.source.is_cased or not self.source.has_dictionary:
            raise UnsupportedError("needs the models, and a dictionary of a source language with case")
        if self.source.script == self.target.script and not self.target.has_dictionary:
            raise UnsupportedError("needs a dictionary of the target language")

    def detect_error(self, example: TranslationExample) -> Detection | None:
        source = example.source
        if len(source.split()) < MIN_SOURCE_WORDS or _TECHNICAL_SYNTAX.search(source) or not _SENTENCE.match(source):
            return None
        source_words, target_words = _find_words(source), _find_words(example.translation)
        words = tuple(word for word in target_words if word in source_words and self._is_foreign(word))
        if not words:
            return None
        message = f"The translation leaves {quote_items(words)} untranslated."
        detection = self.create_detection(
            1 - 0.25 / len(words), message, source_words[words[0]], target_words[words[0]]
        )
        return replace(detection, missing=words, tier="model")

    def _is_foreign(self, word: str) -> bool:
        if not self.source.is_word(word):
            return False
        if self.source.script != self.target.script:
            return True
        if self.target.names.noun_suffixes:  # A borrowed noun would have a capital.
            return not self.target.dictionary.get_lemma(word)
        is_loanword = self.source.language != LOANWORD_LANGUAGE and get_profile(LOANWORD_LANGUAGE).is_word(word)
        return not self.target.is_word(word) and not is_loanword


def _find_words(text: str) -> dict[str, Span]:
    text = _QUOTATION.sub(lambda match: " " * len(match[0]), mask_protected_spans(text))
    return {match[0]: match.span() for match in _WORD.finditer(text)}
