"""Writes the tables that ``kyoto_pretraining.py`` and ``kyoto_study.py`` read.

python benchmarks/prepare_corpora.py DATA OUT

DATA holds ``kyoto-en-ja/`` and ``tanaka-en-ja/``; docs/reproduction.md says where they come from.
"""

import gzip
import sys
from pathlib import Path

from detector_data import read_lines

type Split = list[tuple[str, ...]]
# Fine-tuning reads one training pair in this many.
SUBSET_STRIDE = 64


def read_kyoto(directory: Path) -> dict[str, Split]:
    files = {"train": gzip.decompress((directory / "train.tsv.gz").read_bytes())}
    files |= {name: (directory / f"{name}.tsv").read_bytes() for name in ("dev", "test")}
    splits = {
        name: [tuple(line.split("\t")) for line in data.decode().rstrip("\n").split("\n")[1:]]
        for name, data in files.items()
    }
    return splits | {"subset": splits["train"][::SUBSET_STRIDE]}


def read_tanaka(directory: Path) -> dict[str, Split]:
    """Remove the spaces from the Japanese, and the test sentences from the training pairs."""

    def normalize_text(text: str) -> str:
        return "".join(filter(str.isalnum, text)).casefold()

    def read_split(name: str) -> Split:
        sides = (read_lines(directory / f"{name}.{language}") for language in ("en", "ja"))
        return [(en, ja.replace(" ", "")) for en, ja in zip(*sides, strict=True)]

    test = read_split("test")
    held_out = {normalize_text(text) for pair in test for text in pair}
    train = [pair for pair in read_split("train") if held_out.isdisjoint(map(normalize_text, pair))]
    return {"train": train, "test": test}


def write_splits(splits: dict[str, Split], output_directory: Path) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    for name, pairs in splits.items():
        rows = [("en", "ja"), *pairs]
        (output_directory / f"{name}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
        print(output_directory / name, len(pairs), "pairs")


if __name__ == "__main__":
    data_directory, output_directory = map(Path, sys.argv[1:])
    write_splits(read_kyoto(data_directory / "kyoto-en-ja"), output_directory / "kyoto-en-ja")
    write_splits(read_tanaka(data_directory / "tanaka-en-ja"), output_directory / "tanaka")
