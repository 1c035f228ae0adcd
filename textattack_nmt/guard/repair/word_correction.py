"""Chooses between a typed word and its candidates with a noisy channel model: frequency, likelihood and context."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import exp, inf, log

import regex
from rapidfuzz.distance import OSA

from textattack_nmt.core.records import Word, apply_edits, map_offset
from textattack_nmt.guard.repair.candidates import MAX_SHORT_WORD_LENGTH, Candidate, Proposer, estimate_word_log_prior
from textattack_nmt.guard.repair.context_model import Slot
from textattack_nmt.guard.repair.draft import Draft, RepairContext
from textattack_nmt.guard.repair.lexicon import FUNCTION_WORD_LOG_FREQUENCY
from textattack_nmt.guard.repair.spelling import VOWELS
from textattack_nmt.text.noise.strings import split_difference
from textattack_nmt.text.noise.types.accent import remove_accents

# The expected share of misspelled words in a sentence without evidence of noise, and the most in any sentence.
CLEAN_TYPO_RATE, MAX_TYPO_RATE = 0.005, 0.2
# Scores and margins are in log units. The context is read only if it can plausibly change the decision.
MAX_CONTEXT_GAIN, DECISIVE_SCORE = 5.0, 5.0
CONTEXT_WEIGHT, MIN_CONTEXT_RATIO = 0.9, 1e-4
# The gain of a word that is not one token, whose probability the model cannot give.
MULTITOKEN_GAIN = -1.0
# What a candidate must win by: against a dictionary word, and against a word that may be a name.
DICTIONARY_WORD_MARGIN, NAME_MARGIN, UNCASED_NAME_MARGIN = 2.0, 7.0, 1.5
DISTANT_WORD_MARGIN = 5.0
# A capitalized word that is more frequent than this is a known name, and is never changed.
KNOWN_NAME_LOG_FREQUENCY = log(1e-7)
FREQUENT_NAME_LOG_FREQUENCY = log(2e-6)
# A word that the model sees is checked under a mask if it rates a candidate within this of the word.
VISIBLE_WORD_MARGIN = 5.0
UNCOMMON_LOG_FREQUENCY = log(5e-5)
MIN_NAME_LENGTH = 6
MAX_WORD_LENGTH, MAX_CANDIDATES = 30, 24
_PART = regex.compile(r"[^-]+")


@dataclass(frozen=True)
class Site:
    """A suspect ``word``. Each candidate's score is its log odds against the word, without context."""

    word: Word
    scores: dict[Candidate, float]

    @property
    def best_form(self) -> str:
        candidate = max(self.scores, key=self.scores.__getitem__)
        return candidate.form if self.scores[candidate] > 0 else self.word.text


@dataclass(frozen=True)
class WordCorrector:
    """A ``Repairer``. A second pass over noisy sentences assumes the typo rate that the first one found."""

    proposers: tuple[Proposer, ...]

    def __call__(self, drafts: Sequence[Draft], context: RepairContext) -> None:
        self._correct_sites(drafts, [self._find_sites(draft, context, CLEAN_TYPO_RATE) for draft in drafts], context)
        noisy_drafts = [draft for draft in drafts if _estimate_typo_rate(draft) > CLEAN_TYPO_RATE]
        sites = [self._find_sites(draft, context, _estimate_typo_rate(draft)) for draft in noisy_drafts]
        self._correct_sites(noisy_drafts, _screen_sites(noisy_drafts, sites, context), context)

    def _find_sites(self, draft: Draft, context: RepairContext, typo_rate: float) -> list[Site]:
        sites = []
        repaired_words = {word for repair in draft.repairs for word in repair.new.split()}
        for word in _split_words(draft, context):
            # The context says most about a short, uncommon word, since its neighbours are function words.
            is_short = len(word.text) <= MAX_SHORT_WORD_LENGTH and word.text.isalpha()
            is_uncommon = is_short and context.lexicon.get_log_frequency(word.text) < UNCOMMON_LOG_FREQUENCY
            max_gain = MAX_CONTEXT_GAIN * (2 if is_uncommon or typo_rate > CLEAN_TYPO_RATE else 1)
            odds = _compute_odds(word.text, self.proposers, context)
            if not odds or odds[0][1] + log(typo_rate) < -max_gain or word.text in repaired_words:
                continue
            scores = {item: value + log(typo_rate) - _get_margin(draft, word, item, context) for item, value in odds}
            if scores := {item: score for item, score in scores.items() if score > -max_gain}:
                sites.append(Site(word, scores))
        return sites

    def _correct_sites(self, drafts: Sequence[Draft], sites: Sequence[list[Site]], context: RepairContext) -> None:
        slots = []
        for draft, draft_sites in zip(drafts, sites, strict=True):
            # Each site is read in the context of the most probable forms of the others.
            guesses = [site.word.create_edit(site.best_form) for site in draft_sites]
            text = apply_edits(draft.text, guesses)
            for site in filter(_needs_context, draft_sites):
                start, end = (map_offset(offset, guesses) for offset in site.word[:2])
                slots.append(Slot(text, start, end, [site.word.text, *(item.form for item in site.scores)]))
        slot_scores = iter(context.model.score_slots(slots))
        for draft, draft_sites in zip(drafts, sites, strict=True):
            edits = []
            for site in draft_sites:
                scores = _add_context(site, next(slot_scores), context) if _needs_context(site) else site.scores
                if scores[best := max(scores, key=scores.__getitem__)] > 0:
                    edits.append((best.step, site.word.create_edit(best.form)))
            draft.apply_named_repairs(edits)


