"""Word frequencies from wordfreq, the words near a misspelling, and the probability of an unlisted word."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import islice
from math import inf, log

import regex
import wordfreq
from rapidfuzz import process
from rapidfuzz.distance import OSA

from textattack_nmt.languages.profile import LanguageProfile, get_profile
from textattack_nmt.text.noise.types.accent import remove_accents

# The most frequent words, which are also found at a distance of two edits, as anagrams and without their accents.
INDEXED_WORD_COUNT = 60_000
# The frequency of a dictionary word that the frequency list lacks.
UNLISTED_LOG_FREQUENCY = log(2e-8)
# A frequency list has typos, and a dictionary has gaps. Above this frequency a string is a word in any case.
COMMON_LOG_FREQUENCY = log(2e-5)
FUNCTION_WORD_LOG_FREQUENCY = log(5e-4)
NOVEL_WORD_LOG_RATE = log(0.01)
MIN_COMPOUND_PART_LENGTH, COMPOUND_PART_LOG_FREQUENCY = 5, log(1e-6)
NGRAM_ORDER, NGRAM_SMOOTHING = 4, 4.0
_WORD = regex.compile(r"[\p{L}\p{M}']+")


class Lexicon:
    """Keys are case-folded, as in wordfreq. A language without a frequency list has only its dictionary."""

    def __init__(self, profile: LanguageProfile) -> None:
        self.profile = profile
        self.frequency_list: str = profile.get_section("guard").get("frequency_list", profile.language)
        self.has_open_compounds: bool = profile.get_section("guard").get("has_open_compounds", False)
        self.has_frequencies = self.frequency_list in wordfreq.available_languages()

    @cached_property
    def frequencies(self) -> dict[str, float]:
        return wordfreq.get_frequency_dict(self.frequency_list) if self.has_frequencies else {}

    def create_key(self, word: str) -> str:
        return self.profile.lowercase_text(word).casefold().replace("’", "'")

    @lru_cache(maxsize=65_536)  # noqa: B019
    def get_log_frequency(self, word: str) -> float:
        """Return the log frequency of ``word`` in any case, or ``-inf`` if neither source has it."""
        if frequency := self.frequencies.get(self.create_key(word)):
            return log(frequency)
        return UNLISTED_LOG_FREQUENCY if self.profile.is_word(word) else -inf

    def is_word(self, word: str) -> bool:
        return self.profile.is_word(word) or (len(word) > 2 and self.get_log_frequency(word) > COMMON_LOG_FREQUENCY)

    @lru_cache(maxsize=16_384)  # noqa: B019
    def is_compound(self, word: str) -> bool:
        """Whether ``word`` consists of two long words, in a language that writes compounds without a space."""
        if self.has_open_compounds:
            return False
        indices = range(MIN_COMPOUND_PART_LENGTH, len(word) - MIN_COMPOUND_PART_LENGTH + 1)
        splits = ((head, word[index:]) for index in indices for head in (word[:index], word[:index].removesuffix("s")))
        return any(min(map(self.get_log_frequency, parts)) > COMPOUND_PART_LOG_FREQUENCY for parts in splits)

    def is_foreign_name(self, word: str) -> bool:
        """Whether the English list, which has the most names, has ``word`` as often as the list of this language."""
        english = load_lexicon(get_profile("en"))
        key = self.create_key(word)
        return self.frequency_list != "en" and english.frequencies.get(key, 0) > self.frequencies.get(key, 0) / 2

    def has_foreign_letter(self, word: str) -> bool:
        """Whether ``word`` has a letter that is in none of the frequent words, and so is no typo of one."""
        return not word.isascii() and any(
            item.isalpha() and item not in self._alphabet for item in self.create_key(word)
        )

    def find_neighbours(self, word: str) -> set[str]:
        """Return the lower-case words within one edit of ``word``, and more distant ones if it is no word itself."""
        key = self.create_key(word)
        keys = self.frequencies.keys() & self._generate_single_edits(key)
        keys.update(self._similar_words.get(remove_accents(key), ()))
        if not self.is_word(word):
            keys.update(self._similar_words.get(compute_anagram_key(key), ()))
            for length in range(len(key) - 2, len(key) + 3) if len(key) > 4 else ():
                choices = self._words_by_length.get(length, ())
                keys.update(match[0] for match in process.extract(key, choices, scorer=OSA.distance, score_cutoff=2))
        return {self._unfold_key(other, word) for other in keys - {key}}

    def estimate_novel_log_probability(self, word: str) -> float:
        """Return the log probability of ``word`` as an unlisted word or name, from a character n-gram model."""
        counts, text = self._ngram_counts, self._pad_key(self.create_key(word))
        total = NOVEL_WORD_LOG_RATE
        for index in range(NGRAM_ORDER - 1, len(text)):
            probability = 1 / 30
            for start in range(index - 1, index - NGRAM_ORDER, -1):
                count, context_count = counts[text[start : index + 1]], counts[text[start:index]]
                probability = (count + NGRAM_SMOOTHING * probability) / (context_count + NGRAM_SMOOTHING)
            total += log(probability)
        return total

    def _generate_single_edits(self, key: str) -> Iterator[str]:
        for index in range(len(key) + 1):
            head, tail = key[:index], key[index:]
            yield head + tail[1:]
            yield head + tail[1:2] + tail[:1] + tail[2:]
            for letter in self._alphabet:
                yield head + letter + tail
                yield head + letter + tail[1:]

    def _unfold_key(self, key: str, typed_word: str) -> str:
        """Undo what case folding does to "ß" and to a final sigma."""
        key = key[:-1] + "ς" if key.endswith("σ") else key
        unfolded = key.replace("ss", "ß")
        prefers_unfolded = "ß" in typed_word or not self.profile.is_word(key)
        return unfolded if unfolded != key and prefers_unfolded and self.profile.is_word(unfolded) else key

    @cached_property
    def _indexed_words(self) -> list[str]:
        return list(filter(_WORD.fullmatch, islice(self.frequencies, INDEXED_WORD_COUNT)))

    @cached_property
    def _alphabet(self) -> str:
        return "".join(set("".join(self._indexed_words[:5000])) - {"'"})

    @cached_property
    def _words_by_length(self) -> dict[int, list[str]]:
        groups = defaultdict(list)
        for word in self._indexed_words:
            groups[len(word)].append(word)
        return groups

    @cached_property
    def _similar_words(self) -> dict[str, list[str]]:
        """Map anagram keys, and spellings without accents, to words."""
        groups = defaultdict(list)
        for word in self._indexed_words:
            groups[compute_anagram_key(word)].append(word)
            if not word.isascii():
                groups[remove_accents(word)].append(word)
        return groups

    @cached_property
    def _ngram_counts(self) -> Counter[str]:
        text = "".join(map(self._pad_key, self._indexed_words))
        counts = Counter(text[index : index + NGRAM_ORDER] for index in range(len(text) - NGRAM_ORDER + 1))
        for ngram, count in list(counts.items()):
            for length in range(1, NGRAM_ORDER):
                counts[ngram[:length]] += count
        return counts

    @staticmethod
    def _pad_key(key: str) -> str:
        return "^" * (NGRAM_ORDER - 1) + key + "$"


def compute_anagram_key(word: str) -> str:
    """Words with the same first letter, last letter and set of inner letters have the same key."""
    return f"{word[:1]} {''.join(sorted(word[1:-1]))} {word[-1:]}"


@cache
def load_lexicon(profile: LanguageProfile) -> Lexicon:
    return Lexicon(profile)
