"""The units of XLIFF 1.2 and 2, with the extensions of Trados and memoQ."""

from collections.abc import Iterator
from typing import Any

from textattack_nmt.core.records import UnitMetadata
from textattack_nmt.corpus.units import Unit
from textattack_nmt.corpus.xml_content import (
    XML_LANG,
    NativeCodes,
    get_attributes,
    get_inherited,
    get_name,
    serialize_content,
)

DRAFT_STATES = {"new", "needs-translation", "initial"}
FINAL_STATES = {"translated", "final", "signed-off"}
SUGGESTION_QUALIFIERS = {"fuzzy-match", "mt-suggestion", "tm-suggestion"}
LENGTH_ATTRIBUTES = {"maxwidth": "char", "sizeRestriction": "char", "maxbytes": "byte", "storageRestriction": "byte"}

# The segment's id, its source and target elements, and its state.
type Segment = tuple[str, Any, Any, str]


def read_xliff_unit(element: Any) -> Iterator[Unit]:
    """Yield each segment of a ``trans-unit`` or ``unit``. One of several has the id ``UNIT:SEGMENT``."""
    if get_inherited(element, "translate") == "no" or element.get("restype") == "x-gettext-domain-header":
        return
    source_tag = get_inherited(element, "source-language") or get_inherited(element, "srcLang")
    target_tag = get_inherited(element, "target-language") or get_inherited(element, "trgLang")
    segments = _find_segments_2(element) if get_name(element) == "unit" else _find_segments_1(element)
    metadata = _read_length_limit(element) if len(segments) == 1 else UnitMetadata()
    for segment_id, source, target, state in segments:
        codes: NativeCodes = {}
        variants = [(source_tag, serialize_content(source, codes, is_source=True))]
        if target is not None:
            variants.append((target.get(XML_LANG, target_tag), serialize_content(target, codes)))
        is_draft = state in DRAFT_STATES
        if is_draft and serialize_content(source) == serialize_content(target):
            variants[1:] = [(tag, "") for tag, _ in variants[1:]]
        unit_id = element.get("id") or element.get("resname")
        unit_id = f"{unit_id}:{segment_id}" if len(segments) > 1 else unit_id
        yield Unit(variants, unit_id, metadata, is_draft, part=_get_part(element), target_tag=target_tag)


def _find_segments_2(unit: Any) -> list[Segment]:
    return [
        (segment.get("id", str(number)), segment.find("{*}source"), segment.find("{*}target"), segment.get("state", ""))
        for number, segment in enumerate(unit.iterfind("{*}segment"), 1)
    ]


def _find_segments_1(unit: Any) -> list[Segment]:
    target = unit.find("{*}target")
    attributes = {} if target is None else target.attrib
    is_suggestion = (
        attributes.get("state-qualifier") in SUGGESTION_QUALIFIERS and attributes.get("state") not in FINAL_STATES
    )
    state = "new" if is_suggestion else attributes.get("state", "")
    sources, targets = _find_marks(unit.find("{*}seg-source")), _find_marks(target)
    if not sources or (not targets and serialize_content(target).strip()):
        return [("", unit.find("{*}source"), target, state)]
    # Trados gives each segment a confirmation level, and none before its translation.
    draft_ids = {seg.get("id") for seg in unit.iterfind("{*}seg-defs/{*}seg") if seg.get("conf", "Draft") == "Draft"}
    return [(mid, mark, targets.get(mid), "new" if mid in draft_ids else state) for mid, mark in sources.items()]


def _find_marks(element: Any) -> dict[str, Any]:
    marks = () if element is None else element.iterfind(".//{*}mrk[@mtype='seg']")
    return {mark.get("mid", str(number)): mark for number, mark in enumerate(marks, 1)}


def _read_length_limit(element: Any) -> UnitMetadata:
    """A width without ``size-unit`` is in pixels by the standard, which is still an upper bound in characters."""
    attributes = get_attributes(element)
    size_unit = get_inherited(element, "size-unit") or "char"
    for name, unit in LENGTH_ATTRIBUTES.items():
        limit = (attributes.get(name) or get_inherited(element, name)).rpartition(",")[2].strip()
        unit = size_unit if name == "maxwidth" else unit
        if limit.isdecimal() and len(limit) < 10 and int(limit) and unit in ("char", "glyph", "byte"):
            return UnitMetadata(max_length=int(limit), length_unit="byte" if unit == "byte" else "char")
    return UnitMetadata()


def _get_part(element: Any) -> str:
    """Ids are unique only within a ``file`` element, so each one after the first is named."""
    file = next(element.iterancestors("{*}file"), None)
    if file is None or (previous := file.getprevious()) is None or get_name(previous) != "file":
        return ""
    return file.get("original", file.get("id", ""))
