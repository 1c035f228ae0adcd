"""TMX, XLIFF 1.2 and 2, and WMT XML. The parser streams, expands no entity and loads no DTD."""

import re
import sys
from collections.abc import Iterator
from html import escape
from typing import Any

from lxml import etree

from textattack_nmt.core.errors import InputError, summarize_error
from textattack_nmt.corpus.language_tags import rank_label
from textattack_nmt.corpus.streams import MAX_DEPTH, check_depth, open_binary
from textattack_nmt.corpus.units import Unit

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
# These hold the original document's own code, such as <b>, as text.
NATIVE_CODE_TAGS = {"bpt", "ept", "it", "ph", "ut"}
# These annotate the text for translators, and are no part of it.
ANNOTATION_TAGS = {"mrk", "sm", "em", "sub", "hi"}
UNTRANSLATED_STATES = {"new", "needs-translation"}


def read_xml_units(path: str, encoding: str, src_lang: str | None) -> Iterator[Unit]:
    """Yield the units of the format that the root element names. Any ``encoding`` but UTF-8 overrides the file's."""
    options = {"resolve_entities": False, "load_dtd": False, "no_network": True, "remove_comments": True}
    with open_binary(path) as file:
        try:
            events = etree.iterparse(
                file, ("start", "end"), encoding=None if encoding == "utf-8" else encoding, **options
            )
            root_name = _get_name(next(events)[1])
            if root_name not in READERS:
                raise InputError(
                    f"{path} is XML with the root <{root_name}>; expected TMX, XLIFF or a WMT <dataset>. "
                    "For SGM, use --source and --reference"
                )
            unit_names, read_units = READERS[root_name]
            depth = 1
            for event, element in events:
                depth += 1 if event == "start" else -1
                check_depth(depth, path)
                if event == "end" and _get_name(element) in unit_names:
                    for unit in read_units(element):
                        # A WMT file may hold both directions, and each is its own test set.
                        is_other_direction = (
                            root_name == "dataset" and src_lang and not rank_label(unit[0][0], src_lang)
                        )
                        yield unit[:1] if is_other_direction else unit
                    element.clear()
                    if (previous := element.getprevious()) is not None and _get_name(previous) in unit_names:
                        element.getparent().remove(previous)
        except etree.XMLSyntaxError as error:
            if "Excessive depth" in str(error):  # libxml2 reads ahead of the events, up to its own limit.
                check_depth(MAX_DEPTH + 1, path)
            raise InputError(f"{path} is not well-formed XML: {summarize_error(error)}") from error
        except LookupError as error:
            raise InputError(f"unknown --encoding {encoding!r} for XML") from error


def _read_tmx_unit(element: Any) -> Iterator[Unit]:
    header = element.getroottree().getroot().find("{*}header")
    source_tag = element.get("srclang") or ("" if header is None else header.get("srclang", ""))
    variants = [
        (variant.get(XML_LANG) or variant.get("lang", ""), _serialize_content(variant.find("{*}seg")))
        for variant in element.iterfind("{*}tuv")
    ]
    yield sorted(variants, key=lambda variant: variant[0].lower() != source_tag.lower())


def _read_xliff_unit(element: Any) -> Iterator[Unit]:
    if _get_inherited(element, "translate") == "no" or element.get("restype") == "x-gettext-domain-header":
        return
    source_tag = _get_inherited(element, "source-language") or _get_inherited(element, "srcLang")
    target_tag = _get_inherited(element, "target-language") or _get_inherited(element, "trgLang")
    for segment in element.iterfind("{*}segment") if _get_name(element) == "unit" else [element]:
        unit = [(source_tag, _serialize_content(segment.find("{*}source")))]
        if (target := segment.find("{*}target")) is not None:
            text = "" if target.get("state") in UNTRANSLATED_STATES else _serialize_content(target)
            unit.append((target.get(XML_LANG) or target_tag, text))
        yield unit


def _read_wmt_document(element: Any) -> Iterator[Unit]:
    if "testsuite" in element.attrib:  # They are no part of the test set, and sacreBLEU omits them too.
        return
    references = [
        (reference.get("lang", ""), {seg.get("id"): _serialize_content(seg) for seg in reference.iter("{*}seg")})
        for reference in element.iterfind("{*}ref")
    ]
    for source in element.iterfind("{*}src"):
        for segment in source.iter("{*}seg"):
            targets = [(tag, texts.get(segment.get("id"), "")) for tag, texts in references]
            yield [(source.get("lang", ""), _serialize_content(segment)), *targets]


READERS = {
    "tmx": ({"tu"}, _read_tmx_unit),
    "xliff": ({"trans-unit", "unit"}, _read_xliff_unit),
    "dataset": ({"doc"}, _read_wmt_document),
}


def _get_name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _get_inherited(element: Any, attribute: str) -> str:
    return next((value for node in (element, *element.iterancestors()) if (value := node.get(attribute))), "")


def _serialize_content(element: Any) -> str:
    """Return the text of ``element`` with its inline tags, without the indentation of a pretty-printer."""
    if element is None:
        return ""
    text = _serialize_children(element)
    is_preserved = _get_inherited(element, XML_SPACE) == "preserve"
    return text if is_preserved else re.sub(r"\n[ \t]+", " ", text.strip() if text.startswith("\n") else text)


def _serialize_children(element: Any) -> str:
    return (element.text or "") + "".join(_serialize_inline(child) + (child.tail or "") for child in element)


def _serialize_inline(element: Any) -> str:
    if not (name := _get_name(element)):
        return element.text if element.tag is etree.Entity else ""
    if name == "cp" and re.fullmatch("[0-9A-Fa-f]{1,6}", code := element.get("hex", "")):
        return chr(min(int(code, 16), sys.maxunicode))
    content = _serialize_children(element)
    if name in ANNOTATION_TAGS or (name in NATIVE_CODE_TAGS and content):
        return content
    attributes = "".join(f' {key.rpartition("}")[2]}="{escape(value)}"' for key, value in element.items())
    return f"<{name}{attributes}>{content}</{name}>" if content else f"<{name}{attributes}/>"
