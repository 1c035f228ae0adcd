"""Pairs from Python values: strings, tuples, and records that are flat or ``{"translation": {...}}``."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import chain, islice
from numbers import Integral, Real
from typing import Any

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus.columns import Columns, HeaderScore, find_id_index

# Records may omit keys, so the columns are chosen among the keys of this many.
HEAD_RECORD_COUNT = 200


def convert_items(
    items: Iterable[tuple[int, Any]], location: str, columns: Columns, path: str | None = None
) -> Iterator[Pair]:
    """Yield a pair for each (row number, item). ``location`` is the start of error messages, up to the number."""
    rows = ((number, unnest_record(item)) for number, item in items)
    head = list(islice(rows, HEAD_RECORD_COUNT))
    if head and _is_header(names := head[0][1], columns):
        records = (
            (number, _create_record(names, item, f"{location} {number}")) for number, item in chain(head[1:], rows)
        )
        yield from convert_items(records, location, columns, path)
        return
    keys = dict.fromkeys(key for _, item in head if isinstance(item, Mapping) for key in item)
    selected_keys: list[Any] = []
    id_key = None
    for number, item in chain(head, rows):
        row_location = f"{location} {number}"
        if isinstance(item, Pair):
            yield item
        elif isinstance(item, Mapping):
            new_keys = [key for key in item if key not in keys and (not keys or columns.is_relevant(str(key)))]
            if new_keys or not selected_keys:
                keys |= dict.fromkeys(new_keys)
                names = list(map(str, keys))
                indices = columns.find_indices(names, row_location)
                selected_keys, id_index = [list(keys)[index] for index in indices], find_id_index(names, indices)
                id_key = None if id_index is None else list(keys)[id_index]
            source_key, *reference_keys = selected_keys
            if source_key not in item:
                raise InputError(f"{row_location}: there is no column {source_key!r}")
            references = [_convert_array(item.get(key)) for key in reference_keys]
            references = ["" if isinstance(value, list) and not value else value for value in references]
            pair, unit_id = _create_pair(item[source_key], references, row_location), item.get(id_key)
            has_id = isinstance(unit_id, str | Integral) and unit_id != ""
            yield Pair(pair.source, pair.references, str(unit_id), path) if has_id else pair
        else:
            source, *references = item if isinstance(item, tuple | list) and item else [item]
            yield _create_pair(source, [value for value in references if value is not None], row_location)


def unnest_record(item: Any) -> Any:
    if isinstance(item, Mapping):
        if not isinstance(item.get("translation"), Mapping):
            return item
        return {"unit_id": item["id"], **item["translation"]} if "id" in item else item["translation"]
    return _convert_array(item)


def _convert_array(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _is_header(item: Any, columns: Columns) -> bool:
    is_text_row = isinstance(item, tuple | list) and all(isinstance(cell, str) for cell in item)
    return is_text_row and columns.score_header(item) >= HeaderScore.BOTH_COLUMNS


def _create_record(names: list[str], cells: Any, location: str) -> dict[str, Any]:
    if not isinstance(cells, tuple | list) or len(cells) != len(names) or len(set(names)) != len(names):
        raise InputError(f"{location}: expected {len(names)} cells under distinct column names")
    return dict(zip(names, cells, strict=True))


def _create_pair(source: Any, references: list[Any], location: str) -> Pair:
    values = [
        item
        for value in map(_convert_array, references)
        for item in (value if isinstance(value, tuple | list) else [value])
    ]
    return Pair(_convert_text(source, location), tuple(_convert_text(value, location) for value in values))


def _convert_text(value: Any, location: str) -> str:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        return str(value) if value == value else ""  # pandas marks a missing value with NaN.
    if value is None or type(value).__name__ == "NAType":
        return ""
    raise InputError(f"{location}: expected text, got {type(value).__name__}")
