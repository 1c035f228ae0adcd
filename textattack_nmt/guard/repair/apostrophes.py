"""Restores the apostrophe of a contraction or an elision."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import inf, log
from typing import NamedTuple

import regex

from textattack_nmt.core.records import Edit, Word
from textattack_nmt.guard.repair.context_model import Slot
from textattack_nmt.guard.repair.draft import Draft, RepairContext

# In log units. A contraction that is this much rarer than the word without its apostrophe is not considered.
MAX_FREQUENCY_GAP = 3.5
# A contraction takes two masks, which the model fills independently, so it may score this much below a correct word.
TWO_MASK_ALLOWANCE = 2.5
MIN_CONTRACTION_LOG_PROBABILITY, MIN_POSSESSIVE_LOG_PROBABILITY = log(0.003), log(0.5)
# A shorter string is as likely to be another typo: "im" for "in".
MIN_UNAMBIGUOUS_LENGTH = 4
_ACCENT_AS_APOSTROPHE = regex.compile(r"(?<=\p{L})[`´](?=\p{Ll})")


class Check(NamedTuple):
    """``edit`` applies if ``slot`` scores above ``threshold``, and not far below ``word_slot``."""

    edit: Edit
    slot: Slot
    threshold: float
    word_slot: Slot | None = None


def restore_apostrophes(drafts: Sequence[Draft], context: RepairContext) -> None:
    for draft in drafts:
        matches = (match for match in _ACCENT_AS_APOSTROPHE.finditer(draft.text) if not draft.is_locked(*match.span()))
        draft.apply_repairs("apostrophes", [Edit(*match.span(), match[0], "'") for match in matches])
        draft.apply_repairs("apostrophes", _find_certain_edits(draft, context))
    checks = [list(_list_checks(draft, context)) for draft in drafts]
    slots = [slot for group in checks for check in group for slot in (check.slot, check.word_slot) if slot]
    scores = (max(forms.values(), default=-inf) for forms in context.model.score_slots(slots))
    for draft, group in zip(drafts, checks, strict=True):
        edits = []
        for check in group:
            score, word_score = next(scores), next(scores) if check.word_slot else -inf
            edits += [check.edit] if score > max(check.threshold, word_score - TWO_MASK_ALLOWANCE) else []
        draft.apply_repairs("apostrophes", edits)


def _find_certain_edits(draft: Draft, context: RepairContext) -> Iterator[Edit]:
    for word in draft.words:
        contraction = len(word.text) >= MIN_UNAMBIGUOUS_LENGTH and _find_contraction(word.text, context)
        if contraction and not context.profile.is_word(word.text):
            is_elision = contraction.lower() not in context.profile.get_words("guard", "contractions")
            # "Dumas" is a name, although it may have the form of an elision.
            is_known_name = is_elision and word.text.istitle() and context.profile.dictionary.get_lemma(word.text)
            is_plausible = is_elision or draft.is_noisy
            if is_plausible and (word.text.islower() or draft.is_sentence_start(word)) and not is_known_name:
                yield word.create_edit(contraction)


def _list_checks(draft: Draft, context: RepairContext) -> Iterator[Check]:
    lexicon, possessive = context.lexicon, context.profile.get_section("guard").get("possessive")

    def create_slot(word: Word, form: str) -> Slot:
        return Slot(draft.text, word.start, word.end, [form], len(context.model.encode_form(form)))

    for word in draft.words:
        is_last = draft.text[word.end : word.end + 1] != " "
        if contraction := _find_contraction(word.text, context):
            if (is_word := context.profile.is_word(word.text)) and is_last:
                continue
            is_rarer = lexicon.get_log_frequency(contraction) > lexicon.get_log_frequency(word.text) + 1
            if draft.is_noisy or is_rarer or not is_word or not word.text.islower():
                # The model reads "i'm" as two other words.
                slot = create_slot(word, contraction.capitalize() if contraction.startswith("i'") else contraction)
                word_slot = create_slot(word, word.text) if is_word and not is_rarer else None
                threshold = MIN_CONTRACTION_LOG_PROBABILITY * (
                    2 if is_rarer and len(word.text) >= MIN_UNAMBIGUOUS_LENGTH else 1
                )
                yield Check(word.create_edit(contraction), slot, threshold, word_slot)
        elif possessive and not is_last and word.text.endswith(possessive[1:]) and not lexicon.is_word(word.text):
            form = word.text[:-1] + possessive
            if lexicon.get_log_frequency(form) > lexicon.get_log_frequency(word.text) + 2:
                slot = Slot(draft.text, word.end - 1, word.end, [possessive])
                yield Check(word.create_edit(form), slot, MIN_POSSESSIVE_LOG_PROBABILITY)


@lru_cache(maxsize=65_536)
def _find_contraction(word: str, context: RepairContext) -> str | None:
    """Return ``word`` with an apostrophe if that is a contraction of the profile, or an elision before a word."""
    profile, lexicon = context.profile, context.lexicon
    if not word.isalpha() or not word[1:].islower():
        return None
    contractions = profile.get_words("guard", "contractions")
    for index in range(1, len(word)):
        head, tail = word[:index], word[index:]
        if (form := f"{head}'{tail}").lower() in contractions:
            is_plausible = lexicon.get_log_frequency(form) > lexicon.get_log_frequency(word) - MAX_FREQUENCY_GAP
            return form if is_plausible or not profile.is_word(word) else None
        is_elision = head.lower() in profile.get_words("guard", "elisions") and len(tail) > 1
        if not is_elision or tail[0] not in profile.get_section("guard")["elision_vowels"] or lexicon.is_word(word):
            continue
        if lexicon.is_word(tail) and lexicon.get_log_frequency(tail) > lexicon.get_log_frequency(word) + 3:
            return form
    return None
