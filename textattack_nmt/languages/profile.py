"""``LanguageProfile``: what CLDR, libraries and the files in ``data/`` say about one language."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache, reduce
from importlib.resources import files
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.localedata import locale_identifiers

from textattack_nmt.core.languages import SCRIPT_ALIASES, STANDARD_VARIETIES, get_base_language, parse_language
from textattack_nmt.core.records import LanguagePair, Span
from textattack_nmt.languages.dictionary import Dictionary
from textattack_nmt.languages.keyboards import compute_key_neighbours
from textattack_nmt.languages.names import NameClassifier, find_tagged_names
from textattack_nmt.languages.negation import Cues, NegationMatcher
from textattack_nmt.languages.numbers import NumberVocabulary, create_number_vocabulary
from textattack_nmt.languages.places import PlaceNames
from textattack_nmt.languages.scripts import is_cjk
from textattack_nmt.languages.sentences import find_sentence_spans

type Replacements = Mapping[str, Sequence[str]]


class LanguageProfile:
    """One language, script and region. ``tag`` is None for text in an unknown language, which counts as Latin script.

    Dictionaries, CLDR data and patterns load on first use.
    """

    def __init__(self, tag: str | None) -> None:
        self.tag, self.language = tag, get_base_language(tag)
        self.script, self.region = _infer_script(tag), parse_language(tag).territory if tag else None
        self._layers = self._read_layers()
        self.sections = sections = reduce(_merge_layer, self._layers)
        self.is_cased: bool = sections["is_cased"]
        self.is_spaced: bool = sections["is_spaced"]
        self.is_typed_directly: bool = sections["is_typed_directly"]
        self.has_delimited_words = self.is_spaced and not sections["attaches_particles"]
        self.has_han_numerals: bool = sections["has_han_numerals"]
        self.has_lookalikes: bool = sections["has_lookalikes"]
        self.has_accents: bool = sections["has_accents"]
        self.has_apostrophes: bool = sections["has_apostrophes"] or tag is None
        self.has_negation_cues = "negation" in sections
        self.length_ratio: float = sections["length_ratio"]
        self.clause_separator: str = sections["clause_separator"]
        self.sentence_separator: str = sections["sentence_separator"]
        self.segmenter: str = sections["segmenter"]
        self.bleu_tokenizer: str = sections["bleu_tokenizer"]
        self.keyboard: Sequence[str] = sections["keyboard"]
        self.abbreviations: Replacements = self.get_section("abbreviations")
        self.misspellings: Replacements = self.get_section("misspellings")
        self.identifier_label: str | None = sections.get("identifier_label", self.language)
        self._case_pairs = [(pair[0], pair[1]) for pair in sections["case_pairs"].split()]

    def __reduce__(self) -> tuple[Callable[[str | None], "LanguageProfile"], tuple[str | None]]:
        return get_profile, (self.tag,)

    def _read_layers(self) -> list[dict[str, Any]]:
        """Return the tables that apply, the most specific last. A language's file is written for its usual script."""
        defaults, language = read_toml("defaults.toml"), str(self.language)
        names = (STANDARD_VARIETIES.get(language), language, f"{language}-{self.script}", f"{language}-{self.region}")
        layers = [defaults["default"], *(read_toml(f"data/{name}.toml") for name in names)]
        layers.insert(1 if self.script == _infer_script(self.language) else 3, defaults.get(self.script, {}))
        return layers

    def get_section(self, name: str) -> Mapping[str, Any]:
        """Return the TOML table ``name``, which is empty if the profile lacks it."""
        return self.sections.get(name, {})

    def get_keyed_words(self, section: str) -> list[tuple[str, str]]:
        """Return each word of the word lists in the table ``section`` of every layer, after its key."""
        items = (item for layer in self._layers for item in layer.get(section, {}).items() if isinstance(item[1], str))
        return [(key, word.replace("_", " ")) for key, words in items for word in words.split()]

    @lru_cache(1024)  # noqa: B019
    def get_words(self, section: str, *keys: str) -> frozenset[str]:
        return frozenset(word for key, word in self.get_keyed_words(section) if key in keys)

    @cached_property
    def locale(self) -> Locale | None:
        """The CLDR data of the language and script. It ignores the region, since text need not follow it."""
        return (self.language and _load_locale(f"{self.language}_{self.script}")) or _load_locale(self.language)

    @cached_property
    def script_locales(self) -> list[Locale]:
        """The CLDR data of the language in each of its scripts."""
        names = sorted(name for name in locale_identifiers() if re.fullmatch(rf"{self.language}_[A-Z][a-z]{{3}}", name))
        names = [name for name in names if name[-4:] not in self.get_words("scripts", "rare") - {self.script}]
        return [locale for locale in map(_load_locale, [self.language, *names]) if locale]

    @cached_property
    def decimal_separator(self) -> str | None:
        """None if the separator is unknown, or varies by a region that ``tag`` does not state."""
        from babel.numbers import get_decimal_symbol

        general_locale = None if self.get_section("quantities").get("mixed_decimals") else self.locale
        locale = (_load_locale(f"{self.language}_{self.region}") if self.region else None) or general_locale
        return get_decimal_symbol(locale) if locale else None

    @cached_property
    def similar_languages(self) -> frozenset[str]:
        """The labels that the language identifier gives to correct text in this language."""
        groups = (group for group in map(str.split, self.sections["similar_languages"]) if self.language in group)
        return frozenset({str(self.identifier_label)}.union(*groups))

    @cached_property
    def key_neighbours(self) -> dict[str, str]:
        """Each letter's neighbours on ``keyboard``. Latin letters that it lacks have their QWERTY neighbours."""
        qwerty = compute_key_neighbours(read_toml("defaults.toml")["Latn"]["keyboard"], str.upper)
        return qwerty | compute_key_neighbours(self.keyboard, self.uppercase_text)

    def lowercase_text(self, text: str) -> str:
        for lowercase, uppercase in self._case_pairs:
            text = text.replace(uppercase, lowercase)
        return text.lower()

    def uppercase_text(self, text: str) -> str:
        for lowercase, uppercase in self._case_pairs:
            text = text.replace(lowercase, uppercase)
        return text.upper()

    def find_sentences(self, text: str) -> list[Span]:
        """Return the span of each sentence of ``text``, without the whitespace around it."""
        return find_sentence_spans(text, self.language or "en", self.get_words("sentences", "abbreviations"))

    @cached_property
    def dictionary(self) -> Dictionary:
        source = self.sections.get("dictionary_source", self.language)
        words = self.get_words("dictionary", "words", "fixed_words") | self.get_words("names", "function_words")
        words = words.union(*map(str.split, self.get_section("substitutes")))
        return Dictionary(source, words, self.get_words("dictionary", "clitics"))

    @property
    def has_dictionary(self) -> bool:
        return self.dictionary.is_available

    def is_word(self, word: str) -> bool:
        """Whether the dictionary has ``word``, as written or in lower case."""
        return word in self.dictionary or (bool(self._case_pairs) and self.lowercase_text(word) in self.dictionary)

    @cached_property
    def places(self) -> PlaceNames:
        return PlaceNames(self.locale, self.is_spaced)

    @cached_property
    def names(self) -> NameClassifier:
        return NameClassifier(self.get_words, self.dictionary, self.places.keys)

    def is_name(self, word: str, text: str = "", start: int | None = None) -> bool:
        """Whether ``word``, at the offset ``start`` of ``text`` or else at its first occurrence, may be a name."""
        if is_cjk(word):
            return word in find_tagged_names(text or word, self.segmenter)
        return self.names.is_name(word, text or word, max(text.find(word), 0) if start is None else start)

    @cached_property
    def _negation(self) -> NegationMatcher:
        return NegationMatcher(self.get_section("negation"), self.is_spaced)

    def is_negation(self, word: str) -> bool:
        return self._negation.is_negation(word)

    def find_negation_cues(self, text: str) -> Cues:
        return self._negation.find_cues(text)

    @cached_property
    def numbers(self) -> NumberVocabulary:
        return create_number_vocabulary(f"{self.language}_{self.script}", self.locale, self.get_section("numbers"))

    def is_number(self, word: str) -> bool:
        """Whether ``word`` has a numeric character, or is a number word."""
        return any(unicodedata.numeric(char, None) is not None for char in word) or self.numbers.is_number_word(word)


