"""Whether a short text that a translation copies should have been translated."""

import re

from textattack_nmt.core.records import LanguagePair
from textattack_nmt.detectors.tokens import find_token_spans, mask_protected_spans
from textattack_nmt.languages.dictionary import is_english_name
from textattack_nmt.languages.profile import get_profile

MIN_WORD_LENGTH = 3
# Code, options, key combinations and abbreviations.
_TECHNICAL_TEXT = re.compile(r"[_=<>\[\]{}|\\/*@+#$]|(?<!\w)[-.]\w|\w[.:]\w|[a-z][A-Z]|[A-Za-z]\d|\w\(|^[a-z-]+$")


def needs_translation(text: str, languages: LanguagePair) -> bool:
    """Whether ``text`` consists of common words of the source language, and one is not a word of the target."""
    words = [text[start:end] for start, end in find_token_spans(text)]
    if not words or _TECHNICAL_TEXT.search(mask_protected_spans(text).strip()):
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
    if any(word.lower() in interface_words for word in candidates):
        return True
    # "Visual Studio Code" is a name. Where nouns are capitalized, the dictionary has already excluded names.
    is_title = len(words) > 1 and not any(word.islower() for word in candidates) and bool(interface_words)
    target = get_profile(languages.target_tag)
    if is_title or not target.has_dictionary or text.isupper():
        return False
    return any(not target.is_word(word) and not _is_name(word) for word in candidates)


def _is_common_word(word: str, language: str | None) -> bool:
    return get_profile(language).is_word(word)


def _is_name(word: str) -> bool:
    return word.istitle() and (
        is_english_name(word) or word.lower() in get_profile(None).get_words("copies", "product_names")
    )
