"""Whether a short translation is one phrase that is written twice or more."""

import re

from textattack_nmt.core.records import LanguagePair, Span
from textattack_nmt.detectors.tokens import lowercase_text, split_tokens
from textattack_nmt.languages.profile import get_profile

MAX_LENGTH = 160
# The longest half of a word such as "couscous".
MAX_SYLLABLE_LENGTH = 5
_PUNCTUATION = " \t\n.,;:!?¡¿…。、，！？：।"
_REPEATED_TEXT = re.compile(rf"(.{{2,}}?)([{_PUNCTUATION}]*| [-–—/|] | ?[(（])\1(?:\2\1)*[)）]?")
_KANA = re.compile("[ぁ-ヿ]{2,3}")


def find_doubled_phrase(source: str, translation: str, languages: LanguagePair) -> Span | None:
    """Return the span of the first copy, unless ``source`` repeats itself or the doubling is reduplication."""
    text = translation.strip(_PUNCTUATION)
    lowercase = lowercase_text(text)
    if (
        len(text) > MAX_LENGTH
        or lowercase.count(lowercase[:2]) < 2
        or not (match := _REPEATED_TEXT.fullmatch(lowercase))
    ):
        return None
    phrase, separator, source_tokens = match[1], match[2], split_tokens(source)
    has_repeated_source = len(set(source_tokens)) <= len(source_tokens) / 2 or lowercase in lowercase_text(source)
    # "Stop. Halt." has two parts, which can have one translation.
    has_two_parts = separator.strip() and phrase.count(" ") < 2 and _has_inner_punctuation(source)
    if has_repeated_source or has_two_parts or len(set("".join(split_tokens(phrase)))) < 2:
        return None
    is_capitalized_twice = text[0].isupper() and text[match.end(2)].isupper() and not text.isupper()
    # Longer runs of letters without spaces are phrases, which no language reduplicates.
    max_length = get_profile(languages.target_tag).get_section("copies").get("max_reduplicated_length", MAX_LENGTH)
    is_word = " " not in phrase and len(phrase) <= max_length
    is_pair = match.end(2) + len(phrase) == len(text)
    if is_word and not is_capitalized_twice and not separator.strip(_PUNCTUATION):
        is_spaced = get_profile(languages.target_tag).has_delimited_words
        # "Bonbon", "ja, ja" and "ha ha ha"
        if (
            (is_spaced and not separator and len(phrase) <= MAX_SYLLABLE_LENGTH)
            or separator.strip() in (",", "，", "、")
            or (len(phrase) < 3 and phrase.isascii())
        ):
            return None
        if is_pair and _is_reduplication(phrase, source_tokens, text, languages):
            return None
    start = translation.index(text)
    return start, start + len(phrase)


def _has_inner_punctuation(text: str) -> bool:
    return any(mark in text.strip(_PUNCTUATION) for mark in _PUNCTUATION[2:] + "-–—/|(")


def _is_reduplication(word: str, source_tokens: list[str], text: str, languages: LanguagePair) -> bool:
    """Reduplication expresses manner, degree or a greeting, so it does not translate a plain noun or command."""
    target, interface_words = get_profile(languages.target), get_profile("en").get_words("copies", "interface_words")
    is_command = languages.source == "en" and len(source_tokens) == 1 and source_tokens[0] in interface_words
    if word in target.get_words("copies", "reduplications") or (_KANA.fullmatch(word) and not is_command):
        return True
    has_reduplication = bool(target.get_section("copies").get("has_reduplication"))
    if languages.source != "en":
        return has_reduplication
    from lemminflect import getAllLemmas

    from textattack_nmt.languages.english import CLOSED_CLASS

    if any(not getAllLemmas(token) and len(token) <= 4 for token in source_tokens):  # "Bye"
        return has_reduplication or len(source_tokens) == 1
    if not has_reduplication or is_command:
        return False
    # A doubled noun can be a plural.
    is_singular_noun = all(getAllLemmas(token).get("NOUN") == (token,) for token in source_tokens)
    return (text[0].isupper() and not is_singular_noun) or any(
        token in CLOSED_CLASS or getAllLemmas(token).keys() & {"ADV", "ADJ"} for token in source_tokens
    )
