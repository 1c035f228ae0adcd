"""The labelled sets that the detectors are fitted and measured on, each split into a fitting and a test half."""

import csv
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from textattack_nmt.core.records import LanguagePair, TranslationExample

DEMETR_LANGUAGES = {
    "chinese_simple": "zh", "czech": "cs", "french": "fr", "german": "de", "hindi": "hi", "italian": "it",
    "japanese": "ja", "polish": "pl", "russian": "ru", "spanish": "es",
}  # fmt: skip
DEMETR_LABELS = {
    "numbers_replaced": "number",
    "negation": "negation",
    "ne_replaced": "name",
    "ne_removed": "name_removed",
}
NTREX_LANGUAGES = ("de", "fr", "zh", "ja")
# Every fifth of the first 1,000 lines, since neighbouring lines come from one article.
NTREX_LINES = range(0, 1000, 5)
WMT21_TEST_ROWS = 100


@dataclass(frozen=True)
class LabelledExample:
    """``labels`` holds ``correct``, or the errors that the annotators found. It is empty for a minor error."""

    dataset: str
    split: str
    languages: LanguagePair
    example: TranslationExample
    labels: frozenset[str]


def assign_split(source: str) -> str:
    """Split by the source text, so that all translations of one source are in the same half."""
    return "test" if zlib.crc32(source.encode()) % 2 else "fit"


def create_row(
    dataset: str, languages: tuple[str, str], source: str, translation: str, *labels: str
) -> LabelledExample:
    example = TranslationExample(source, translation)
    return LabelledExample(dataset, assign_split(source), LanguagePair(*languages), example, frozenset(labels))


def read_guerreiro(directory: Path) -> Iterator[LabelledExample]:
    columns = {
        "correctness": "correct", "omission": "omission", "named-entities": "name", "repetitions": "repetition",
        "strong-unsupport": "hallucination", "full-unsupport": "hallucination",
    }  # fmt: skip
    with (directory / "errors/guerreiro-de-en.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            labels = [label for column, label in columns.items() if row[column] == "1"]
            yield create_row("guerreiro", ("de", "en"), row["src"], row["mt"], *labels)


def read_demetr(directory: Path) -> Iterator[LabelledExample]:
    for row in map(json.loads, read_lines(directory / "errors/demetr.jsonl")):
        languages = (DEMETR_LANGUAGES[row["language"]], "en")
        yield create_row("demetr", languages, row["source"], row["translation"], "correct")
        for kind, label in DEMETR_LABELS.items():
            if kind in row["perturbed"]:
                yield create_row("demetr", languages, row["source"], row["perturbed"][kind], label)


def read_ntrex(directory: Path) -> Iterator[LabelledExample]:
    sources = read_lines(directory / "ntrex/en.txt")
    for language in NTREX_LANGUAGES:
        references = read_lines(directory / f"ntrex/{language}.txt")
        for index in NTREX_LINES:
            yield create_row("ntrex", ("en", language), sources[index], references[index], "correct")


def drop_last_clauses(rows: Iterable[LabelledExample]) -> Iterator[LabelledExample]:
    """Make an omission from each correct row that has a comma between 50% and 75% of its translation."""
    for row in rows:
        translation = row.example.translation
        commas = [match.start() for match in re.finditer(", |[，、]", translation)]
        ends = [end for end in commas if 0.5 <= end / len(translation) <= 0.75]
        if ends and "correct" in row.labels and row.dataset != "guerreiro":
            example = replace(row.example, translation=translation[: ends[-1]] + translation[-1])
            yield replace(row, dataset="dropped_clause", example=example, labels=frozenset(["omission"]))


def read_fitting_sets(directory: Path) -> list[LabelledExample]:
    rows = [*read_guerreiro(directory), *read_demetr(directory), *read_ntrex(directory)]
    return [*rows, *drop_last_clauses(rows)]


def read_wmt21(directory: Path) -> Iterator[LabelledExample]:
    """Read the first ``WMT21_TEST_ROWS`` rows of each test half. Nothing is fitted on this set."""
    for language in ("de", "zh", "ja"):
        rows = [
            create_row("wmt21", ("en", language), source, translation, "critical" if label == "ERR" else "correct")
            for line in read_lines(directory / f"errors/wmt21-en-{language}.tsv")
            for _, source, translation, _, label in [line.split("\t")]
        ]
        yield from [row for row in rows if row.split == "test"][:WMT21_TEST_ROWS]


def read_lines(path: Path) -> list[str]:
    return path.read_text("utf-8").removesuffix("\n").split("\n")
