"""Whether a string is a word of a language. The sources are dictionaries, since frequency lists contain typos."""

from collections.abc import Mapping
from functools import cache, lru_cache

from textattack_nmt.text.japanese import is_japanese_word
from textattack_nmt.text.lexicon import NEGATIONS, NUMBERS
from textattack_nmt.text.segmentation import is_cjk

_SIMPLEMMA_CODES = {"no": "nb", "hr": "hbs", "bs": "hbs", "sr": "hbs", "fil": "tl"}
_OTHER_ENGLISH_WORDS = frozenset(
    "not non nor neither none nobody cannot without yes oh hey whoever whereas onto".split()
)


def has_dictionary(language: str | None) -> bool:
    return language in ("en", "ja", "zh") or _load_word_forms(language) is not None


@lru_cache(maxsize=65_536)
def is_dictionary_word(word: str, language: str | None) -> bool:
    """Whether ``word`` is in the dictionary of ``language``, as written or in lower case."""
    if is_cjk(word):
        return is_japanese_word(word) if language == "ja" else _is_chinese_word(word)
    word = word.replace("’", "'")
    if language == "en":
        # simplemma's English dictionary includes obsolete spellings and misspellings ("ther", "similiar").
        return _is_english_word(word.lower())
    forms = _load_word_forms(language) or {}
    return any(forms.get(spelling) is not None for spelling in {word, word.lower(), word[:1] + word[1:].lower()})


@lru_cache(maxsize=65_536)
def is_english_name(word: str) -> bool:
    """Whether the English dictionary has the capitalized ``word``, and not its lower-case form."""
    forms = _load_word_forms("en") or {}
    return forms.get(word) is not None and forms.get(word.lower()) is None


def _is_english_word(word: str) -> bool:
    from textattack_nmt.text.english import CLOSED_CLASS, is_open_class_word

    stem, _, clitic = word.rpartition("'")
    if stem and clitic in ("s", "re", "ve", "ll", "d", "m", "t"):
        return stem in (*NEGATIONS["en"], "can", "won") if clitic == "t" else _is_english_word(stem)
    if len(word) == 1:
        return word in ("a", "i")
    is_listed = word in CLOSED_CLASS or word in NUMBERS["en"] or word in _OTHER_ENGLISH_WORDS
    return is_listed or is_open_class_word(word)


def _is_chinese_word(word: str) -> bool:
    import rjieba

    return len(rjieba.cut(word, False)) == 1  # Without the HMM, which joins unknown characters.


@cache
def _load_word_forms(language: str | None) -> Mapping[str, str] | None:
    from simplemma.strategies.dictionaries import StreamDictionaryFactory

    if language is None:
        return None
    try:
        return StreamDictionaryFactory().get_dictionary(_SIMPLEMMA_CODES.get(language, language))
    except ValueError:
        return None
