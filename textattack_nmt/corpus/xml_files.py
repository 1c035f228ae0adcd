"""Selects the reader of an XML file by its root, and reads TMX, TBX and WMT test sets."""

from collections.abc import Iterator
from typing import Any

from textattack_nmt.core.errors import InputError
from textattack_nmt.corpus.android import read_android_resource
from textattack_nmt.corpus.language_tags import rank_label
from textattack_nmt.corpus.units import Unit
from textattack_nmt.corpus.xliff import read_xliff_unit
from textattack_nmt.corpus.xml_content import XML_LANG, get_name, iterate_elements, serialize_content

UNIT_NAMES = {
    "tmx": {"tu"},
    "xliff": {"trans-unit", "unit"},
    "dataset": {"doc"},
    "martif": {"termEntry"},
    "tbx": {"conceptEntry"},
    "resources": {"string", "plurals", "string-array"},
}
REJECTED_TERM_STATES = ("deprecated", "superseded", "forbidden", "notrecommended", "obsolete")


def read_xml_units(path: str, encoding: str, src_lang: str | None) -> Iterator[Unit]:
    """Yield the units of the format that the root element names."""
    unit_names: set[str] = set()
    elements = iterate_elements(path, encoding, unit_names)
    if (root_name := get_name(next(elements))) not in UNIT_NAMES:
        raise InputError(
            f"{path} is XML with the root <{root_name}>; expected TMX, XLIFF, TBX, Android <resources> or a WMT "
            "<dataset>. For SGM, use --source and --reference"
        )
    unit_names |= UNIT_NAMES[root_name]
    for element in elements:
        match root_name:
            case "tmx":
                yield _read_tmx_unit(element)
            case "xliff":
                yield from read_xliff_unit(element)
            case "dataset":
                yield from _read_wmt_document(element, src_lang)
            case "resources":
                yield from (Unit([("", text)], key) for key, text in read_android_resource(element))
            case _:
                yield from _read_tbx_entry(element, src_lang)


def _read_tmx_unit(element: Any) -> Unit:
    header = element.getroottree().getroot().find("{*}header")
    source_tag = element.get("srclang") or ("" if header is None else header.get("srclang", ""))
    variants = [
        (variant.get(XML_LANG) or variant.get("lang", ""), serialize_content(variant.find("{*}seg")))
        for variant in element.iterfind("{*}tuv")
    ]
    return Unit(sorted(variants, key=lambda variant: variant[0].lower() != source_tag.lower()), element.get("tuid"))


def _read_tbx_entry(element: Any, src_lang: str | None) -> Iterator[Unit]:
    """Yield a unit for each synonym in ``src_lang``. A rejected term is no translation."""
    terms = [
        (section.get(XML_LANG, ""), " ".join("".join(term.itertext()).split()), _is_rejected(term))
        for section in element.iter("{*}langSet", "{*}langSec")
        for term in section.iter("{*}term")
    ]
    source_tag = max((tag for tag, _, _ in terms), key=lambda tag: rank_label(tag, src_lang), default="")
    targets = [(tag, text) for tag, text, is_rejected in terms if tag != source_tag and not is_rejected]
    yield from (Unit([(tag, text), *targets], element.get("id")) for tag, text, _ in terms if tag == source_tag)


def _is_rejected(term: Any) -> bool:
    notes = term.getparent().iter("{*}termNote", "{*}usageStatus", "{*}administrativeStatus")
    return any((note.text or "").strip().lower().startswith(REJECTED_TERM_STATES) for note in notes)


def _read_wmt_document(element: Any, src_lang: str | None) -> Iterator[Unit]:
    if "testsuite" in element.attrib:  # They are no part of the test set, and sacreBLEU omits them too.
        return
    references = [
        (reference.get("lang", ""), {seg.get("id"): serialize_content(seg) for seg in reference.iter("{*}seg")})
        for reference in element.iterfind("{*}ref")
    ]
    for source in element.iterfind("{*}src"):
        # A file may hold both directions, and each is its own test set.
        is_requested = not src_lang or rank_label(source.get("lang", ""), src_lang)
        for segment in source.iter("{*}seg"):
            targets = [(tag, texts.get(segment.get("id"), "")) for tag, texts in references if is_requested]
            variants = [(source.get("lang", ""), serialize_content(segment)), *targets]
            yield Unit(variants, f"{element.get('id')}:{segment.get('id')}")
