"""Removes invisible characters, and replaces letters of another script that look like those of the language."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, product

import regex

from textattack_nmt.core.records import Edit
from textattack_nmt.guard.repair.draft import Draft, RepairContext
from textattack_nmt.text.noise.types.lookalike import get_lookalikes

# Joiners, direction marks and zero-width spaces are part of the spelling of other scripts, and of emoji.
_ALPHABETS = r"\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}\p{Georgian}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}"
_FORMAT = r"[\p{Cf}&&\p{Default_Ignorable_Code_Point}]"
_INVISIBLE = regex.compile(
    rf"[\u00ad\u2060\ufeff]+|(?<=[{_ALPHABETS}]\p{{M}}*){_FORMAT}++|(?<!{_FORMAT}){_FORMAT}++(?=[{_ALPHABETS}])"
    r"|(?<![\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}])\u200b++(?![\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])",
    regex.V1,
)
# Ligatures, and the full-width and mathematical forms of letters.
_COMPATIBILITY_LETTERS = regex.compile(r"[\ufb00-\ufb06Ａ-Ｚａ-ｚ\U0001d400-\U0001d6a3]+")
_DECOMPOSED_LETTER = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}]\p{Mn}+")
MAX_SPELLINGS = 64


def repair_characters(drafts: Sequence[Draft], context: RepairContext) -> None:
    for draft in drafts:
        if draft.text.isascii():
            continue
        draft.apply_repairs("characters", _replace_matches(draft, _INVISIBLE, None))
        draft.apply_repairs("characters", _replace_matches(draft, _DECOMPOSED_LETTER, "NFC"))
        if context.profile.is_spaced:
            draft.apply_repairs("characters", _replace_matches(draft, _COMPATIBILITY_LETTERS, "NFKC"))
            words = (word for word in draft.words if not word.text.isascii() or context.profile.script != "Latn")
            draft.apply_repairs("characters", [word.create_edit(_unify_script(word.text, context)) for word in words])


def _replace_matches(draft: Draft, pattern: regex.Pattern[str], form: str | None) -> Iterator[Edit]:
    """Apply the normalization ``form`` to each match of ``pattern``, or delete it for None."""
    for match in pattern.finditer(draft.text):
        if not draft.is_locked(*match.span()):
            yield Edit(*match.span(), match[0], unicodedata.normalize(form, match[0]) if form else "")  # type: ignore[arg-type]


def _unify_script(word: str, context: RepairContext) -> str:
    """Return ``word`` in the script of the language if it mixes scripts and each foreign letter has a look-alike."""
    if context.profile.script not in ("Latn", "Cyrl", "Grek") or "-" in word:
        return "-".join(_unify_script(part, context) for part in word.split("-")) if "-" in word else word
    is_native = _compile_script_pattern(context.profile.script).fullmatch
    choices = [[letter] if is_native(letter) else list(filter(is_native, get_lookalikes(letter))) for letter in word]
    spellings = list(map("".join, islice(product(*choices), MAX_SPELLINGS)))
    if not spellings or spellings == [word]:
        return word
    best = max(spellings, key=context.lexicon.get_log_frequency)
    # A foreign word or a symbol, as in "α particle" or "TNFα", is correct.
    native_count = sum(map(str.__eq__, word, best))
    is_mixed = native_count > 0 and len(word) > 1
    if is_mixed and (context.lexicon.is_word(best) or (native_count > 2 and word[1:].islower())):
        return best
    return best if context.profile.script == "Latn" and word in "аАІ" and context.lexicon.is_word(best) else word


@cache
def _compile_script_pattern(script: str) -> regex.Pattern[str]:
    return regex.compile(rf"[\p{{Script={script}}}\P{{L}}]")
