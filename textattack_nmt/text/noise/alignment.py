"""The individual changes between a corrected sentence and its raw form."""

import re
from difflib import SequenceMatcher
from itertools import pairwise

from textattack_nmt.core.records import Word
from textattack_nmt.text.segmentation import find_words, is_word

# Correctors choose typographic quotes and ellipses by convention; the plain ones are not noise.
PLAIN_PUNCTUATION = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "…": "...", "–": "-", "—": "-"})
_NON_SPACE = re.compile(r"\S+")

type Change = tuple[str, str]


def extract_changes(corrected: str, raw: str, language: str | None) -> list[Change]:
    """Return ``(old, new)`` for each word, phrase, punctuation mark or space of ``corrected`` that differs in ``raw``.

    A change of the whole sentence's case is one item, whose ``old`` is the sentence.
    """
    corrected, raw = corrected.translate(PLAIN_PUNCTUATION), raw.translate(PLAIN_PUNCTUATION)
    changes: list[Change] = []
    capitalized_count = sum(word != word.lower() for word in corrected.split())
    if " " in corrected and raw.isupper() and not corrected.isupper():
        changes, corrected = [(corrected, corrected.upper())], corrected.upper()
    elif raw.islower() and capitalized_count > 1:
        changes, corrected = [(corrected, corrected.lower())], corrected.lower()
    old_tokens, new_tokens = _tokenize_text(corrected, language), _tokenize_text(raw, language)
    old_keys, new_keys = ([token.text.lower() for token in tokens] for tokens in (old_tokens, new_tokens))
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old_keys, new_keys, False).get_opcodes():
        old_block, new_block = old_tokens[old_start:old_end], new_tokens[new_start:new_end]
        if tag != "equal":
            changes += _pair_tokens([token.text for token in old_block], [token.text for token in new_block])
            continue
        changes += [(old.text, new.text) for old, new in zip(old_block, new_block, strict=True)]
        for (old, next_old), (new, next_new) in zip(pairwise(old_block), pairwise(new_block), strict=True):
            changes.append((" " * (old.end < next_old.start), " " * (new.end < next_new.start)))
    return [(old, new) for old, new in changes if old != new]


def _tokenize_text(text: str, language: str | None) -> list[Word]:
    """Return the words of ``text`` and the runs of other non-space characters between them."""
    tokens, position = [], 0
    for word in [*find_words(text, language), Word(len(text), len(text), "")]:
        tokens += [Word(*match.span(), match[0]) for match in _NON_SPACE.finditer(text, position, word.start)]
        tokens.append(word)
        position = word.end
    return tokens[:-1]


def _pair_tokens(old_tokens: list[str], new_tokens: list[str]) -> list[Change]:
    old, new = " ".join(old_tokens), " ".join(new_tokens)
    if old.lower().replace(" ", "") == new.lower().replace(" ", ""):
        return [(old, new)]
    old_words, new_words = list(filter(is_word, old_tokens)), list(filter(is_word, new_tokens))
    old_marks, new_marks = ("".join(t for t in tokens if not is_word(t)) for tokens in (old_tokens, new_tokens))
    if len(old_words) == len(new_words):
        return [*zip(old_words, new_words, strict=True), (old_marks, new_marks)]
    return [(" ".join(old_words), " ".join(new_words)), (old_marks, new_marks)]
