"""English word forms from lemminflect's dictionary, and rules for meaning-preserving substitutions."""

from functools import lru_cache

import lemminflect

from textattack_nmt.languages.profile import get_profile

INFLECTED = ("NOUN", "VERB", "AUX", "ADJ")
_SUBSTITUTES = {
    word: text.split() for key, text in get_profile("en").get_section("substitutes").items() for word in key.split()
}
FIXED = get_profile("en").get_words("dictionary", "fixed_words") | {"s"}  # An LM offers the clitic as a word.
CLOSED_CLASS = FIXED.union(_SUBSTITUTES)


@lru_cache(maxsize=65_536)
def _get_forms(word: str) -> list[tuple[str, str, str]]:
    """Return (part of speech, Penn tag, spelling) for each form of each lemma of ``word``."""
    return [
        (part, tag, form)
        for part, lemmas in lemminflect.getAllLemmas(word).items()
        for lemma in lemmas
        for tag, spellings in lemminflect.getAllInflections(lemma, part).items()
        for form in spellings
    ]


def get_inflections(word: str) -> list[str]:
    """Return the other noun, verb and adjective forms of ``word``."""
    forms = {form for part, _, form in _get_forms(word) if part in INFLECTED}
    return sorted(form for form in forms if form.isalpha() and form.casefold() != word.casefold())


def _get_tags(word: str) -> set[str]:
    return {tag for _, tag, form in _get_forms(word) if form == word}


@lru_cache(maxsize=65_536)
def get_grammar_variants(word: str) -> list[str]:
    """Return the lower-case substitutes of a closed-class ``word``, or the inflections of any other."""
    word = word.lower()
    return sorted(_SUBSTITUTES.get(word, ())) if word in CLOSED_CLASS else get_inflections(word)


def may_be_related(old: str, new: str) -> bool:
    """Whether both words are open-class or both closed-class, neither is in ``FIXED``, and neither ends the other."""
    old, new = old.lower(), new.lower()
    if old in FIXED or new in FIXED or old.endswith(new) or new.endswith(old):
        return False
    return (old in CLOSED_CLASS) == (new in CLOSED_CLASS)


def may_be_synonyms(old: str, new: str) -> bool:
    """Whether both words are open-class and share a Penn tag, and neither is derived from the other."""
    old, new = old.lower(), new.lower()
    if old in CLOSED_CLASS or new in CLOSED_CLASS or old in new or new in old or old[:4] == new[:4]:
        return False
    return not _get_tags(old).isdisjoint(_get_tags(new))
