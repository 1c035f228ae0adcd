"""Repairs missing and extra spaces: around punctuation, between words and inside a word."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf, log

import regex

from textattack_nmt.core.records import Edit
from textattack_nmt.guard.repair.candidates import Candidate, estimate_word_log_prior
from textattack_nmt.guard.repair.draft import Draft, RepairContext
from textattack_nmt.guard.repair.lexicon import FUNCTION_WORD_LOG_FREQUENCY

_SPACE_BEFORE_MARK = regex.compile(r"(?<=[\p{L}\d]) ([,.;:!?])(?=\s|$)|(?<=\p{L}) (,)(?=\p{L})")
_MISSING_SPACE = regex.compile(r"(?<=\p{L}{2})[,;!?](?=\p{L})|(?<=(?<![\w./@-])\p{L}\p{Ll}{2,})\.(?=\p{Lu}\p{Ll}*+\s)")
# Log probabilities of an extra space at one position of a word, and of a missing space, given a typo.
EXTRA_SPACE_LOG_PROBABILITY, MISSING_SPACE_LOG_PROBABILITY = log(1e-4), log(0.1)
# The further margin for joining two correct words, as in "in to", and for splitting what may be a compound.
WORD_PAIR_MARGIN = 4.0


def repair_spacing(drafts: Sequence[Draft], context: RepairContext) -> None:
    for draft in drafts:
        draft.apply_repairs("spacing", _find_punctuation_edits(draft, context))
        draft.apply_repairs("spacing", _join_split_words(draft, context))


def _find_punctuation_edits(draft: Draft, context: RepairContext) -> Iterator[Edit]:
    spaced_marks = context.profile.get_section("guard").get("spaced_marks", "")
    for match in _SPACE_BEFORE_MARK.finditer(draft.text):
        is_ellipsis = draft.text.startswith(" .", match.end())
        if match[0][1] not in spaced_marks and not is_ellipsis and not draft.is_locked(*match.span()):
            yield Edit(*match.span(), match[0], match[1] or ", ")
    for match in _MISSING_SPACE.finditer(draft.text):
        if not draft.is_locked(match.start() - 1, match.end() + 1):
            yield Edit(*match.span(), match[0], f"{match[0]} ")


def _join_split_words(draft: Draft, context: RepairContext) -> Iterator[Edit]:
    lexicon, joined_end = context.lexicon, 0
    for left, right in pairwise(draft.words):
        if draft.text[left.end : right.start] != " " or not right.text.islower() or left.start < joined_end:
            continue
        joined = left.text + right.text
        if len(joined) < 5 or not joined.isalpha() or lexicon.create_key(joined) not in lexicon.frequencies:
            continue
        are_words = lexicon.is_word(left.text) and lexicon.is_word(right.text)
        separate = sum(estimate_word_log_prior(word.text.lower(), lexicon) for word in (left, right))
        margin = WORD_PAIR_MARGIN if are_words else 0.0
        is_name = not left.text.islower() and not draft.is_sentence_start(left)
        if (is_name and are_words) or not (lexicon.is_word(joined) or is_name):
            continue
        if lexicon.get_log_frequency(joined) + EXTRA_SPACE_LOG_PROBABILITY > separate + margin:
            joined_end = right.end
            yield Edit(left.start, right.end, draft.text[left.start : right.end], joined)


def propose_splits(word: str, context: RepairContext) -> Iterator[Candidate]:
    """Yield the pairs of words that ``word`` consists of. In a language with closed compounds one must be short."""
    lexicon = context.lexicon
    if lexicon.is_word(word):
        return
    for index in range(1, len(word)):
        head, tail = word[:index], word[index:]
        log_frequencies = [lexicon.get_log_frequency(part) for part in (head, tail)]
        if -inf in log_frequencies or not all(lexicon.is_word(part) or part.istitle() for part in (head, tail)):
            continue
        # Without a function word, the pair may be a compound, a name or an identifier.
        has_function_word = max(log_frequencies) > FUNCTION_WORD_LOG_FREQUENCY
        if has_function_word:
            yield Candidate("spacing", f"{head} {tail}", MISSING_SPACE_LOG_PROBABILITY + 2 * tail.istitle())
        elif lexicon.has_open_compounds and word.islower() and min(len(head), len(tail)) > 2:
            yield Candidate("spacing", f"{head} {tail}", MISSING_SPACE_LOG_PROBABILITY - WORD_PAIR_MARGIN)
