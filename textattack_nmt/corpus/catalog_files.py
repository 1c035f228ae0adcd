"""Reads the catalogs of a key-value file: JSON, YAML, properties, Fluent, Android's XML or Apple's formats."""

import re
from collections.abc import Iterator
from typing import Any

from textattack_nmt.core.errors import InputError
from textattack_nmt.corpus.apple import parse_string_catalog, parse_strings, parse_stringsdict
from textattack_nmt.corpus.catalogs import Catalog, create_catalog
from textattack_nmt.corpus.json_files import parse_json
from textattack_nmt.corpus.streams import MAX_DEPTH, check_depth, join_surrogates, read_text

_PROPERTY_LINE = re.compile(r"\s*+(?:[#!].*|((?:[^\\\n]++|\\[\s\S])*+))", re.ASCII)
_PROPERTY = re.compile(r"((?:[^\\=:\s]++|\\.)*+)\s*+[=:]?\s*+(.*)", re.ASCII)
_PROPERTY_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "f": "\f"}
_YAML_NON_TEXT = re.compile(r"|~|null|true|false|:\w+|[-+]?[\d.]+")


def read_catalogs(path: str, file_format: str, encoding: str) -> list[Catalog]:
    """Return the catalog of each language of the file, the original first."""
    if file_format == "android":
        from textattack_nmt.corpus.xml_files import read_xml_units

        units = read_xml_units(path, encoding, None)
        return [Catalog(path, {str(unit.id): unit.variants[0][1] for unit in units})]
    text = re.sub("\r\n?", "\n", read_text(path, encoding))
    match file_format:
        case "json":
            return [create_catalog(parse_json(text, path), path)]
        case "yaml":
            return [create_catalog(_parse_yaml(text, path), path)]
        case "properties":
            return [Catalog(path, _parse_properties(text, path))]
        case "fluent":
            return [Catalog(path, dict(_parse_fluent(text, path)))]
        case "strings":
            return [Catalog(path, parse_strings(text, path))]
        case "stringsdict":
            return [Catalog(path, parse_stringsdict(text, path))]
    return parse_string_catalog(parse_json(text, path), path)


def _parse_yaml(text: str, path: str) -> Any:
    """Build the document from events, so that "No" stays text, and an alias of a collection is not expanded."""
    import yaml

    stack: list[list[Any]] = [[]]
    anchors: dict[str | None, str] = {}
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if isinstance(event, yaml.CollectionStartEvent):
                check_depth(len(stack), path)
                stack.append([])
            elif isinstance(event, yaml.MappingEndEvent):
                items = stack.pop()
                pairs = zip(items[::2], items[1::2], strict=True)
                stack[-1].append({key[0]: _convert_scalar(value) for key, value in pairs if isinstance(key, tuple)})
            elif isinstance(event, yaml.SequenceEndEvent):
                items = stack.pop()
                stack[-1].append(list(map(_convert_scalar, items)))
            elif isinstance(event, yaml.ScalarEvent):
                anchors[event.anchor] = event.value
                stack[-1].append((event.value, bool(event.style)))
            elif isinstance(event, yaml.AliasEvent):
                stack[-1].append((anchors.get(event.anchor, ""), False))
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # libyaml reads ahead of the events, up to its own limit.
            check_depth(MAX_DEPTH + 1, path)
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if len(stack[0]) > 1:
        raise InputError(f"{path} has {len(stack[0])} YAML documents; expected one")
    return stack[0][0] if stack[0] else {}


def _convert_scalar(value: Any) -> Any:
    """A scalar is its text and whether it is quoted. Settings such as ``precision: 2`` are no strings to translate."""
    if not isinstance(value, tuple):
        return value
    return value[0] if value[1] or not _YAML_NON_TEXT.fullmatch(value[0]) else None


def _parse_properties(text: str, path: str) -> dict[str, str]:
    """Follow ``java.util.Properties.load``. The javaproperties package takes quadratic time on continued lines."""

    def unescape(match: re.Match[str]) -> str:
        if match[1] == "u":
            raise InputError(f"{path} is not a valid properties file: \\u needs four hexadecimal digits")
        return chr(int(match[1][1:], 16)) if len(match[1]) > 1 else _PROPERTY_ESCAPES.get(match[1], match[1])

    texts = {}
    for line in filter(None, _PROPERTY_LINE.findall(text)):
        if entry := _PROPERTY.match(re.sub(r"\\\n[ \t\f]*|(\\.)", r"\1", line)):
            key, value = (re.sub(r"\\(u[0-9A-Fa-f]{4}|.)", unescape, part) for part in entry.groups())
            texts[join_surrogates(key)] = join_surrogates(value)
    return texts


def _parse_fluent(text: str, path: str) -> Iterator[tuple[str, str]]:
    """Yield each message, term and attribute of a message. A broken message keeps its text, so that it is flagged."""
    from fluent.syntax import ast, parse

    try:
        entries = parse(text).body
    except RecursionError:
        check_depth(MAX_DEPTH + 1, path)
    for entry in entries:
        if isinstance(entry, ast.Junk) and (match := re.match(r"(-?[\w-]+) *=(.*)", entry.content or "", re.DOTALL)):
            yield match[1], match[2].strip()
        elif isinstance(entry, ast.Term):
            yield f"-{entry.id.name}", _slice_pattern(text, entry.value)
        elif isinstance(entry, ast.Message):
            if entry.value:
                yield entry.id.name, _slice_pattern(text, entry.value)
            yield from (
                (f"{entry.id.name}.{item.id.name}", _slice_pattern(text, item.value)) for item in entry.attributes
            )


def _slice_pattern(text: str, pattern: Any) -> str:
    """Return the source text of ``pattern``. Inside a selector, indentation is syntax."""
    content = text[pattern.span.start : pattern.span.end].strip(" \n")
    return content if "->" in content else re.sub(r"\n +", "\n", content)
