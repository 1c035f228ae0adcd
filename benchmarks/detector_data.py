"""The labelled sets that the detectors are fitted and measured on, each split into a fitting and a test half."""

import csv
import gettext
import gzip
import json
import random
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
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
CATALOG_LANGUAGES = ("de", "fr", "es", "cs", "ru", "ja", "zh_CN")
CATALOG_NAMES = ("apt", "bash", "coreutils", "dpkg", "glib20", "shadow")
CATALOG_ROWS = 200
# The good translations of one source that are read, and as many with a major error.
WMT24_ROWS_PER_LABEL = {"fit": 2, "test": 1}


@dataclass(frozen=True)
class LabelledExample:
    """``labels`` holds ``correct``, or the errors that the annotators found. It is empty for a minor error."""

    dataset: str
    split: str
    languages: LanguagePair
    example: TranslationExample
    labels: frozenset[str]
    group: str = ""  # Cross-validation keeps the rows of one document, or else of one source, in one fold.
    weight: float = 1.0


def assign_split(source: str) -> str:
    """Split by the source text, so that all translations of one source are in the same half."""
    return "test" if zlib.crc32(source.encode()) % 2 else "fit"


def create_row(
    dataset: str, languages: tuple[str, str], source: str, translation: str, *labels: str
) -> LabelledExample:
    example = TranslationExample(source, translation)
    return LabelledExample(dataset, assign_split(source), LanguagePair(*languages), example, frozenset(labels), source)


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


def read_wmt24_groups(directory: Path) -> Iterator[list[LabelledExample]]:
    """Yield the good and the major translations of each source and language pair, in a seeded order."""
    groups = defaultdict(list)
    with gzip.open(directory / "errors/wmt24.jsonl.gz", "rt", encoding="utf-8") as file:
        for row in map(json.loads, file):
            if row["label"] != "minor":
                groups[row["pair"], row["source"]].append(row)
    for (pair, source), rows in groups.items():
        random.Random(pair + source).shuffle(rows)
        # A third of the documents are for testing, in every language pair alike.
        split = "fit" if zlib.crc32(rows[0]["document"].encode()) // 2 % 3 else "test"
        yield [
            LabelledExample(
                "wmt24",
                split,
                LanguagePair(*pair.split("-")),
                TranslationExample(source, row["translation"]),
                frozenset(["correct" if row["label"] == "good" else "major"]),
                rows[0]["document"],
            )
            for row in rows
        ]


def read_wmt24(directory: Path) -> Iterator[LabelledExample]:
    """Read as many good as major translations of each source, since errors grow with length. Each source weighs 1."""
    for rows in read_wmt24_groups(directory):
        good, major = ([row for row in rows if label in row.labels] for label in ("correct", "major"))
        count = min(len(good), len(major), WMT24_ROWS_PER_LABEL[rows[0].split])
        yield from (replace(row, weight=1 / count) for row in good[:count] + major[:count])


def read_catalogs(directory: Path = Path("/usr/share/locale")) -> Iterator[LabelledExample]:
    """Read a seeded sample of the software messages that people translated, from the gettext catalogs."""
    for language in CATALOG_LANGUAGES:
        messages = {}
        for name in CATALOG_NAMES:
            with suppress(FileNotFoundError), (directory / f"{language}/LC_MESSAGES/{name}.mo").open("rb") as file:
                catalog = gettext.GNUTranslations(file)._catalog  # type: ignore[attr-defined]
                # A plural's key is a tuple, and a context precedes the character 4.
                messages |= {key.split("\x04")[-1]: catalog[key] for key in catalog if key and isinstance(key, str)}
        messages = {source: text for source, text in messages.items() if len(source) < 200}
        for source in sorted(messages, key=lambda text: zlib.crc32(f"{language} {text}".encode()))[:CATALOG_ROWS]:
            yield create_row("catalogs", ("en", language.replace("_", "-")), source, messages[source], "correct")


def read_fitting_sets(directory: Path) -> list[LabelledExample]:
    readers = read_guerreiro, read_demetr, read_ntrex, read_wmt24
    return [*(row for read_rows in readers for row in read_rows(directory)), *read_catalogs()]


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
