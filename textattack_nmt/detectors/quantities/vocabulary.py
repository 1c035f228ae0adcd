"""The number words, scale words, months and weekdays of a language, mostly from Unicode CLDR."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache

from babel import Locale, UnknownLocaleError
from babel.localedata import locale_identifiers
from babel.numbers import get_decimal_symbol
from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError

from textattack_nmt.core.languages import get_base_language, parse_language
from textattack_nmt.detectors.rule_words import get_setting
from textattack_nmt.detectors.tokens import lowercase_text, split_tokens

# Words that imply a number and are not in CLDR's spell-out rules. A translation may state the number.
_IMPLIED_NUMBERS = {
    "en": """0:no,none,nil,love,zero,midnight,goalless 9:sept 0.5:half,halves,halved
        2:both,twice,double,doubled,doubling,couple,couples,pair,twin,
        twins,dual,duo,bilateral,fortnight,half,again 3:thrice,triple,tripled,trio,treble,trilateral 4:quarter,quarters,
        quadruple,quartet 10:decade,decades,tens,teen,teens,teenage,teenager,teenagers
        12:dozen,dozens,noon,midday,midnight 14:fortnight
        15:quarter,fortnight 20:twenties 24:midnight,clock 25:quarter 30:thirties,half 40:forties 45:quarter
        50:fifties,half 60:sixties 70:seventies 80:eighties 90:nineties 100:century,centuries,centenary,hundreds
        1000:millennium,thousands""",
    "de": """0.5:halb,halbe,halben,halbes,halber,hälfte 1.5:anderthalb,eineinhalb
        2:beide,beiden,beides,doppelt,doppelte,
        paar,hälfte 3:drittel 4:viertel 6:halbjahr,halbes,halben 10:jahrzehnt,jahrzehnts,jahrzehnte,jahrzehnten
        12:dutzend,mittag,mitternacht 15:viertel,viertelstunde 30:halb,halbe,halben 45:dreiviertelstunde 50:hälfte""",
    "fr": """0.5:demi,demie,moitié 2:double,couple,paire,second,seconde,moitié 3:tiers,triple 4:quart,quarts
        10:dizaine,dizaines,décennie 12:douzaine,midi,minuit 15:quart,quinzaine 20:vingtaine 30:demi,demie,trentaine
        50:moitié 100:centaine,siècle 70:septante 80:huitante 90:nonante""",
    "es": """0.5:medio,media,mitad 2:ambos,ambas,doble,par 3:tercio,triple 10:década,decena
        12:docena,mediodía,medianoche
        15:cuarto,quincena 30:media 50:mitad 100:siglo,centenar""",
    "it": "0.5:mezzo,mezza,metà 2:entrambi,entrambe,doppio,paio 10:decennio,decina 12:dozzina,mezzogiorno 100:secolo",
    "pt": "0.5:meio,meia,metade 2:ambos,ambas,dobro 10:década 12:dúzia 100:século",
    "ro": "0.5:jumătate 2:ambele,ambii,dublu 10:deceniu 100:secol",
    "ru": """0.5:половина,половиной,половину 1.5:полтора,полутора 2:оба,обе,обоих,двое,дважды 3:трое,троих
        4:четверо 5:пятеро""",
    "pl": "0.5:pół 1.5:półtora 2:oba,obie,obu,dwoje 3:troje 4:czworo",
    "cs": "0.5:půl 2:oba,obě,obou,dvou,dvěma 3:tří,třech,třemi 4:čtyř,čtyřech,čtyřmi 5:pěti 9:devíti 10:deseti",
    "hi": "0.5:आधा,आधे,आधी 1.5:डेढ़ 2:दोनों 2.5:ढाई 5:पांच 6:छः,छ 10:दशक 12:दर्जन",
    "zh": "0.5:半 2:双,雙,俩 6:半 30:半 50:半 15:刻",
    "ja": "0.5:半 2:両,双 6:半 30:半 50:半",
}
# Number words that are more often something else, such as "new" or "you are".
_HOMOGRAPHS = {
    "de": "acht elf", "fr": "neuf cent cents", "it": "sei venti", "pt": "dezena", "ro": "nouă noua opt mie", "hi": "दो",
    "nl": "acht", "sv": "sex", "da": "ni", "ca": "nou set", "tr": "yüz altı bin", "fi": "kuusi", "ru": "семью сорока",
}  # fmt: skip
_EXTRA_SCALES = {
    "en": {"mn": 1e6, "mln": 1e6, "bn": 1e9, "bln": 1e9, "tn": 1e12, "trn": 1e12, "lakh": 1e5, "crore": 1e7},
    "es": {"millardo": 1e9, "millardos": 1e9},
    "it": {"mila": 1e3, "mld": 1e9},
} | {
    # CLDR has only the Indian scales, such as lakh, for these.
    language: dict(zip(words.split(), (1e6, 1e9, 1e12), strict=True))
    for language, words in {
        "hi": "मिलियन बिलियन ट्रिलियन", "mr": "मिलियन बिलियन ट्रिलियन", "ne": "मिलियन बिलियन ट्रिलियन",
        "bn": "মিলিয়ন বিলিয়ন ট্রিলিয়ন", "gu": "મિલિયન બિલિયન ટ્રિલિયન",
        "pa": "ਮਿਲੀਅਨ ਬਿਲੀਅਨ ਟ੍ਰਿਲੀਅਨ", "ur": "ملین بلین ٹریلین",
    }.items()
}  # fmt: skip
_RANGE = (*range(101), *range(200, 1000, 100))


@dataclass(frozen=True)
class NumberVocabulary:
    """Keys are lower case, and the tokens of a phrase are joined by spaces."""

    cardinals: dict[str, int]
    ordinals: dict[str, int]
    homographs: frozenset[str]
    implied_numbers: dict[str, list[float]]
    scales: dict[str, float]
    months: dict[str, int]
    weekdays: dict[str, int]
    first_tokens: frozenset[str]
    # The first tokens of the phrases that can be an error: not "one", "half" or a bare "million".
    significant_tokens: frozenset[str]


@cache
def load_locale(language: str | None) -> Locale | None:
    with suppress(UnknownLocaleError, ValueError):
        return Locale.parse(language) if language else None
    return None


@cache
def load_script_locales(tag: str | None) -> list[Locale]:
    """Return the locale of the language of ``tag`` in each of its scripts."""
    language = get_base_language(tag)
    names = [name for name in locale_identifiers() if re.fullmatch(rf"{language}_[A-Z][a-z]{{3}}", name)]
    locales = map(load_locale, [language, *sorted(names)] if language != "en" else [language])
    return [locale for locale in locales if locale]


@cache
def get_decimal_separator(tag: str | None) -> str | None:
    """Return the separator of the locale ``tag``, or None if it is unknown or varies by an unstated region."""
    language, region = get_base_language(tag), parse_language(tag).territory if tag else None
    regional_locale = load_locale(f"{language}_{region}") if region else None
    locale = regional_locale or (None if get_setting(tag, "mixed_decimals") else load_locale(language))
    return get_decimal_symbol(locale) if locale else None


@cache
def load_number_vocabulary(language: str | None) -> NumberVocabulary:
    cardinals: dict[str, int] = {}
    ordinals: dict[str, int] = {}
    for value in _RANGE:
        for is_ordinal, spelling in _spell_number(value, language):
            (ordinals if is_ordinal else cardinals).setdefault(" ".join(split_tokens(spelling)), value)
    implied_numbers: dict[str, list[float]] = {}
    for number, words in re.findall(r"([\d.]+):([^\d]+)", _IMPLIED_NUMBERS.get(language or "", "")):
        for word in words.replace(",", " ").split():
            implied_numbers.setdefault(word, []).append(float(number))
    locale = load_locale(language)
    scales = dict(_read_scales(locale)) | _EXTRA_SCALES.get(language or "", {}) if locale else {}
    months, weekdays = (_read_names(locale, field) if locale else {} for field in ("months", "days"))
    for index, name in locale.months["format"]["abbreviated"].items() if locale else ():
        if len(tokens := split_tokens(name)) == 1 and len(tokens[0]) > 2 and tokens[0] not in months:
            implied_numbers.setdefault(tokens[0], []).append(index)
    for phrase, value in list(cardinals.items()):
        if value == 100:  # "one hundred"
            cardinals.setdefault(phrase.rpartition(" ")[2], 100)
    cardinals.pop("", None)
    ordinals.pop("", None)
    phrases = [*cardinals, *ordinals, *implied_numbers, *scales, *months, *weekdays]
    significant_phrases = [
        *months,
        *weekdays,
        *(phrase for phrase, value in (cardinals | ordinals).items() if value > 1),
    ]
    return NumberVocabulary(
        cardinals, ordinals, frozenset(_HOMOGRAPHS.get(language or "", "").split()), implied_numbers, scales, months,
        weekdays, frozenset(phrase.partition(" ")[0] for phrase in phrases),
        frozenset(phrase.partition(" ")[0] for phrase in significant_phrases),
    )  # fmt: skip


@lru_cache(4096)
def get_spellings(value: int, language: str | None) -> frozenset[str]:
    """Return every cardinal, ordinal and year form of ``value``, in lower case."""
    return frozenset(spelling for _, spelling in _spell_number(value, language))


@cache
def _load_engine(language: str | None) -> RbnfEngine | None:
    return RbnfEngine.for_language(language) if language in RbnfEngine.get_supported_languages() else None


def _spell_number(value: int, language: str | None) -> Iterator[tuple[bool, str]]:
    """Yield whether each spelling of ``value`` is an ordinal, and the spelling."""
    engine = _load_engine(language)
    if engine is None:
        return
    for ruleset in engine.rulesets:
        if ruleset.startswith("spellout") and "financial" not in ruleset:
            # Some rule sets do not cover every value.
            with suppress(RbnfError, RecursionError, ValueError):
                spelling = engine.format_number(value, ruleset_names=[ruleset]).text
                if not any(map(str.isdigit, spelling)):
                    yield "ordinal" in ruleset, lowercase_text(spelling).replace("\xad", "")


def _read_scales(locale: Locale) -> Iterator[tuple[str, float]]:
    """Read words such as "million" from the compact number patterns, where 10,000,000 is "00 million"."""
    for patterns_by_plural in locale.compact_decimal_formats.values():
        for patterns in patterns_by_plural.values():
            for magnitude, pattern in patterns.items():
                tokens, zero_count = split_tokens(pattern.pattern), pattern.pattern.partition(";")[0].count("0")
                # A single Latin letter is as often a unit.
                if len(tokens) == 1 and zero_count and not (len(tokens[0]) == 1 and tokens[0].isascii()):
                    yield tokens[0], int(magnitude) / 10 ** (zero_count - 1)


def _read_names(locale: Locale, field: str) -> dict[str, int]:
    """Map the full names in the calendar ``field`` to their indices. Names that are numbered are left out."""
    return {
        " ".join(split_tokens(name)): index
        for widths in getattr(locale, field).values()
        for index, name in widths["wide"].items()
        if len(split_tokens(name)) == 1 and not any(map(str.isdigit, name))
    }
