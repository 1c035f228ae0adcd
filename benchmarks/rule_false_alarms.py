"""Count the human translations that each rule flags: NTREX's references and a sample of gettext catalogs.

Run it with two releases on ``PYTHONPATH`` to compare them. ``--flagged`` writes the flagged rows as JSON Lines.
"""

import argparse
import gettext
import json
import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.languages import get_base_language
from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.detectors.suite import create_detector_suite

NTREX_LANGUAGES = ("de", "fr", "ro", "zh", "ja")
LOCALES = "de fr es it pt_BR nl sv pl cs ru uk tr fi hu id vi ja ko zh_CN zh_TW sr sr@latin hi th fa ar".split()

type Dataset = tuple[str, str, list[TranslationExample]]


def read_ntrex(directory: Path) -> Iterator[Dataset]:
    sources = (directory / "en.txt").read_text("utf-8").splitlines()
    for language in NTREX_LANGUAGES:
        references = (directory / f"{language}.txt").read_text("utf-8").splitlines()
        yield "ntrex", language, [TranslationExample(*pair) for pair in zip(sources, references, strict=True)]


def read_catalogs(directory: Path, sample_size: int, seed: int) -> Iterator[Dataset]:
    """Sample the singular messages of each locale. The ``iso_*`` catalogs are lists of names, and are left out."""
    for locale in LOCALES:
        pairs: set[tuple[str, str]] = set()
        for path in (directory / locale / "LC_MESSAGES").glob("*.mo"):
            if not path.name.startswith("iso_"):
                with path.open("rb") as file, suppress(UnicodeError, IndexError, ValueError):
                    catalog = gettext.GNUTranslations(file)._catalog  # type: ignore[attr-defined]
                    messages = {key: text for key, text in catalog.items() if isinstance(key, str) and key}
                    pairs |= {(key.rpartition("\x04")[2], text) for key, text in messages.items()}
        sample = random.Random(seed).sample(sorted(pairs), min(sample_size, len(pairs)))
        yield "catalogs", locale.replace("@latin", "-Latn").replace("_", "-"), [TranslationExample(*p) for p in sample]


def create_language_pair(tag: str) -> LanguagePair:
    if hasattr(LanguagePair, "target_tag"):  # Release 0.2.0 has base languages only.
        return LanguagePair("en", get_base_language(tag), target_tag=tag)
    return LanguagePair("en", get_base_language(tag))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ntrex", type=Path, help="the directory with en.txt and the references")
    parser.add_argument("--catalogs", type=Path, default=Path("/usr/share/locale"))
    parser.add_argument("--sample-size", type=int, default=1000, help="messages for each locale")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--flagged", type=Path)
    arguments = parser.parse_args()
    counts: dict[str, Counter[str]] = {"ntrex": Counter(), "catalogs": Counter()}
    lines = []
    datasets = [*read_ntrex(arguments.ntrex), *read_catalogs(arguments.catalogs, arguments.sample_size, arguments.seed)]
    for name, tag, examples in datasets:
        suite = create_detector_suite(create_language_pair(tag), DetectorConfig(), use_models=False)
        start_time = time.process_time()
        results = suite.detect_errors(examples)
        counts[name]["cpu_ms"] += round(1000 * (time.process_time() - start_time))
        for example, detections in zip(examples, results, strict=True):
            errors = {error_type: error.message for error_type, error in detections.items() if error.is_error}
            counts[name].update(["rows", *errors, *["flagged"] * bool(errors)])
            if errors:
                lines.append(json.dumps([name, tag, example.source, example.translation, errors], ensure_ascii=False))
    print(json.dumps(counts, indent=2))
    if arguments.flagged:
        arguments.flagged.write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
