"""Whether a short text that a translation copies should have been translated."""

import math
import re
from functools import cache

from textattack_nmt.core.records import LanguagePair
from textattack_nmt.detectors.tokens import find_token_spans, mask_protected_spans
from textattack_nmt.languages.dictionary import is_english_name
from textattack_nmt.languages.profile import get_profile

MIN_WORD_LENGTH = 3
# The largest frequency gaps of a word that the target language has too, of a word in a name, and of a rare loan.
MAX_SHARED_GAP, MAX_NAME_GAP, MAX_UNLISTED_GAP = 0.3, 1.55, 1.25
# Half the lowest frequency in wordfreq's small lists.
UNLISTED_FREQUENCY = 5e-7
_HAN_TERM = re.compile(r"[\u3400-\u9fff々\W\d]{1,16}")
# Code, options, key combinations and abbreviations.
_TECHNICAL_TEXT = re.compile(r"[_=<>\[\]{}|\\/*@+#$]|(?<!\w)[-.]\w|\w[.:]\w|[a-z][A-Z]|[A-Za-z]\d|\w\(|^[a-z-]+$")


def needs_translation(text: str, languages: LanguagePair) -> bool:
    """Whether ``text`` consists of common words of the source language, and one is not a word of the target."""
    words = [text[start:end] for start, end in find_token_spans(text)]
    if not words or is_shared_han_text(text, languages) or _TECHNICAL_TEXT.search(mask_protected_spans(text).strip()):
        return False
    interface_words, shared_words = (
        get_profile(languages.source).get_words("copies", "interface_words"),
        get_profile(languages.target).get_words("copies", "shared_words"),
    )
    candidates = [word for word in words if len(word) >= MIN_WORD_LENGTH and word.lower() not in shared_words]
    # A lone word in lower case or in capitals is as often a keyword.
    if not candidates or (len(words) == 1 and not words[0].istitle()):
        return False
    if not all(_is_common_word(word, languages.source) for word in candidates if word.lower() not in interface_words):
        return False
    if interface_matches := [word for word in candidates if word.lower() in interface_words]:
        # "Contact" is as frequent in French.
        return not all(_is_shared_word(word, languages.target) for word in interface_matches)
    # "Visual Studio Code" is a name. Where nouns are capitalized, the dictionary has already excluded names.
    is_title = len(words) > 1 and not any(word.islower() for word in candidates) and bool(interface_words)
    target = get_profile(languages.target_tag)
    if text.isupper():
        return False
    if is_title:  # Other languages use the words of a well-known name, but not those of "Recently Played".
        is_model_name = any(word.isupper() or word.lower() in _get_product_names() for word in words if len(word) > 1)
        return not is_model_name and any(_compute_frequency_gap(w, languages.target) > MAX_NAME_GAP for w in candidates)
    if languages.source == "en" and (_has_frequencies(languages.target) or target.script != "Latn"):
        return any(_is_english_only(word, languages.target) and not _is_name(word) for word in candidates)
    return target.has_dictionary and any(not target.is_word(word) and not _is_name(word) for word in candidates)


def _is_english_only(word: str, language: str | None) -> bool:
    """A rare word can be a technical term that every language borrows, unless it has an English suffix."""
    gap = _compute_frequency_gap(word, language)
    if word.lower() in _load_frequencies(language):
        return gap > MAX_NAME_GAP
    return gap > MAX_UNLISTED_GAP or word.endswith(("ness", "ing", "ed", "ly", "ful", "less", "ship"))


def _get_product_names() -> frozenset[str]:
    return get_profile(None).get_words("copies", "product_names")


def _is_shared_word(word: str, language: str | None) -> bool:
    return word.lower() in _load_frequencies(language) and _compute_frequency_gap(word, language) < MAX_SHARED_GAP


def is_shared_han_text(text: str, languages: LanguagePair) -> bool:
    """Whether ``text`` is a term of Han characters that Chinese and Japanese can both write."""
    is_pair = {languages.source, languages.target} == {"ja", "zh"}
    return is_pair and bool(_HAN_TERM.fullmatch(text)) and text.encode("cp932", "ignore").decode("cp932") == text


def _compute_frequency_gap(word: str, language: str | None) -> float:
    """Return the decimal logarithm of how much more frequent ``word`` is in English than in ``language``."""
    english, other = (_load_frequencies(code).get(word.lower(), UNLISTED_FREQUENCY) for code in ("en", language))
    return math.log10(english / other)


@cache
def _load_frequencies(language: str | None) -> dict[str, float]:
    """Turkish stands in for a language without a list: it shares few words with English, apart from names."""
    from wordfreq import get_frequency_dict

    return get_frequency_dict(language if _has_frequencies(language) else "tr", "small")


@cache
def _has_frequencies(language: str | None) -> bool:
    from wordfreq import available_languages

    return language in available_languages("small")


def _is_common_word(word: str, language: str | None) -> bool:
    return get_profile(language).is_word(word)


def _is_name(word: str) -> bool:
    return word.istitle() and (word.lower() in _get_product_names() or is_english_name(word))