def _estimate_typo_rate(draft: Draft) -> float:
    typo_count = sum(repair.step == "spelling" for repair in draft.repairs)
    other_count = len(draft.repairs) - typo_count + draft.starts_in_lowercase
    return min(MAX_TYPO_RATE, CLEAN_TYPO_RATE + (0.7 * typo_count + 0.2 * other_count) / (len(draft.words) + 5))


def _split_words(draft: Draft, context: RepairContext) -> Iterator[Word]:
    """Yield the parts of hyphenated words, without the "l'" of "l'homme" or the "'s" of "Menga's"."""
    elisions = context.profile.get_words("guard", "elisions")
    possessive = context.profile.get_section("guard").get("possessive")
    for word in draft.words:
        if word.text.isalpha():
            yield word
            continue
        for part in _PART.finditer(word.text):
            head, _, tail = part[0].replace("’", "'").partition("'")
            start = part.start() + (len(head) + 1 if tail and head.lower() in elisions else 0)
            end = part.start() + len(head) if f"'{tail}" == possessive else part.end()
            # A short part is often a prefix or a clitic, as in "co-op" or "într-o".
            if end - start > 3 or "-" not in word.text:
                yield Word(word.start + start, word.start + end, word.text[start:end])


@lru_cache(maxsize=16_384)
def _compute_odds(word: str, proposers: tuple[Proposer, ...], context: RepairContext) -> list[tuple[Candidate, float]]:
    """Return the best candidates for ``word``, each with its log odds at a typo rate of 1."""
    lexicon = context.lexicon
    if len(word) > MAX_WORD_LENGTH or (len(word) > 2 and word.isupper()) or lexicon.has_foreign_letter(word):
        return []
    candidates = [item for propose in proposers for item in propose(word, context) if item.form != word]
    # Misspellings are in the frequency list too. Only a name may be a candidate without being in the dictionary.
    candidates = [
        item for item in candidates if not item.form.islower() or all(map(lexicon.is_word, item.form.split()))
    ]
    word_prior = estimate_word_log_prior(word, lexicon) if candidates else 0.0
    odds = [
        (item, estimate_word_log_prior(item.form, lexicon) + item.log_likelihood - word_prior) for item in candidates
    ]
    return sorted(odds, key=lambda item: -item[1])[:MAX_CANDIDATES]


def _get_margin(draft: Draft, word: Word, candidate: Candidate, context: RepairContext) -> float:
    """Return what ``candidate`` must win by, in log units."""
    is_near = sorted(word.text) == sorted(candidate.form) or OSA.distance(word.text, candidate.form) == 1
    if candidate.step == "abbreviations" and len(word.text) > 1 and not draft.is_noisy:
        return inf
    if word.text.islower() and draft.is_noisy and word.text == remove_accents(candidate.form):
        return 0.0  # Dictionaries and frequency lists have many words without their accents.
    if word.text.islower() or not context.profile.is_cased:
        is_guess = not is_near and not draft.is_noisy and candidate.log_likelihood < log(CLEAN_TYPO_RATE)
        return _get_lowercase_margin(draft, word.text, candidate, context) + is_guess * DISTANT_WORD_MARGIN
    if not word.text[1:].islower() and len(word.text) > 1:
        return _get_mixed_case_margin(word.text, candidate, context) if is_near else inf
    if candidate.log_likelihood > 1 and not context.profile.dictionary.get_lemma(word.text):
        return 0.0  # A listed misspelling, such as "Goverment".
    is_respelled = remove_accents(word.text) == remove_accents(candidate.form)
    return _get_capitalized_margin(draft, word, candidate, context) if is_near or is_respelled else inf


def _get_lowercase_margin(draft: Draft, word: str, candidate: Candidate, context: RepairContext) -> float:
    profile = context.profile
    if (context.lexicon.is_word(word) or context.lexicon.is_compound(word)) and len(word) > 1:
        # A wrong guess that adds or removes a negation, or changes a number, is worse than the typo.
        is_critical = profile.is_negation(word) != profile.is_negation(candidate.form) or profile.is_number(word)
        return DICTIONARY_WORD_MARGIN * (1 + is_critical)
    if profile.is_cased and not draft.lacks_case:
        return 0.0
    is_capitalized = profile.dictionary.get_lemma(word.title()) and not profile.dictionary.get_lemma(word)
    is_known_name = len(word) > 3 and (is_capitalized or context.lexicon.is_foreign_name(word))
    is_common_word = all(map(profile.is_word, candidate.form.split()))
    return UNCASED_NAME_MARGIN if is_common_word and not is_known_name else NAME_MARGIN


