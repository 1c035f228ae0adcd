"""Count the sentences in which a search finds an error, for a system that returns only good translations.

python benchmarks/detector_search.py DATA_DIRECTORY CACHE_DIRECTORY

The system answers each input with one of WMT24's good translations of the nearest source, chosen by a hash.
"""

import argparse
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from detector_cache import DiskCachedModelSet
from detector_data import read_wmt24_groups
from rapidfuzz import fuzz, process

from textattack_nmt import attack_corpus
from textattack_nmt.core.records import LanguagePair, Translation
from textattack_nmt.detectors import suite

TARGET_LANGUAGES = ("de", "es", "cs", "ru", "zh")
SOURCE_LENGTHS = range(30, 200)
MIN_TRANSLATION_COUNT = 3


@dataclass
class ApprovedVictim:
    languages: LanguagePair
    translations: dict[str, list[str]]

    def translate_batch(self, sources: Sequence[str]) -> list[Translation]:
        return [Translation(self.select_translation(source)) for source in sources]

    def select_translation(self, source: str) -> str:
        nearest = process.extractOne(source, list(self.translations), scorer=fuzz.ratio, processor=str.lower)[0]
        return self.translations[nearest][zlib.crc32(source.encode()) % len(self.translations[nearest])]

    def compute_fingerprint(self) -> None:
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("cache_directory", type=Path)
    parser.add_argument("--split", choices=("fit", "test"), default="test")
    parser.add_argument("--limit", type=int, default=20, help="sentences for each language")
    arguments = parser.parse_args()
    groups = [rows for rows in read_wmt24_groups(arguments.data_directory) if rows[0].split == arguments.split]
    groups.sort(key=lambda rows: zlib.crc32(f"{rows[0].languages.target} {rows[0].example.source}".encode()))
    found_count = sentence_count = 0
    for language in TARGET_LANGUAGES:
        languages, translations = LanguagePair("en", language), {}
        for rows in groups:
            source, texts = rows[0].example.source, {row.example.translation for row in rows if "correct" in row.labels}
            if rows[0].languages == languages and len(source) in SOURCE_LENGTHS and len(texts) >= MIN_TRANSLATION_COUNT:
                translations[source] = sorted(texts)
        victim, sources = ApprovedVictim(languages, translations), list(translations)[: arguments.limit]
        with patch.object(suite, "ModelSet", lambda config, _: DiskCachedModelSet(config, arguments.cache_directory)):
            results = attack_corpus(victim, sources, recipe="cascade", edit="natural", max_edits=1, query_budget=60)
        for row in results:
            errors = [error for error in row.new_errors if error.is_critical]
            found_count, sentence_count = found_count + bool(errors), sentence_count + 1
            for error in errors:
                print(error.type, error.score, error.message, row.source, row.adversarial_translation, sep="\n  ")
    print(f"an error in {found_count} of {sentence_count} sentences")


if __name__ == "__main__":
    main()
