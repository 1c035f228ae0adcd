"""Whether a word is part of a name: by its capital letter where that is evidence, and otherwise by dictionaries."""

from collections.abc import Callable, Container
from functools import lru_cache

import regex

from textattack_nmt.languages.dictionary import Dictionary, is_english_name
from textattack_nmt.languages.japanese import tag_japanese
from textattack_nmt.languages.scripts import UNSPACED_SCRIPTS, lowercase_text

NAME_PART = regex.compile(rf"[[\p{{L}}\p{{M}}]--[{UNSPACED_SCRIPTS}]]+|[\p{{Katakana}}ー]+", regex.V1)
_SENTENCE_START = regex.compile(r"""(?r)(?:^|[.!?:;…"“„«»‘(\[¿¡•–—|]|\s['-])[\s\W]*""")
_PREVIOUS_WORD = regex.compile(r"(?r)(\p{L}++)(\.?) ")
_MIN_COMPOUND_HEAD_LENGTH = 5


class NameClassifier:
    """Applies a profile's ``[names]`` table.

    Where a capital is no evidence, ``may_be_name`` and ``may_be_common_word`` can both be true. Protection asks the
    first and the name detector the second, so that neither acts on an uncertain word.
    """

    def __init__(
        self, get_words: Callable[..., frozenset[str]], dictionary: Dictionary, places: Container[str]
    ) -> None:
        self.dictionary, self.places, self.abbreviations = dictionary, places, get_words("sentences", "abbreviations")
        self.titles, self.noun_suffixes = get_words("names", "titles"), get_words("names", "noun_suffixes")
        self.function_words, self.homographs = get_words("names", "function_words"), get_words("names", "homographs")
        self.ignored_words = frozenset(map(str.lower, get_words("names", "ignored", "titles")))

    def is_ambiguous(self, word: str, text: str, start: int) -> bool:
        """Whether ``word``, at the offset ``start`` of ``text``, would have its capitals as a common word too."""
        if not word.istitle():
            return _is_uppercase(text)
        if self.noun_suffixes or _is_headline(text):
            return True
        if not _SENTENCE_START.match(text, 0, start):
            return False
        previous = match[1] if (match := _PREVIOUS_WORD.match(text, 0, start)) else ""
        return not (previous in self.abbreviations or (len(previous) == 1 and previous.isupper()))

    def is_name(self, word: str, text: str, start: int) -> bool:
        """Whether a part of ``word``, such as "Europe" in "l'Europe", may be a name."""
        if word == text.strip() and word.istitle() and self.dictionary.excludes_names:
            return word not in self.dictionary  # A label such as "Welcome".
        return any(self._is_name_part(part[0], text, start + part.start()) for part in NAME_PART.finditer(word))

    def _is_name_part(self, word: str, text: str, start: int) -> bool:
        if word == word.lower() or word.lower() in self.ignored_words:
            return False
        if not self.is_ambiguous(word, text, start) or self.may_be_name(word[0] + lowercase_text(word[1:])):
            return True
        # A surname such as "Fischer" is also a noun.
        previous = _PREVIOUS_WORD.match(text, 0, start) if self.noun_suffixes else None
        if not previous or not previous[1].istitle():
            return False
        if previous[2]:
            return previous[1] in self.abbreviations
        return previous[1] in self.titles or self.may_be_name(previous[1])

    @lru_cache(16_384)  # noqa: B019
    def may_be_name(self, word: str) -> bool:
        """False if the capitalized ``word`` is in the dictionary only as a common word."""
        lowercase = lowercase_text(word)
        if lowercase in self.function_words:
            return False
        if lowercase in self.homographs or self._is_known_name(word):
            return True
        if any(map(self._is_common_noun, self._list_compound_heads(word))):
            return False
        return lowercase not in self.dictionary or (self.dictionary.get_lemma(word) or "")[:1].isupper()

    def may_be_common_word(self, word: str) -> bool:
        """False if the capitalized ``word`` is a known name, or if the dictionary lacks it and its last part."""
        if self.dictionary.excludes_names:
            return word in self.dictionary
        if self._is_known_name(word):
            return False
        heads = (word, *self._list_compound_heads(word))
        return not self.dictionary.is_available or any(head in self.dictionary for head in heads)

    def _is_known_name(self, word: str) -> bool:
        return word in self.places or (len(word) > 3 and is_english_name(word))

    def _list_compound_heads(self, word: str) -> list[str]:
        """Return ``word`` and its possible last parts, in a language that capitalizes nouns."""
        starts = (0, *range(3, len(word) - _MIN_COMPOUND_HEAD_LENGTH + 1)) if self.noun_suffixes else ()
        return [word[start:].title() for start in starts]

    def _is_common_noun(self, word: str) -> bool:
        """A name takes no ending except the genitive -s, so a word with another inflected form is a common noun."""
        lemma = self.dictionary.get_lemma(word)
        if lemma is None or word not in (lemma, f"{lemma}s"):
            return lemma is not None
        return any(self.dictionary.get_lemma(lemma + suffix) == lemma for suffix in self.noun_suffixes)


@lru_cache(2048)
def find_tagged_names(text: str, segmenter: str) -> frozenset[str]:
    """Return the Chinese or Japanese words of ``text`` that the dictionary of ``segmenter`` tags as proper nouns."""
    if segmenter == "mecab":
        return frozenset(word for word, features in tag_japanese(text) if features[:2] == ["名詞", "固有名詞"])
    import rjieba

    return frozenset(word for word, tag in rjieba.tag(text) if tag.startswith(("nr", "ns", "nt", "nz")))


@lru_cache(2048)
def _is_headline(text: str) -> bool:
    long_words = [word for word in NAME_PART.findall(text) if len(word) > 3]
    return len(long_words) > 3 and sum(word[0].isupper() for word in long_words) > 0.8 * len(long_words)


@lru_cache(2048)
def _is_uppercase(text: str) -> bool:
    """One word in capitals is more often an acronym."""
    return text.isupper() and len(text.split()) > 1
