"""Samples of WMT24 for measuring a judge. Development and test rows come from different documents.

The data is at github.com/wmt-conference/wmt24-news-systems and github.com/google/wmt-mqm-human-evaluation. Each line of
the input has ``pair`` (such as en-de), ``document``, ``source``, ``translation``, ``spans`` (each with ``side``,
``start``, ``end`` and ``severity``) and ``label``: ``major`` for a major error of meaning, and ``good`` for no error of
meaning and no major error of any kind.
"""

import gzip
import json
import random
import zlib
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import xxhash

from textattack_nmt.detectors.judges.base import JudgeRequest
from textattack_nmt.detectors.judges.calibration import load_calibration_set

TEST_FILE_COUNT, TEST_SOURCE_COUNT = 3, 150
# The threshold depends on the rate of false alarms, so most development rows are good translations.
DEVELOPMENT_FILE_COUNT, DEVELOPMENT_LABELS = 2, ("good", "good", "major") * 40
COMPARISON_LABELS = ("good", "major") * 30

type Record = dict[str, Any]
type Group = dict[str, list[Record]]  # The translations of one source, by label.


@dataclass(frozen=True)
class LabelledRequest:
    """``error_offsets`` are the characters of the translation that the human annotators marked as a major error."""

    request: JudgeRequest
    has_error: bool
    error_offsets: frozenset[int] = frozenset()


def compute_request_id(request: JudgeRequest) -> str:
    return xxhash.xxh3_64_hexdigest(repr(request).encode())[:10]


def create_row(record: Record, baseline: Record | None = None) -> LabelledRequest:
    baseline_texts = (baseline["source"], baseline["translation"]) if baseline else ()
    request = JudgeRequest(*record["pair"].split("-"), record["source"], record["translation"], *baseline_texts)
    spans = (span for span in record["spans"] if span["side"] == "target" and span["severity"] == "major")
    offsets = frozenset(offset for span in spans for offset in range(span["start"], span["end"]))
    return LabelledRequest(request, record["label"] == "major", offsets)


def sample_groups(records: list[Record], is_test: bool, generator: random.Random) -> list[Group]:
    """Return distinct sources that have a good and a major translation, taking the language pairs in turn."""
    groups: dict[tuple[str, str], Group] = defaultdict(lambda: defaultdict(list))
    for record in records:
        if zlib.crc32(record["document"].encode()) // 2 % 2 == is_test:
            groups[record["pair"], record["source"]][record["label"]].append(record)
    groups_by_pair = defaultdict(list)
    for key in generator.sample(sorted(groups), len(groups)):
        if groups[key]["good"] and groups[key]["major"]:
            groups_by_pair[key[0]].append(groups[key])
    groups_by_source: dict[str, Group] = {}
    for group in filter(None, chain.from_iterable(zip_longest(*groups_by_pair.values()))):
        groups_by_source.setdefault(group["good"][0]["source"], group)
    return list(groups_by_source.values())


def create_sets(path: Path, seed: int = 0) -> dict[str, list[LabelledRequest]]:
    """Return shuffled sets by name. No set has a source twice, so a reader cannot compare two translations of it."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        records = [json.loads(line) for line in file]
    generator = random.Random(seed)
    sets = defaultdict(list)
    for index, group in enumerate(sample_groups(records, True, generator)[:TEST_SOURCE_COUNT]):
        for offset, label in enumerate(("good", "major")):
            sets[f"test-{(index + offset) % TEST_FILE_COUNT + 1}"].append(create_row(generator.choice(group[label])))
    groups = iter(sample_groups(records, False, generator))
    for index in range(DEVELOPMENT_FILE_COUNT):
        rows = zip(DEVELOPMENT_LABELS, groups, strict=False)
        sets[f"dev-{index + 1}"] = [create_row(generator.choice(group[label])) for label, group in rows]
    groups = (group for group in groups if len({record["translation"] for record in group["good"]}) > 1)
    for label, group in zip(COMPARISON_LABELS, groups, strict=False):
        baseline = generator.choice(group["good"])
        others = [record for record in group[label] if record["translation"] != baseline["translation"]]
        sets["comparison-1"].append(create_row(generator.choice(others or group[label]), baseline))
    sets["calibration-1"] = [LabelledRequest(*item) for item in load_calibration_set().items()]
    return {name: generator.sample(rows, len(rows)) for name, rows in sorted(sets.items())}
