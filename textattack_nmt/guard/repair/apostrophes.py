"""Restores the apostrophe of a contraction or an elision."""

from collections.abc import Sequence
from functools import lru_cache
from math import inf

import regex

from textattack_nmt.core.records import Edit, Word
from textattack_nmt.guard.repair.context_model import Slot
from textattack_nmt.guard.repair.draft import Draft, RepairContext

# A contraction that is this much rarer than the word without its apostrophe is not considered, in log units.
MAX_FREQUENCY_GAP = 3.5
# The context must make a contraction this much more probable than a correct word, in log units.
CONTEXT_MARGIN = 0.5
_ACCENT_AS_APOSTROPHE = regex.compile(r"(?<=\p{L})[`´](?=\p{Ll})")


def restore_apostrophes(drafts: Sequence[Draft], context: RepairContext) -> None:
    ambiguous: list[tuple[int, Word, str]] = []
    edits: list[list[Edit]] = [[] for _ in drafts]
    for index, draft in enumerate(drafts):
        matches = (match for match in _ACCENT_AS_APOSTROPHE.finditer(draft.text) if not draft.is_locked(*match.span()))
        draft.apply_repairs("apostrophes", [Edit(*match.span(), match[0], "'") for match in matches])
        for word in draft.words:
            if not (contraction := _find_contraction(word.text, context)):
                continue
            is_start = draft.is_sentence_start(word)
            if not context.profile.is_word(word.text) and (word.text.islower() or is_start):
                edits[index].append(word.create_edit(contraction))
            elif (
                draft.text[word.end : word.end + 1] == " " and (draft.is_noisy or not word.text.islower())
            ) or context.lexicon.get_log_frequency(contraction) > context.lexicon.get_log_frequency(word.text) + 1:
                ambiguous.append((index, word, contraction))
    slots = [
        Slot(drafts[index].text, word.start, word.end, [form], len(context.model.encode_form(form)))
        for index, word, contraction in ambiguous
        for form in (word.text, contraction)
    ]
    scores = iter(context.model.score_slots(slots))
    for index, word, contraction in ambiguous:
        if next(scores).get(word.text, inf) + CONTEXT_MARGIN < next(scores).get(contraction, -inf):
            edits[index].append(word.create_edit(contraction))
    for draft, draft_edits in zip(drafts, edits, strict=True):
        draft.apply_repairs("apostrophes", draft_edits)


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
