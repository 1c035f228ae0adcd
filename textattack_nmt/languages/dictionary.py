"""Whether a string is a word of a language. The sources are dictionaries, since frequency lists contain typos."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

from textattack_nmt.languages.japanese import is_japanese_word
from textattack_nmt.languages.scripts import is_cjk


@dataclass(frozen=True, eq=False)
class Dictionary:
    """``source`` is lemminflect, jieba, mecab or a simplemma language code. ``words`` are added to its entries."""

    source: str | None
    words: frozenset[str] = frozenset()
    clitics: frozenset[str] = frozenset()

    @property
    def is_available(self) -> bool:
        return self.source in ("lemminflect", "jieba", "mecab") or bool(_load_lemmas(self.source))

    @property
    def excludes_names(self) -> bool:
        """Whether every entry is a common word. The other sources also list names, some in lower case."""
        return self.source == "lemminflect"

    @lru_cache(maxsize=65_536)  # noqa: B019
    def __contains__(self, word: str) -> bool:
        """Whether ``word`` is an entry, as written, in lower case or capitalized."""
        if is_cjk(word):
            return is_japanese_word(word) if self.source == "mecab" else _is_chinese_word(word)
        word = word.replace("’", "'")
        stem, _, clitic = word.rpartition("'")
        if word.lower() in self.words or (stem and clitic.lower() in self.clitics and stem in self):
            return True
        if self.source == "lemminflect":
            # simplemma's English dictionary includes obsolete spellings and misspellings ("ther", "similiar").
            import lemminflect  # Slow to import, and it imports spaCy if that is installed.

            return len(word) > 1 and bool(lemminflect.getAllLemmas(word.lower()))
        return any(map(self.get_lemma, {word, word.lower(), word[:1] + word[1:].lower()}))

    def get_lemma(self, word: str) -> str | None:
        """Return the lemma of ``word`` in simplemma's data, whose keys are case-sensitive."""
        lemmas = _load_lemmas("en" if self.source == "lemminflect" else self.source)
        return lemmas.get(word) if lemmas else None


@lru_cache(maxsize=65_536)
def is_english_name(word: str) -> bool:
    """Whether the English dictionary has the capitalized ``word``, and no common word of that spelling."""
    english = Dictionary("en")
    return english.get_lemma(word) is not None and (english.get_lemma(word.lower()) or word)[0].isupper()


def _is_chinese_word(word: str) -> bool:
    import rjieba

    return len(rjieba.cut(word, False)) == 1  # Without the HMM, which joins unknown characters.


@cache
def _load_lemmas(code: str | None) -> Mapping[str, str] | None:
    from simplemma.strategies.dictionaries import StreamDictionaryFactory

    try:
        return StreamDictionaryFactory().get_dictionary(str(code))
    except ValueError:
        return None