@cache
def get_profile(tag: str | None) -> LanguageProfile:
    """Return the profile of ``tag``, such as ``de``, ``zh-TW`` or ``srp_Latn``. Every valid tag has one."""
    return LanguageProfile(tag)


def get_side_profile(languages: LanguagePair, language: str | None) -> LanguageProfile:
    """Return the profile of the full tag that ``languages`` has for the base code ``language``."""
    tags = {languages.target: languages.target_tag, languages.source: languages.source_tag}
    return get_profile(tags.get(language, language))


def list_profile_tags() -> list[str]:
    """Return the tags that have a file in ``data/``."""
    return sorted(path.name.removesuffix(".toml") for path in files(__package__).joinpath("data").iterdir())


def _load_locale(identifier: str | None) -> Locale | None:
    with suppress(UnknownLocaleError, ValueError):
        return Locale.parse(identifier) if identifier else None
    return None


def _merge_layer(base: dict[str, Any], layer: dict[str, Any]) -> dict[str, Any]:
    return base | {key: base.get(key, {}) | value if isinstance(value, dict) else value for key, value in layer.items()}


def _infer_script(tag: str | None) -> str:
    """Return the ISO 15924 code of the script that ``tag`` states or implies."""
    script = (tag and parse_language(tag).prefer_macrolanguage().maximize().script) or "Latn"
    return SCRIPT_ALIASES.get(script, script)


@cache
def read_toml(name: str) -> dict[str, Any]:
    """Return the file ``name`` of this package, which is empty if it does not exist."""
    path = files(__package__).joinpath(name)
    return tomllib.loads(path.read_text("utf-8")) if path.is_file() else {}
