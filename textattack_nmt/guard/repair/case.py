"""Restores case: of a sentence in capitals or without any, of names, and of words in capitals for emphasis."""

from collections.abc import Sequence
from functools import lru_cache
from math import inf

import regex

from textattack_nmt.core.records import Edit, Word, apply_edits
from textattack_nmt.guard.repair.context_model import Slot
from textattack_nmt.guard.repair.draft import Draft, RepairContext
from textattack_nmt.guard.repair.lexicon import COMMON_LOG_FREQUENCY, FUNCTION_WORD_LOG_FREQUENCY

# In log units. A form whose prior leads by more than this is taken without reading the context.
DECISIVE_PRIOR = 2.5
# What another form must win by in a sentence that has case: with evidence of noise, and without.
NOISY_MARGIN, CLEAN_MARGIN = 2.5, 5.0
# A shorter text without final punctuation is a label, whose case is left as it is.
MIN_SENTENCE_WORDS = 3
_BETWEEN_LOWERCASE_WORDS = regex.compile(r"(?<=\b\p{Ll}+ )\p{L}+ \p{Ll}")
_PART = regex.compile(r"(?<![\p{L}\p{M}]['’]?)[\p{L}\p{M}]+|(?<=\b\p{L}['’])[\p{L}\p{M}]{3,}")


def lower_uppercase_sentences(drafts: Sequence[Draft], context: RepairContext) -> None:
    """Give each sentence in capitals its usual case, before the other repairs read it."""
    selected = [draft for draft in drafts if _is_uppercase(draft, context)]
    lowered = [Draft(_lower_words(draft, context), context) for draft in selected]
    _choose_forms(lowered, context, [True] * len(lowered))
    for draft, result in zip(selected, lowered, strict=True):
        _capitalize_start(result, context)
        draft.was_uppercase = True
        draft.apply_repairs("case", [Edit(0, len(draft.text), draft.text, result.text)])


def restore_case(drafts: Sequence[Draft], context: RepairContext) -> None:
    selected = [draft for draft in drafts if not draft.was_uppercase and _is_sentence(draft)]
    _choose_forms(selected, context, [draft.lacks_case for draft in selected])


def capitalize_sentences(drafts: Sequence[Draft], context: RepairContext) -> None:
    """Runs last, since the other repairs read a lower-case start as evidence of noise."""
    for draft in filter(_is_sentence, drafts):
        _capitalize_start(draft, context)


def _is_sentence(draft: Draft) -> bool:
    return len(draft.words) >= MIN_SENTENCE_WORDS or (bool(draft.words) and draft.text[-1] in ".!?")


def _is_uppercase(draft: Draft, context: RepairContext) -> bool:
    """A list of acronyms is not a sentence in capitals: it has few dictionary words."""
    words = [word.text for word in draft.words]
    if not words or sum(word.replace("ß", "").isupper() for word in words) < 0.8 * len(words):
        return False
    dictionary_words = [word for word in words if context.profile.is_word(word.lower())]
    return 5 * len(dictionary_words) >= 2 * len(words) and sum(map(len, dictionary_words)) > 3 * (len(words) == 1)


def _lower_words(draft: Draft, context: RepairContext) -> str:
    return apply_edits(
        draft.text, [word.create_edit(context.profile.lowercase_text(word.text)) for word in draft.words]
    )


def _capitalize_start(draft: Draft, context: RepairContext) -> None:
    if draft.starts_in_lowercase:
        word = draft.words[0]
        draft.apply_repairs("case", [word.create_edit(context.profile.uppercase_text(word.text[0]) + word.text[1:])])


@lru_cache(maxsize=65_536)
def _compute_priors(word: str, context: RepairContext) -> dict[str, float]:
    """Return the log prior of the lower-case, capitalized and upper-case form of ``word``, the best being 0."""
    profile, lowercase = context.profile, context.profile.lowercase_text(word)
    capitalized, uppercase = profile.uppercase_text(lowercase[0]) + lowercase[1:], profile.uppercase_text(lowercase)
    priors = {form: context.model.estimate_log_prior(form) for form in (lowercase, capitalized, uppercase)}
    if all(len(context.model.encode_form(form)) > 1 for form in priors):
        # The ranks of word pieces say little, so the dictionary decides.
        has_lowercase = profile.dictionary.excludes_names or profile.dictionary.get_lemma(lowercase) is not None
        is_listed = context.lexicon.get_log_frequency(lowercase) > -inf and not context.lexicon.is_foreign_name(word)
        # Outside English the dictionaries lack many inflected forms, and only German capitalizes them.
        is_inflected = is_listed and not (profile.dictionary.excludes_names or profile.names.noun_suffixes)
        if (context.lexicon.is_word(lowercase) and has_lowercase) or (
            is_inflected and not _is_known_name(word, context)
        ):
            return {lowercase: 0.0, capitalized: -DECISIVE_PRIOR, uppercase: -2 * DECISIVE_PRIOR}
        is_name = profile.dictionary.get_lemma(capitalized) is not None and not profile.dictionary.get_lemma(lowercase)
        return {lowercase: -2 * CLEAN_MARGIN if is_name else -1.0, capitalized: 0.0, uppercase: -1.0 - len(word) / 4}
    return {form: prior - max(priors.values()) for form, prior in priors.items()}


