"""Language codes: the base language of a code, and the model tag that names the same language."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import langcodes

from textattack_nmt.core.errors import InputError

# M2M-100 abbreviates Northern Sotho to a code that ISO 639 lacks.
NONSTANDARD_CODES = {"ns": "nso"}
# Standard varieties that models list in place of the macrolanguage, and that CLDR does not map to it.
STANDARD_VARIETIES = {"fuv": "ff", "nb": "no", "pbt": "ps", "quy": "qu", "taq": "tmh"}
# NLLB writes kor_Hang; the default script of Korean is Kore, which is Hang plus Han.
SCRIPT_ALIASES = {"Hang": "Kore"}


@cache
def parse_language(code: str) -> langcodes.Language:
    """Parse a BCP 47 tag or a model's spelling of one, such as ``zho_Hant``; raise ``InputError`` if it is invalid."""
    try:
        language = langcodes.Language.get(NONSTANDARD_CODES.get(code.lower(), code))
    except ValueError:
        language = None
    if language is None or not language.language or not language.is_valid():
        raise InputError(f"unknown language {code!r}; use a code such as en, de, zh or eng_Latn")
    return language


@cache
def get_base_language(code: str | None) -> str | None:
    """Return ``zh`` for ``zh``, ``ZH-TW``, ``cmn`` and ``zho_Hans`` alike."""
    return None if code is None else parse_language(code).prefer_macrolanguage().language


def get_english_name(code: str) -> str:
    from babel import Locale

    names, language = Locale("en").languages, parse_language(code)
    # langcodes knows more languages than Babel, but its table of names takes 400 MB.
    return names.get(language.language) or names.get(get_base_language(code)) or language.language_name()


@dataclass(frozen=True)
class _Variety:
    """The parts of a code that tag matching compares."""

    language: str
    macrolanguage: str
    script: str | None  # Only if the code states it, or its region implies it as in zh-TW.
    default_script: str | None
    region: str | None
    # True if the script or region is part of the language's identity: prs, Dari, normalises to fa-AF.
    is_alias: bool


@cache
def _parse_variety(code: str) -> _Variety | None:
    try:
        parsed = parse_language(code)
    except InputError:
        return None
    literal = langcodes.Language.get(code, normalize=False)
    base = str(get_base_language(code))
    default_script = langcodes.Language.make(base).maximize().script
    script = parsed.prefer_macrolanguage().maximize().script
    return _Variety(
        language=str(parsed.language),
        macrolanguage=STANDARD_VARIETIES.get(base, base),
        script=SCRIPT_ALIASES.get(str(script), script) if parsed.script or script != default_script else None,
        default_script=default_script,
        region=parsed.territory,
        is_alias=bool((parsed.territory and not literal.territory) or (parsed.script and not literal.script)),
    )


def _is_compatible(requested: _Variety, tag: _Variety) -> bool:
    if requested.macrolanguage != tag.macrolanguage:
        return False
    # Two members of one macrolanguage, such as Fanti and Twi, are different languages.
    if len({requested.language, tag.language} - {tag.macrolanguage}) > 1:
        return False
    if requested.is_alias or tag.is_alias:
        scripts = {variety.script or variety.default_script for variety in (requested, tag)}
        return requested.region == tag.region and len(scripts) == 1
    return requested.script == tag.script or None in (requested.script, tag.script)


def find_matching_tag(code: str, tags: Iterable[str]) -> str | None:
    """Return the one of a model's ``tags`` that names the language ``code``, or None.

    A related language never matches, nor does a tag with a different script from the one that ``code`` states.
    """
    tags = sorted(tags)
    if code in tags:
        return code
    parse_language(code)
    requested = _parse_variety(code)
    assert requested is not None
    script = requested.script or requested.default_script
    varieties = {tag: variety for tag in tags if (variety := _parse_variety(tag))}

    def rank_tag(tag: str) -> tuple[bool, ...]:
        variety = varieties[tag]
        return (
            variety.script in (script, None),
            variety.region == requested.region,
            variety.region is None,
            variety.script == script,
            variety.language == requested.language,
        )

    return max((tag for tag in varieties if _is_compatible(requested, varieties[tag])), key=rank_tag, default=None)


def may_include_language(name: str, code: str) -> bool:
    """Return false only if ``name``, one side of an OPUS-MT model's name, certainly excludes the language ``code``.

    ``name`` may be a code, codes joined by ``+``, a family such as ``gem``, or a label such as ``ROMANCE``.
    """
    from langcodes.data_dicts import MACROLANGUAGES
    from langcodes.registry_parser import parse_registry

    base = str(get_base_language(code))
    languages = set()
    for member in name.split("+"):
        if (variety := _parse_variety(member)) is None:
            return True
        languages.add(variety.macrolanguage)
    if languages & {base, STANDARD_VARIETIES.get(base), MACROLANGUAGES.get(base)}:
        return True
    groups = {entry.get("Subtag") for entry in parse_registry() if entry.get("Scope") in ("collection", "special")}
    return bool(languages & groups)
