"""Proposes the words of which a typed word may be a misspelling, with the likelihood of each typo."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from math import lgamma, log

from rapidfuzz.distance import OSA

from textattack_nmt.guard.repair.candidates import Candidate
from textattack_nmt.guard.repair.draft import RepairContext
from textattack_nmt.guard.repair.lexicon import compute_anagram_key
from textattack_nmt.languages.profile import LanguageProfile
from textattack_nmt.text.noise.strings import copy_case, split_difference
from textattack_nmt.text.noise.types.accent import remove_accents

# The probability of one outcome of each kind of typo, at one position of a word.
TRANSPOSITION = 0.25
ADJACENT_KEY, OTHER_VOWEL, OTHER_LETTER = 0.05, 0.02, 0.008
DELETION, UNDOUBLED_LETTER = 0.1, 0.5
DOUBLED_LETTER, INSERTED_ADJACENT_KEY, INSERTED_LETTER = 0.1, 0.01, 0.006
TWO_EDITS = 0.0005
# The weight of each kind of noise that affects a whole word.
MISSING_ACCENTS, ELONGATION, SCRAMBLING = 4.0, 2.0, 0.15
# A listed misspelling is no other word, so its weight cancels the low prior of a typo.
LISTED_MISSPELLING = 1000.0
VOWELS = "aeiouyаеиоуыяэαεηιουω"


def propose_spellings(word: str, context: RepairContext) -> Iterator[Candidate]:
    profile, lexicon = context.profile, context.lexicon
    typed = profile.lowercase_text(word).replace("’", "'")
    likelihoods = {form: _compute_log_likelihood(typed, form, profile) for form in lexicon.find_neighbours(word)}
    if not profile.is_word(word):
        likelihoods |= dict.fromkeys(filter(lexicon.is_word, _shorten_repeats(typed)), log(ELONGATION))
        likelihoods |= dict.fromkeys(_invert_misspellings(profile).get(typed, ()), log(LISTED_MISSPELLING))
    for form, log_likelihood in sorted(likelihoods.items()):
        # An apostrophe is the business of its own step.
        if form.replace("'", "") != typed.replace("'", "") or len(form) == len(typed):
            yield Candidate("spelling", _restore_capital(word, form, context), log_likelihood)


def _restore_capital(word: str, form: str, context: RepairContext) -> str:
    """A typo can move or remove a capital, as in "eH" and "cotland", or precede it, as in "ZA"."""
    is_name = form[0] != word[0] and not context.lexicon.is_word(form) and context.profile.is_cased
    is_name = is_name and context.profile.dictionary.get_lemma(form.capitalize()) is not None
    return copy_case("A", form) if is_name or word != context.profile.lowercase_text(word) else form


@cache
def _invert_misspellings(profile: LanguageProfile) -> dict[str, list[str]]:
    words = defaultdict(list)
    for word, misspellings in profile.misspellings.items():
        for misspelling in misspellings:
            words[misspelling.lower()].append(word)
    return words


def _shorten_repeats(word: str) -> list[str]:
    """Return the forms of an elongated ``word``, such as "sooo", with each run cut to one or two letters."""
    runs = [match[0] for match in re.finditer(r"(.)\1*", word)]
    if not 0 < sum(len(run) > 2 for run in runs) < 4:
        return []
    return list(map("".join, product(*([run[0], run[:2]] if len(run) > 2 else [run] for run in runs))))


def _compute_log_likelihood(typed: str, intended: str, profile: LanguageProfile) -> float:
    if typed == remove_accents(intended):
        return log(MISSING_ACCENTS)
    length = len(intended)
    if OSA.distance(typed, intended) == 1:
        return log(_get_edit_probability(typed, intended, profile) / length)
    log_likelihood = log(TWO_EDITS / length**2)
    if compute_anagram_key(typed) == compute_anagram_key(intended):
        return max(log_likelihood, log(SCRAMBLING) - lgamma(length - 1))
    return log_likelihood


def _get_edit_probability(typed: str, intended: str, profile: LanguageProfile) -> float:
    prefix, removed, added, suffix = split_difference(intended, typed)
    if len(removed) == 2:
        return TRANSPOSITION
    if not added:
        return UNDOUBLED_LETTER if removed == prefix[-1:] else DELETION if prefix else DELETION / 3
    neighbours = profile.key_neighbours.get(added, "")
    if not removed:
        if added == prefix[-1:]:
            return DOUBLED_LETTER
        return INSERTED_ADJACENT_KEY if any(key in neighbours for key in prefix[-1:] + suffix[:1]) else INSERTED_LETTER
    if removed in neighbours or remove_accents(removed) == remove_accents(added):
        return ADJACENT_KEY
    return OTHER_VOWEL if removed in VOWELS and added in VOWELS else OTHER_LETTER
