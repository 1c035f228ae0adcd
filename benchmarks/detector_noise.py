"""The rows of ``MistranslationDetector``: t5-small's translations under noise, and rewordings that are no errors.

``detector_noise_labels.tsv`` has edits that the ``natural`` recipe made to lines of ``english/en.txt``. They are
model-labelled: ``mistranslated`` if the edited word became another or an unintelligible word, ``changed`` if its
meaning was lost in another way, ``garbled`` if it became a non-word that can be recognized, and ``other`` if it was
translated or copied.
"""

import csv
import json
import random
import re
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

from detector_cache import open_shelf
from detector_data import LabelledExample, read_lines, read_wmt24_groups

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.records import AttackExample, Edit, LanguagePair, Translation, TranslationExample, apply_edits
from textattack_nmt.metrics.examples import create_attack_example

LABELS_FILE = Path(__file__).with_name("detector_noise_labels.tsv")
MAX_SENTENCE_LENGTH = 160
EDITS_PER_REWORDING = 4


def read_noisy_rows(directory: Path, cache_directory: Path) -> Iterator[LabelledExample]:
    sentences = read_lines(directory / "english/en.txt")
    with LABELS_FILE.open(encoding="utf-8", newline="") as file:
        records = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for language in ("de", "fr"):

        def translate_texts(texts: list[str], language: str = language) -> list[str]:
            from textattack_nmt.wrappers.loading import load_victim

            victim = load_victim("google-t5/t5-small", VictimConfig(src_lang="en", tgt_lang=language))
            return [translation.text for translation in victim.translate_batch(texts)]

        rows = [
            (record, sentences[int(record["line"]) - 1], tuple(Edit(*edit) for edit in json.loads(record["edits"])))
            for record in records
            if record["language"] == language
        ]
        texts = [text for _, source, edits in rows for text in (source, apply_edits(source, edits))]
        translations = get_or_compute(open_shelf(str(cache_directory / f"t5-{language}")), texts, translate_texts)
        for record, source, edits in rows:
            clean = TranslationExample(source, translations[source])
            attacked = Translation(translations[apply_edits(source, edits)])
            example = create_attack_example(clean, edits, attacked, "en", word_swaps=False)
            labels = frozenset([record["label"]])
            yield LabelledExample("noise", record["split"], LanguagePair("en", language), example, labels, source)


def create_rewordings(rows: list[LabelledExample]) -> Iterator[LabelledExample]:
    """Present one good translation of a source as the response to a typo, and another as the clean translation."""
    generator = random.Random(rows[0].example.source)
    for clean, row in permutations(rows, 2):
        source, translation = row.example.source, row.example.translation
        words = [match for match in re.finditer(r"\w{3,}", source) if match[0].isalpha()]
        for word in generator.sample(words, min(len(words), EDITS_PER_REWORDING)):
            index = generator.randrange(len(word[0]) - 1)
            typo = word[0][:index] + word[0][index : index + 2][::-1] + word[0][index + 2 :]
            noisy_source = source[: word.start()] + typo + source[word.end() :]
            example = AttackExample(
                source, translation, (), False, (typo,), clean=clean.example, adversarial_source=noisy_source
            )
            yield LabelledExample("rewording", row.split, row.languages, example, row.labels, row.group)


def read_rewordings(directory: Path) -> Iterator[LabelledExample]:
    for rows in read_wmt24_groups(directory):
        good_rows = [row for row in rows if "correct" in row.labels][:2]
        is_sentence = len(rows[0].example.source) <= MAX_SENTENCE_LENGTH
        if len(good_rows) == 2 and sum("major" in row.labels for row in rows) > 1 and is_sentence:
            yield from create_rewordings(good_rows)
