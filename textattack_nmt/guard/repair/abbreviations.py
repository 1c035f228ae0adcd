"""Expands the chat abbreviations of the language profile."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import regex

from textattack_nmt.core.records import Edit, Word
from textattack_nmt.guard.repair.candidates import Candidate
from textattack_nmt.guard.repair.draft import Draft, RepairContext
from textattack_nmt.languages.profile import LanguageProfile

# A whole token, which may have a slash or a digit, as "w/o" and "b4" do.
_TOKEN = regex.compile(r"(?<![\w'’/.-])\p{L}[\p{L}\d]*+(?:/\p{L}?+)?+(?![\w'’/-]|\.\w)")
_AMPERSAND = regex.compile(r"(?<=\b\p{Ll}+,? )&(?= )|(?<= )&(?= \p{Ll})")


@cache
def load_expansions(profile: LanguageProfile) -> dict[str, list[str]]:
    """Map each lower-case abbreviation to its full forms."""
    expansions = defaultdict(list)
    for full_form, short_forms in profile.abbreviations.items():
        for short_form in short_forms:
            expansions[short_form.lower()].append(full_form)
    overrides = {short_form: forms.split("|") for short_form, forms in profile.get_section("expansions").items()}
    return {key: forms for key, forms in (expansions | overrides).items() if forms != [""]}


def _needs_context(key: str, profile: LanguageProfile) -> bool:
    is_listed = key in profile.get_words("guard", "ambiguous_abbreviations")
    return is_listed or len(key) == 1 or len(load_expansions(profile)[key]) > 1 or profile.is_word(key)


def expand_abbreviations(drafts: Sequence[Draft], context: RepairContext) -> None:
    """Expand the abbreviations that have no other reading."""
    profile, expansions = context.profile, load_expansions(context.profile)
    for draft in drafts:
        edits = []
        for match in _TOKEN.finditer(draft.text):
            key, word = match[0].lower(), Word(*match.span(), match[0])
            if key not in expansions or _needs_context(key, profile) or draft.is_locked(*match.span()):
                continue
            full_form = expansions[key][0]
            if word.text.istitle() and _starts_sentence_alone(draft, word):
                edits.append(word.create_edit(full_form[0].upper() + full_form[1:]))
            elif word.text.islower() or (word.text.isupper() and len(key) > 2 and " " in full_form and draft.is_noisy):
                edits.append(word.create_edit(full_form))
        draft.apply_repairs("abbreviations", edits)


def expand_ampersands(drafts: Sequence[Draft], context: RepairContext) -> None:
    """An ampersand is correct in a name or a label, so it is expanded only beside a lower-case word in noisy text."""
    for conjunction in load_expansions(context.profile).get("&", ()):
        for draft in (draft for draft in drafts if draft.is_noisy):
            matches = (match for match in _AMPERSAND.finditer(draft.text) if not draft.is_locked(*match.span()))
            draft.apply_repairs("abbreviations", [Edit(*match.span(), "&", conjunction) for match in matches])


def _starts_sentence_alone(draft: Draft, word: Word) -> bool:
    """False for a title or a first name, as in "Gov. Brown" or "Ty Cobb"."""
    following = draft.text[word.end :].lstrip(". ")
    return draft.is_sentence_start(word) and (not following[:1].isupper() or following[1:2] in " '’")


def propose_expansions(word: str, context: RepairContext) -> Iterator[Candidate]:
    """Yield the full forms of an abbreviation that is also a word, a letter or a unit."""
    for full_form in load_expansions(context.profile).get(word.lower(), ()):
        yield Candidate("abbreviations", full_form, 0.0 if len(word) < 3 else -1.0)