def _choose_forms(drafts: Sequence[Draft], context: RepairContext, lack_case: Sequence[bool]) -> None:
    """Choose each word's form by its prior, and then by the context that these choices give."""
    slots: list[Slot] = []
    pending = []
    for draft, lacks_case in zip(drafts, lack_case, strict=True):
        margin = 0.0 if lacks_case else NOISY_MARGIN if draft.is_noisy else CLEAN_MARGIN
        choices = [
            (word, priors) for word in _split_parts(draft) if (priors := _list_forms(draft, word, margin, context))
        ]
        guesses = [word.create_edit(max(priors, key=priors.__getitem__)) for word, priors in choices]
        text = apply_edits(draft.text, [guess for guess in guesses if len(guess.new) == len(guess.old)])
        slot_indices = {}
        for word, priors in choices:
            forms = [form for form in priors if len(context.model.encode_form(form)) == 1]
            close_forms = [form for form in forms if priors[form] > max(priors.values()) - DECISIVE_PRIOR - margin / 2]
            if len(close_forms) > 1:
                slot_indices[word] = len(slots)
                slots.append(Slot(text, word.start, word.end, forms))
        pending.append((margin, guesses, slot_indices))
    slot_scores = context.model.score_slots(slots)
    for draft, (margin, guesses, slot_indices) in zip(drafts, pending, strict=True):
        edits = []
        for guess in guesses:
            word = Word(guess.start, guess.end, guess.old)
            if scores := slot_scores[slot_indices[word]] if word in slot_indices else None:
                scores[word.text] = scores.get(word.text, -inf) + (margin if word.text.islower() else margin / 2)
                guess = word.create_edit(max(scores, key=scores.__getitem__))
            edits.append(guess)
        draft.apply_repairs("case", edits)


def _split_parts(draft: Draft) -> list[Word]:
    """Return the runs of letters whose case is independent: "u" and "s" in "u.s.", and "trump" in "trump's"."""
    return [
        Word(word.start + part.start(), word.start + part.end(), part[0])
        for word in draft.words
        for part in _PART.finditer(word.text)
    ]


def _list_forms(draft: Draft, word: Word, margin: float, context: RepairContext) -> dict[str, float]:
    """Return the forms that ``word`` may take with their priors, or nothing if it stays as it is."""
    text, profile = draft.text, context.profile
    if word.text in profile.get_words("guard", "capitalized_words"):
        return {word.text.upper(): 0.0} if text[word.end : word.end + 2] not in (".e", ") ") else {}
    if word.text.isupper() and len(word.text) > 1:
        return _list_emphasis_forms(draft, word, context)
    if word.text.istitle() and margin != CLEAN_MARGIN:
        return _list_function_word_forms(draft, word, context)
    if not word.text.islower() or (len(word.text) == 1 and margin):
        return {}
    if len(word.text) == 1 and text[word.end : word.end + 1] == "." and word.end + 1 < len(text):
        is_time = regex.match(r"(?r)\d ?(?:[ap]\.)?", text, endpos=word.start) is not None
        return {} if is_time else {word.text.upper(): 0.0}
    if margin == CLEAN_MARGIN and not _is_known_name(word.text, context):
        return {}
    # Before a capitalized noun, the word is an adjective, although the dictionary may list it only as a noun.
    if margin and profile.names.noun_suffixes and text[word.end : word.end + 2].isupper():
        return {}
    priors = _compute_priors(word.text, context)
    if margin and priors[word.text] > -margin / 2:
        return {}
    return priors | {word.text: priors[word.text] + margin}


def _is_known_name(word: str, context: RepairContext) -> bool:
    """Whether the dictionary has the lower-case ``word`` only with a capital: a name, or a noun in German."""
    dictionary = context.profile.dictionary
    is_common = word in dictionary if dictionary.excludes_names else dictionary.get_lemma(word) is not None
    return not is_common and dictionary.get_lemma(word.title()) is not None


def _list_function_word_forms(draft: Draft, word: Word, context: RepairContext) -> dict[str, float]:
    """A capitalized function word between lower-case words is a typo, unless it is also a name, as "May" is."""
    lowercase = context.profile.lowercase_text(word.text)
    is_isolated = _BETWEEN_LOWERCASE_WORDS.match(draft.text, word.start) and len(word.text) > 1
    if not is_isolated or context.lexicon.get_log_frequency(lowercase) < FUNCTION_WORD_LOG_FREQUENCY:
        return {}
    if context.profile.names.noun_suffixes or _compute_priors(lowercase, context).get(word.text, 0) > -DECISIVE_PRIOR:
        return {}
    return {lowercase: 0.0, word.text: 0.0}


def _list_emphasis_forms(draft: Draft, word: Word, context: RepairContext) -> dict[str, float]:
    """A dictionary word in capitals is emphasis, unless it is beside a capitalized word, as in "USA TODAY"."""
    lowercase = context.profile.lowercase_text(word.text)
    neighbours = draft.text[: word.start].split(" ")[1:][-2:-1] + draft.text[word.end :].split(" ")[1:2]
    if not context.profile.is_word(lowercase) or any(
        other.isupper() and not context.profile.is_word(other.lower()) for other in neighbours
    ):
        return {}
    # Without other noise, a rare word or a part of a compound is more likely a brand, as in "GORE-TEX".
    is_plain = context.lexicon.get_log_frequency(lowercase) > COMMON_LOG_FREQUENCY and word in draft.words
    if not (is_plain or draft.is_noisy) or word.text in context.profile.get_words("guard", "uppercase_words"):
        return {}
    priors = _compute_priors(lowercase, context)
    return {lowercase: priors[lowercase], word.text: priors.get(word.text, -inf) + NOISY_MARGIN}
