"""Options that select the input sentences."""

from dataclasses import dataclass

from textattack_nmt.core.config.base import Config, option

FORMATS = (
    "tsv", "csv", "xlsx", "parquet", "json", "jsonl", "tmx", "xliff", "xml", "po", "sgm", "text",
    "tbx", "android", "yaml", "properties", "fluent", "strings", "stringsdict", "xcstrings",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class DataConfig(Config):
    title = "data"

    source: str | None = option(None, "source sentences, one a line, or an SGM or key-value file; - reads stdin")
    reference: tuple[str, ...] = option((), "one or more reference files, aligned with the source by line or by key")
    data: str | None = option(None, "a table, or a JSON, TMX, XLIFF, PO, key-value or WMT XML file; - reads stdin")
    format: str | None = option(
        None, "format of --data (default: from its name); text reads any --source as lines", choices=FORMATS
    )
    sheet: str | None = option(None, "sheet of an xlsx workbook (default: the one with a header)")
    source_column: str | None = option(None, "name of the source column, or its number from 1")
    reference_column: tuple[str, ...] = option((), "names or numbers of the reference columns")
    header: str | None = option(None, "whether a table with numbered columns has a header", choices=("yes", "no"))
    dataset: str | None = option(None, "a `datasets` dataset: NAME, NAME:CONFIG or a directory")
    split: str = option("test", "split of --dataset")
    test_set: str | None = option(None, "a sacreBLEU test set, such as wmt14")
    sample: bool = option(False, "use the bundled English-German sample")
    encoding: str = option("utf-8", "encoding of the input files")
    skip: int = option(0, "skip the first N rows", type=int, minimum=0)
    limit: int | None = option(None, "read only N rows", type=int, minimum=1)

    @property
    def has_input(self) -> bool:
        return any((self.source, self.data, self.dataset, self.test_set, self.sample))
