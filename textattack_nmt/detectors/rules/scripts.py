"""Whether a translation is written in the script that its locale requires."""

import re
from functools import cache, lru_cache

import regex

from textattack_nmt.core.languages import get_base_language, parse_language
from textattack_nmt.detectors.tokens import split_tokens
from textattack_nmt.languages.profile import get_profile

# ISO 15924 codes that are not Unicode scripts.
_COMPOSITE_SCRIPTS = {
    "Hans": ["Hani"], "Hant": ["Hani"], "Jpan": ["Hani", "Hira", "Kana"], "Kore": ["Hang", "Hani"],
    "Aran": ["Arab"],
}  # fmt: skip
# The national character sets: a character that only one of them has is specific to its script.
_CHINESE_ENCODINGS = {"Hans": "gb2312", "Hant": "cp950"}
MIN_FOREIGN_LETTERS = 4
MIN_VARIANT_FRACTION = 0.15
_LATIN = regex.compile(r"\p{Latin}")
_HAN = re.compile(r"[\u3400-\u9fff]")


@cache
def get_stated_script(tag: str) -> str | None:
    """Return the script that ``tag`` states, or that its region implies for Chinese."""
    language = parse_language(tag).prefer_macrolanguage()
    is_implied = language.territory and get_base_language(tag) == "zh"
    return language.maximize().script if is_implied else language.script


@cache
def compile_foreign_letter(tag: str) -> regex.Pattern[str] | None:
    """Match a letter in none of the scripts of ``tag``. Return None if CLDR does not know the language's scripts."""
    profile = get_profile(tag)
    scripts: set[str | None] = {profile.script}
    if not get_stated_script(tag):
        if not profile.script_locales:
            return None
        scripts |= {locale.script for locale in profile.script_locales} | profile.get_words("scripts", "other")
    names = [name for script in scripts if script for name in _COMPOSITE_SCRIPTS.get(script, [script])]
    classes = "".join(rf"\p{{Script={name}}}" for name in ["Zyyy", *sorted(names)])
    try:
        return regex.compile(rf"[^\P{{L}}{classes}]")
    except regex.error:  # A script variant, such as Latf.
        return None


def has_wrong_script(source: str, translation: str, tag: str) -> bool:
    """Latin words that come from ``source``, such as names and commands, are right in every script."""
    script = get_stated_script(tag)
    if script in _CHINESE_ENCODINGS and _has_other_chinese_script(translation, script):
        return True
    pattern = compile_foreign_letter(tag)
    if pattern is None or not pattern.search("".join(set(translation))):
        return False
    tokens = split_tokens(translation)
    expected_count = sum(len(token) for token in tokens if not pattern.search(token))
    if expected_count and all(_LATIN.match(letter) for letter in pattern.findall(translation)):
        return False
    source_tokens = set(split_tokens(source))
    foreign_tokens = [token for token in tokens if pattern.search(token)]
    if all(map(_LATIN.match, foreign_tokens)):
        source_text = "".join(split_tokens(source))
        new_tokens = [token for token in foreign_tokens if len(token) > 2 and token not in source_text]
        # A name in another script may be translated by its Latin spelling.
        is_name = len(tokens) <= 2 and not _LATIN.search(source)
        return not is_name and len("".join(new_tokens)) >= max(MIN_FOREIGN_LETTERS, len("".join(tokens)) / 2)
    # A text in another script can quote a word, but cannot be one: it is at least transliterated.
    is_copy = set(tokens) == source_tokens and not expected_count
    foreign_count = sum(len(token) for token in foreign_tokens if is_copy or token not in source_tokens)
    return foreign_count > max(1, expected_count)


def _has_other_chinese_script(translation: str, script: str) -> bool:
    variants = [*map(_get_chinese_script, _HAN.findall(translation))]
    expected_count = variants.count(script)
    other_count = len(variants) - expected_count - variants.count(None)
    if other_count <= expected_count:
        return False
    # One rare character, as in a name, can be in the other character set only.
    return other_count > 1 or other_count >= MIN_VARIANT_FRACTION * len(variants)


@lru_cache(16_384)
def _get_chinese_script(character: str) -> str | None:
    """Return ``Hans`` or ``Hant`` if ``character`` is used in only one of them."""
    scripts = [script for script, encoding in _CHINESE_ENCODINGS.items() if character.encode(encoding, "ignore")]
    return scripts[0] if len(scripts) == 1 else None