def _get_mixed_case_margin(word: str, candidate: Candidate, context: RepairContext) -> float:
    """A word such as "eH", "xThe" or "ZA" may be a typo, but "iPhone", "UI" and "McLean" are not."""
    lexicon, is_known = context.lexicon, context.lexicon.get_log_frequency(word) > KNOWN_NAME_LOG_FREQUENCY
    if len(word) <= MAX_SHORT_WORD_LENGTH and word[0].islower():
        return DICTIONARY_WORD_MARGIN
    if word.isupper():
        is_function_word = lexicon.get_log_frequency(candidate.form) > FUNCTION_WORD_LOG_FREQUENCY
        return DICTIONARY_WORD_MARGIN if is_function_word and candidate.form in word else inf
    is_stray_letter = candidate.form in (word[1:], word[1] + word[0] + word[2:])
    has_function_word = " " in candidate.form and word[0].islower()
    return DICTIONARY_WORD_MARGIN if (is_stray_letter or has_function_word) and not is_known else inf


def _get_capitalized_margin(draft: Draft, word: Word, candidate: Candidate, context: RepairContext) -> float:
    """A known name is never changed, and an unknown one only if it is clearly a slip in typing a frequent word."""
    profile, lexicon = context.profile, context.lexicon
    forms = candidate.form.split()
    is_ambiguous = profile.names.is_ambiguous(word.text, draft.text, word.start)
    is_common_word = is_ambiguous and all(map(profile.is_word, forms)) and profile.names.may_be_common_word(forms[0])
    if lexicon.is_word(word.text) or lexicon.is_compound(word.text) or candidate.step == "abbreviations":
        is_initial = draft.is_sentence_start(word) and not draft.text[word.end :].lstrip(". ")[:1].isupper()
        return 2 * DICTIONARY_WORD_MARGIN if is_common_word and is_initial else inf
    is_short_typo = is_common_word and len(word.text) < 5 and draft.is_sentence_start(word)
    is_listed = lexicon.get_log_frequency(word.text) > (KNOWN_NAME_LOG_FREQUENCY if is_common_word else -inf)
    if (is_listed or lexicon.is_foreign_name(word.text)) and not is_short_typo:
        return inf
    if is_common_word:
        is_noun = profile.names.noun_suffixes and len(word.text) >= MIN_NAME_LENGTH
        return DICTIONARY_WORD_MARGIN if is_short_typo or is_noun else NAME_MARGIN
    is_frequent = lexicon.get_log_frequency(forms[0]) > FREQUENT_NAME_LOG_FREQUENCY
    return NAME_MARGIN if is_frequent and not _may_be_name_variant(word.text, candidate.form) else inf


def _may_be_name_variant(word: str, form: str) -> bool:
    """Real names differ in a vowel or a double letter ("Olexandra"), and short ones in any letter ("Kanra")."""
    if " " in form or sorted(word) == sorted(form):
        return len(word) < MIN_NAME_LENGTH - 1
    prefix, removed, added, _ = split_difference(remove_accents(form.lower()), remove_accents(word.lower()))
    return len(word) < MIN_NAME_LENGTH or removed + added == prefix[-1:] or not (removed + added).strip(VOWELS)


def _needs_context(site: Site) -> bool:
    best, second, *_ = sorted([0.0, *site.scores.values()], reverse=True)
    return best - second < DECISIVE_SCORE or best == 0 or site.word.text[0].isupper()


def _add_context(site: Site, log_probabilities: dict[str, float], context: RepairContext) -> dict[Candidate, float]:
    def compute_gain(form: str) -> float:
        """Return how much more probable ``form`` is in this context than in general."""
        log_frequency = context.lexicon.get_log_frequency(form)
        if form not in log_probabilities or log_frequency == -inf:
            return MULTITOKEN_GAIN
        return CONTEXT_WEIGHT * log(exp(log_probabilities[form] - log_frequency) + MIN_CONTEXT_RATIO)

    word_gain = compute_gain(site.word.text)
    return {item: score + compute_gain(item.form) - word_gain for item, score in site.scores.items()}


def _screen_sites(drafts: Sequence[Draft], sites: Sequence[list[Site]], context: RepairContext) -> list[list[Site]]:
    """Drop the dictionary words that the model accepts when it sees them, which takes one pass for each sentence."""

    def is_screened(site: Site) -> bool:
        return context.lexicon.is_word(site.word.text) and len(context.model.encode_form(site.word.text)) == 1

    slots = [
        Slot(draft.text, site.word.start, site.word.end, [site.word.text, *(item.form for item in site.scores)], 0)
        for draft, draft_sites in zip(drafts, sites, strict=True)
        for site in filter(is_screened, draft_sites)
    ]
    slot_scores = iter(context.model.score_slots(slots))

    def is_suspect(site: Site) -> bool:
        if not is_screened(site):
            return max(site.scores.values()) > -MAX_CONTEXT_GAIN
        scores = next(slot_scores)
        word_score = scores.pop(site.word.text, inf)
        return max(scores.values(), default=-inf) > word_score - VISIBLE_WORD_MARGIN

    return [list(filter(is_suspect, draft_sites)) for draft_sites in sites]
