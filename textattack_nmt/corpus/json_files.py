"""JSON Lines, JSON arrays, and JSON objects that hold the rows, the columns or a catalog."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, chain, islice
from typing import Any

import ijson

from textattack_nmt.core.errors import InputError, summarize_error
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus.catalogs import Catalog, create_catalog, flatten_texts, join_catalogs
from textattack_nmt.corpus.columns import ID_NAMES, Columns, HeaderScore
from textattack_nmt.corpus.frames import iterate_rows
from textattack_nmt.corpus.lines import read_raw_lines, validate_lines
from textattack_nmt.corpus.records import convert_items, unnest_record
from textattack_nmt.corpus.streams import MAX_DEPTH, MAX_DOCUMENT_LENGTH, check_depth, get_suffix, open_text

CHUNK_LENGTH = 65_536
# A lone object with more keys than this is a catalog, even if two of them are "source" and "target".
MAX_RECORD_KEY_COUNT = 12
# A bare number stays as it was written.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
DEPTH_CHANGES = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


def read_json(path: str, encoding: str, columns: Columns) -> Iterator[Pair]:
    with open_text(path, encoding) as file:
        raw_lines = read_raw_lines(file)
        blank_line_count, first_line = next(
            ((index, text) for index, line in enumerate(raw_lines) if (text := line.removeprefix("\ufeff")).strip()),
            (0, ""),
        )
        if "\0" in first_line or _is_record(first_line, columns):
            lines = validate_lines(chain(["\n"] * blank_line_count, [first_line], raw_lines), path, encoding)
            yield from _convert_objects(_parse_lines(lines, path), "line", path, columns)
        elif first_line:
            chunks = chain([first_line], iter(lambda: file.read(CHUNK_LENGTH), ""))
            if first_line.lstrip().startswith("["):
                items = enumerate(_parse_stream(chunks, "item", path), 1)
                yield from convert_items(items, f"{path}, item", columns, path)
            else:
                yield from _convert_objects(enumerate(_parse_stream(chunks, "", path), 1), "item", path, columns)


def parse_json(text: str, path: str) -> Any:
    """Return the one value of ``text``."""
    chunks = (text[start : start + CHUNK_LENGTH] for start in range(0, len(text), CHUNK_LENGTH))
    deque(_limit_depth(chunks, path), maxlen=0)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "; read JSON Lines with --data" if "Extra data" in str(error) else ""
        raise InputError(f"{path} is not valid JSON: {summarize_error(error)}{hint}") from error


def _convert_objects(values: Iterator[tuple[int, Any]], noun: str, path: str, columns: Columns) -> Iterator[Pair]:
    head = list(islice(values, 2))
    is_lone_object = len(head) == 1 and isinstance(head[0][1], dict) and get_suffix(path) not in (".jsonl", ".ndjson")
    if is_lone_object and (pairs := _convert_catalogs(head[0][1], path, columns)) is not None:
        return pairs
    items: Iterable[tuple[int, Any]] = chain(head, values)
    if noun == "item":
        items = enumerate((row for _, value in items for row in _unwrap_rows(value, columns)), 1)
    return convert_items(items, f"{path}, {noun}", columns, path)


def _convert_catalogs(document: dict[str, Any], path: str, columns: Columns) -> Iterator[Pair] | None:
    """Read an object of strings, or one for each column as pandas writes them. Return None for any other object."""
    if _unwrap_rows(document, columns) != [document]:
        return None
    record = unnest_record(document)
    names, score = list(record), columns.score_header(list(record))
    if all(isinstance(value, dict) for value in record.values()) and score >= HeaderScore.BOTH_COLUMNS:
        source, *targets = (
            Catalog(path, flatten_texts(record[names[index]], path)) for index in columns.find_indices(names, path)
        )
        return join_catalogs(source, targets, replace(columns, source=None, references=()))
    has_source_text = columns.score_header([name for name in names if not isinstance(record[name], dict)])
    is_record = score >= HeaderScore.BOTH_COLUMNS or all(
        name in ID_NAMES or columns.is_relevant(name) for name in names
    )
    if columns.source or (has_source_text and len(names) <= MAX_RECORD_KEY_COUNT and (is_record or columns.references)):
        return None
    return join_catalogs(create_catalog(document, path), (), columns)


def _is_record(line: str, columns: Columns) -> bool:
    """Return whether ``line`` is one row on its own, as in JSON Lines."""
    try:
        value = DECODER.decode(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(value, dict) and _unwrap_rows(value, columns) == [value]


def _unwrap_rows(value: Any, columns: Columns) -> Iterable[Any]:
    """Return the rows of ``{"data": [...]}`` or of an object of columns, or else ``value`` as the only row."""
    if not isinstance(value, dict):
        return [value]
    if {"columns", "data"} <= value.keys() <= {"columns", "index", "data"} and isinstance(value["data"], list):
        return [value["columns"], *value["data"]]  # pandas' "split" orientation
    record = unnest_record(value)
    arrays = {key: item for key, item in record.items() if isinstance(item, list)}
    record_arrays = [
        array
        for array in arrays.values()
        if array and isinstance(array[0], dict) and columns.score_header(list(unnest_record(array[0])))
    ]
    if len(record_arrays) == 1:
        return record_arrays[0]
    has_source_text = columns.score_header([key for key in record if key not in arrays])
    return iterate_rows(arrays) if not has_source_text and columns.score_header(list(arrays)) else [value]


def _parse_lines(lines: Iterable[str], path: str) -> Iterator[tuple[int, Any]]:
    for line_number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if line.count("[") + line.count("{") > MAX_DEPTH:
            deque(_limit_depth([line], f"{path}, line {line_number}"), maxlen=0)
        try:
            record = DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line_number}: not one JSON object ({summarize_error(error)})") from error
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {line_number}: expected a JSON object, got {type(record).__name__}")
        yield line_number, record


def _limit_depth(chunks: Iterable[str], location: str) -> Iterator[str]:
    """Yield each chunk after checking its depth. The memory of ijson's prefixes is quadratic in the depth."""
    events, depth = ijson.sendable_list(), 0
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    for chunk in chunks:
        with suppress(ijson.JSONError):  # The caller's parser reports it, with its position.
            parser.send(chunk.encode())
        depths = list(accumulate((DEPTH_CHANGES.get(name, 0) for name, _ in events), initial=depth))
        check_depth(max(depths), location)
        depth = depths[-1]
        events.clear()
        yield chunk


def _parse_stream(chunks: Iterable[str], prefix: str, path: str) -> Iterator[Any]:
    """Yield the values at the ijson ``prefix``."""
    values = ijson.sendable_list()
    # JSON Lines of arrays would be read as one array of sources, so only objects may follow each other.
    parser = ijson.items_coro(values, prefix, multiple_values=not prefix)
    item_count = pending_length = 0
    try:
        for chunk in _limit_depth(chunks, path):
            parser.send(chunk.encode())
            pending_length = 0 if values else pending_length + len(chunk)
            if pending_length > MAX_DOCUMENT_LENGTH:
                raise InputError(f"{path}: a JSON value is longer than the limit of {MAX_DOCUMENT_LENGTH:,} characters")
            item_count += len(values)
            yield from values
            values.clear()
        parser.close()
    except ijson.JSONError as error:
        item_number = item_count + len(values) + 1
        raise InputError(f"{path}, item {item_number}: not valid JSON ({summarize_error(error)})") from error
    yield from values
