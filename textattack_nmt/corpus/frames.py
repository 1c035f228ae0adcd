"""Rows of column-oriented data, whose own iteration yields columns: data frames, dicts of lists and Parquet."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from textattack_nmt.core.errors import InputError, summarize_error
from textattack_nmt.corpus.streams import open_seekable

PARQUET_BATCH_SIZE = 1024


def iterate_rows(data: Any) -> Iterable[Any]:
    """Return the rows of a pandas, Polars or Arrow table, of a mapping of columns, or of any other iterable."""
    if hasattr(data, "itertuples"):
        names, rows = list(data.columns), data.itertuples(index=False, name=None)
        if len(set(names)) != len(names):
            raise InputError("the DataFrame has more than one column with the same name")
        is_positional = names == list(range(len(names))) and len(names) <= 2
        return rows if is_positional else (dict(zip(names, row, strict=True)) for row in rows)
    if hasattr(data, "iter_rows"):
        return data.iter_rows(named=True)
    if hasattr(data, "to_pylist"):
        return data.to_pylist()
    if isinstance(data, Mapping):
        return _transpose_columns(data)
    if not (isinstance(data, Iterable) or hasattr(data, "__getitem__")):
        raise InputError(f"pairs must be an iterable of sentences, tuples or records; got {type(data).__name__}")
    return data


def _transpose_columns(columns: Mapping[Any, Any]) -> Iterator[dict[Any, Any]]:
    for name, values in columns.items():
        if hasattr(values, "features"):
            raise InputError(f"pass one split of the dataset, such as dataset[{name!r}]")
        if isinstance(values, str | Mapping) or not isinstance(values, Sized):
            raise InputError(f"column {name!r} must be a list; got {type(values).__name__}")
    if len({len(values) for values in columns.values()}) > 1:
        lengths = ", ".join(f"{name!r} has {len(values)}" for name, values in columns.items())
        raise InputError(f"the columns differ in length: {lengths}")
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def read_parquet(path: str) -> Iterator[dict[str, Any]]:
    from pyarrow import ArrowException, parquet

    with open_seekable(path) as file:
        try:
            for batch in parquet.ParquetFile(file).iter_batches(PARQUET_BATCH_SIZE):
                yield from batch.to_pylist()
        except (ArrowException, ValueError) as error:
            raise InputError(f"{path} is not a valid Parquet file: {summarize_error(error)}") from error
