"""A wrong input-method conversion: Chinese or Japanese text that is typed with the same keys."""

import mmap
import re
from collections import Counter, defaultdict
from functools import cache, lru_cache
from pathlib import Path

from textattack_nmt.languages.japanese import convert_to_hiragana, get_japanese_reading, load_tagger
from textattack_nmt.languages.scripts import is_cjk
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType

# An input method offers the most frequent conversions first.
_CONVERSION_COUNT = 4
# The last code of the frequently used characters (level 1) in each national standard.
_LEVEL_1_LIMITS = {"gb2312": b"\xd7\xfe", "big5": b"\xc6\x7e", "euc_jp": b"\xcf\xfe"}
# The features of a common noun in the compiled IPA dictionary: its spelling and reading are the groups.
_NOUN_FEATURES = re.compile(r"名詞,(?:一般|サ変接続|形容動詞語幹|副詞可能),\*,\*,\*,\*,([^,]+),([^,]+),".encode())


def _is_frequent(character: str, encoding: str) -> bool:
    code = character.encode(encoding, errors="ignore")
    return len(code) == 2 and code <= _LEVEL_1_LIMITS[encoding]


def _get_pinyin(text: str) -> list[str]:
    from pypinyin import lazy_pinyin

    return lazy_pinyin(text)


@cache
def _index_characters_by_pinyin(encoding: str) -> dict[str, list[str]]:
    """Map each toneless syllable to its frequent characters, ordered by the number of phrases that contain them."""
    from pypinyin.phrases_dict import phrases_dict

    phrase_counts = Counter("".join(phrases_dict))
    characters = [character for character in map(chr, range(0x4E00, 0xA000)) if _is_frequent(character, encoding)]
    index = defaultdict(list)
    for character in sorted(characters, key=lambda character: -phrase_counts[character]):
        index[_get_pinyin(character)[0]].append(character)
    return dict(index)


@cache
def _index_nouns_by_reading() -> dict[str, list[str]]:
    """Map each hiragana reading to the nouns that have it and consist of frequent kanji."""
    index = defaultdict(set)
    with (
        Path(load_tagger().dictionary_info().filename).open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as dictionary,
    ):
        entries = [(spelling.decode(), reading.decode()) for spelling, reading in _NOUN_FEATURES.findall(dictionary)]
    for spelling, reading in entries:
        if all(character >= "一" and _is_frequent(character, "euc_jp") for character in spelling):
            index[convert_to_hiragana(reading)].add(spelling)
    return {reading: sorted(spellings) for reading, spellings in index.items()}


@lru_cache(maxsize=65_536)
def _get_chinese_homophones(word: str) -> list[str]:
    encoding = "gb2312" if all(character.encode("gb2312", errors="ignore") for character in word) else "big5"
    index = _index_characters_by_pinyin(encoding)
    return [
        word[:position] + other + word[position + 1 :]
        for position, (character, syllable) in enumerate(zip(word, _get_pinyin(word), strict=False))
        for other in index.get(syllable, [])[:_CONVERSION_COUNT]
        if other != character
    ]


@lru_cache(maxsize=65_536)
def _get_japanese_homophones(word: str) -> list[str]:
    """Return the nouns with the reading of ``word``, and the unconverted reading itself."""
    reading = get_japanese_reading(word)
    if reading == word:
        return []
    return [reading, *(noun for noun in _index_nouns_by_reading().get(reading, []) if noun != word)]


class HomophoneNoise(NoiseType):
    preserves_meaning = True

    def supports_language(self) -> bool:
        return not self.profile.is_typed_directly

    def perturb_text(self, old: str, random: HashRandom) -> str:
        if not is_cjk(old):
            return old
        get_homophones = _get_japanese_homophones if self.language == "ja" else _get_chinese_homophones
        return random.choice(get_homophones(old) or [old])

    def matches_edit(self, old: str, new: str) -> bool:
        if not (is_cjk(old) and is_cjk(new)):
            return False
        if self.language == "ja":
            return new in _get_japanese_homophones(old) or get_japanese_reading(old) == get_japanese_reading(new)
        return new in _get_chinese_homophones(old) or _get_pinyin(old) == _get_pinyin(new)
