"""Builds a validated corpus, which can be iterated any number of times, from the data options."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

import xxhash

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.errors import InputError, summarize_error
from textattack_nmt.core.languages import get_base_language
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus.catalog_files import read_catalogs
from textattack_nmt.corpus.columns import Columns
from textattack_nmt.corpus.files import get_catalog_format, read_data_file, read_keyed_files, read_units
from textattack_nmt.corpus.formats import UNIT_FORMATS, get_format
from textattack_nmt.corpus.frames import iterate_rows
from textattack_nmt.corpus.lines import read_aligned
from textattack_nmt.corpus.records import convert_items
from textattack_nmt.corpus.spool import Spool
from textattack_nmt.corpus.streams import get_suffix

SAMPLE = files("textattack_nmt") / "data" / "sample.en-de.tsv"
# The languages that a file declares are those of this many units.
HEAD_UNIT_COUNT = 1000


class Corpus:
    """Pairs that are read to the end before any work starts, so that an invalid last row costs nothing.

    ``references`` is the largest number of references in a row. ``text_digest`` is a hash of all texts, and ``digest``
    also covers the ids and metadata that results store. The two are equal if no row has any.
    """

    def __init__(self, pairs: Iterable[Pair]) -> None:
        digest, text_digest = xxhash.xxh3_128(), xxhash.xxh3_128()
        self.references = 0

        def validate_pairs() -> Iterator[tuple[Any, ...]]:
            for row_number, pair in enumerate(pairs, 1):
                try:
                    content = "\0".join((pair.source, *pair.references, "\1")).encode()
                    (pair.unit_id or "").encode()
                except (UnicodeError, TypeError) as error:
                    raise InputError(f"row {row_number} is not valid Unicode text") from error
                digest.update(content)
                text_digest.update(content)
                self.references = max(self.references, len(pair.references))
                if pair.unit_id is None and pair.metadata is None and pair.file is None:
                    yield pair.source, pair.references
                else:
                    digest.update(ascii((pair.unit_id, os.path.basename(pair.file or ""), pair.metadata)).encode())
                    yield pair.source, pair.references, pair.unit_id, pair.file, pair.metadata

        self._spool = Spool(validate_pairs())
        self.digest, self.text_digest = digest.hexdigest(), text_digest.hexdigest()
        if not self._spool:
            raise InputError("the input has no rows")

    def __len__(self) -> int:
        return len(self._spool)

    def __iter__(self) -> Iterator[Pair]:
        # If other rows have references, a row without one gets an empty one, and is not scored against itself.
        missing_references = ("",) if self.references else ()
        return (Pair(source, references or missing_references, *unit) for source, references, *unit in self._spool)


def read_corpus(
    config: DataConfig,
    src_lang: str | None,
    tgt_lang: str | None,
    pairs: Iterable[Any] | None = None,
    *,
    target_names: Sequence[str] = (),
) -> Corpus:
    """Read the one input that ``config`` or ``pairs`` names.

    ``pairs`` is a data frame, a mapping of columns, or an iterable of sources, (source, reference) tuples, ``Pair``s
    or records. A column with one of the lower-case ``target_names`` is read in place of the reference columns.
    """
    inputs = [config.source, config.data, config.dataset, config.test_set, config.sample, pairs is not None]
    if sum(map(bool, inputs)) != 1:
        raise InputError("name the sentences with exactly one of --source, --data, --dataset, --test-set and --sample")
    if config.reference and not config.source:
        raise InputError("--reference requires --source; for a table, use --reference-column")
    if isinstance(pairs, str | bytes | os.PathLike):
        raise InputError("pass a file as source= or data=, and sentences as a list")
    if config.sample and (get_base_language(src_lang or "en"), get_base_language(tgt_lang or "de")) != ("en", "de"):
        raise InputError("the bundled sample is English to German")
    columns = Columns(config.source_column, config.reference_column, src_lang, tgt_lang, tuple(target_names))
    if config.dataset:
        pairs = _load_dataset(config.dataset, config.split)
    if pairs is not None:
        stream = convert_items(enumerate(iterate_rows(pairs), 1), "row", columns)
    elif config.data or config.sample:
        stream = read_data_file(config.data or str(SAMPLE), config, columns)
    elif config.source and get_catalog_format(config.source, config):
        keyed_files = [(path, get_catalog_format(path, config)) for path in (config.source, *config.reference)]
        stream = read_keyed_files(keyed_files, config.encoding, columns)
    else:
        paths = [config.source, *config.reference] if config.source else _download_test_set(config, src_lang, tgt_lang)
        rows = read_aligned(paths, config.encoding, is_plain_text=config.format == "text" or not config.source)
        stream = (Pair(row[0], row[1:]) for row in rows)
    corpus = Corpus(islice(stream, config.skip, config.limit and config.skip + config.limit))
    # Errors that only the end of the input reveals: unequal line counts, or no text in the target language.
    has_units = config.data and (config.format or get_format(config.data)) in UNIT_FORMATS
    if config.reference or (has_units and not corpus.references):
        deque(stream, maxlen=0)
    return corpus


def read_declared_languages(config: DataConfig) -> tuple[str | None, str | None]:
    """Return the source and target language that the input files declare, or None where they name none or several.

    gettext's sources are English by convention. A pipe is not read, since it cannot be read again.
    """
    paths = [path for path in (config.data or config.source, *config.reference) if path]
    if not paths or not all(map(os.path.isfile, paths)):
        return None, None
    if config.data and (file_format := config.format or get_format(config.data)) in UNIT_FORMATS:
        units = list(
            islice(read_units(config.data, file_format, config, Columns(None, (), None, None)), HEAD_UNIT_COUNT)
        )
        source_tags = [tag or ("en" if file_format == "po" else "") for unit in units for tag, _ in unit.variants[:1]]
        target_tags = [tag for unit in units for tag in (unit.target_tag, *(tag for tag, _ in unit.variants[1:]))]
        return _select_only_tag(source_tags), _select_only_tag(target_tags)
    formats = [get_catalog_format(path, config) for path in paths]
    if not all(formats) or (config.data and formats[0] == "json" and get_suffix(config.data) != ".arb"):
        return None, None
    tags = [
        catalog.language
        for path, name in zip(paths, formats, strict=True)
        for catalog in read_catalogs(path, str(name), config.encoding)
    ]
    return _select_only_tag(tags[:1]), _select_only_tag(tags[1:])


def _select_only_tag(tags: Iterable[str]) -> str | None:
    distinct_tags = {tag.lower().replace("_", "-"): tag.replace("_", "-") for tag in tags if tag}
    return distinct_tags.popitem()[1] if len(distinct_tags) == 1 else None


def _load_dataset(name: str, split: str) -> Any:
    import datasets

    from textattack_nmt.runtime.hub import limit_timeouts

    limit_timeouts()

    try:
        if any((Path(name) / marker).exists() for marker in ("state.json", "dataset_dict.json")):
            dataset = datasets.load_from_disk(name)
            return dataset[split] if isinstance(dataset, datasets.DatasetDict) else dataset
        path, _, config_name = (name, "", "") if Path(name).exists() else name.partition(":")
        return datasets.load_dataset(path, config_name or None, split=split)
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(
            f"cannot load the split {split!r} of the dataset {name!r}: {summarize_error(error)}"
        ) from error


def _download_test_set(config: DataConfig, src_lang: str | None, tgt_lang: str | None) -> list[str]:
    from sacrebleu import DATASETS, get_reference_files, get_source_file

    name, direction = str(config.test_set), f"{get_base_language(src_lang)}-{get_base_language(tgt_lang)}"
    if name not in DATASETS or direction not in DATASETS[name].langpairs:
        raise InputError(f"sacreBLEU has no test set {name!r} for {direction}; `sacrebleu --list` names those it has")
    try:
        return [get_source_file(name, direction), *get_reference_files(name, direction)]
    except (OSError, SystemExit) as error:
        raise InputError(f"cannot download the test set {name}: {summarize_error(error)}") from error
