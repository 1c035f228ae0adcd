"""Fits natural noise to one half of RoCS-MT, and compares it with the real noise of the other half.

    python benchmarks/natural_noise.py DIRECTORY [MODEL]

DIRECTORY holds the line-aligned files raw.en, normalized.en and de.txt. With MODEL, BLEU is measured too.
"""

import random
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from nlpaug.augmenter.char import KeyboardAug, RandomCharAug
from nlpaug.augmenter.word import SpellingAug
from rapidfuzz.distance import Levenshtein
from sacrebleu import corpus_bleu
from tabulate import tabulate

from textattack_nmt import augment_corpus
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.text.noise.alignment import PLAIN_PUNCTUATION
from textattack_nmt.text.noise.learning import compute_statistics, fit_weights
from textattack_nmt.text.noise.registry import load_noise_types
from textattack_nmt.wrappers.loading import load_victim

# Consecutive lines come from one post, so the halves alternate in blocks.
BLOCK_SIZE = 80
SEEDS = (0, 1, 2)


def read_half(path: Path, half: int) -> list[str]:
    lines = path.read_text("utf-8").removesuffix("\n").split("\n")
    return [line for index, line in enumerate(lines) if index // BLOCK_SIZE % 2 == half]


def augment_sentences(sentences: Sequence[str], recipe: str, rate: float, seed: int) -> list[str]:
    with tempfile.TemporaryDirectory() as out:
        augment_corpus(pairs=sentences, out=out, recipe=recipe, rate=rate, seed=seed, src_lang="en", progress=False)
        return Path(out, "source.txt").read_text("utf-8").split("\n")[:-1]


def augment_with_nlpaug(sentences: list[str], rate: float) -> dict[str, list[str]]:
    random.seed(0)
    np.random.seed(0)
    options = {"aug_word_p": rate, "aug_word_max": None, "aug_char_max": 1}
    augmenters = {"keyboard": KeyboardAug(**options), "spelling": SpellingAug(aug_p=rate, aug_max=None)}
    augmenters |= {action: RandomCharAug(action=action, **options) for action in ("delete", "swap")}
    outputs = {f"nlpaug {name}": augmenter.augment(sentences) for name, augmenter in augmenters.items()}
    return outputs | {"nlpaug, all four": [random.choice(texts) for texts in zip(*outputs.values(), strict=True)]}


def count_character_operations(noisy: Sequence[str], clean: Sequence[str]) -> Counter[str]:
    """Count Levenshtein operations by character class: a measure that does not use the package's classifier."""
    counts = Counter[str]()
    for texts in zip(clean, noisy, strict=True):
        old, new = (text.translate(PLAIN_PUNCTUATION) for text in texts)
        for operation, old_index, new_index in Levenshtein.editops(old, new):
            character = new[new_index] if operation == "insert" else old[old_index]
            if operation == "replace" and character.lower() == new[new_index].lower():
                counts["case"] += 1
            else:
                counts[
                    f"{operation} {'letter' if character.isalnum() else 'space' if character == ' ' else 'mark'}"
                ] += 1
    return counts


def compute_total_variation(counts: Counter[str], other_counts: Counter[str]) -> float:
    names = counts | other_counts
    return sum(abs(counts[name] / counts.total() - other_counts[name] / other_counts.total()) for name in names) / 2


def main(directory: str, model: str | None = None) -> None:
    paths = [Path(directory, name) for name in ("raw.en", "normalized.en", "de.txt")]
    raw, clean, _ = (read_half(path, 0) for path in paths)
    development = compute_statistics(zip(raw, clean, strict=True), "en")
    weights = fit_weights(development, clean, load_noise_types("en"), "en")
    print(f"Development half: {len(raw)} sentences, edit rate {development.edit_rate:.3f}")
    print(tabulate([(name, development.type_counts[name], weight) for name, weight in weights.items()], floatfmt=".1f"))

    raw, clean, references = (read_half(path, 1) for path in paths)
    real = compute_statistics(zip(raw, clean, strict=True), "en")
    print(f"\nTest half: {len(raw)} sentences, edit rate {real.edit_rate:.3f}\n{real.type_counts}")
    inputs = {"real": raw}
    inputs |= {f"natural, seed {seed}": augment_sentences(clean, "natural", real.edit_rate, seed) for seed in SEEDS}
    inputs |= {"typos": augment_sentences(clean, "typos", real.edit_rate, 0)}
    inputs |= augment_with_nlpaug(clean, real.edit_rate)
    victim = model and load_victim(None, VictimConfig(model=model, src_lang="en", tgt_lang="de"))

    def compute_bleu(sources: Sequence[str]) -> float | None:
        translations = victim and [translation.text for translation in victim.translate_batch(sources)]
        return corpus_bleu(translations, [references]).score if translations else None

    rows = [["normalized", None, None, None, compute_bleu(clean)]]
    for name, noisy in inputs.items():
        statistics = compute_statistics(zip(noisy, clean, strict=True), "en")
        operation_counts = (count_character_operations(texts, clean) for texts in (noisy, raw))
        type_distance = compute_total_variation(statistics.type_counts, real.type_counts)
        bleu = None if name.startswith("nlpaug ") else compute_bleu(noisy)
        rows.append([name, statistics.edit_rate, type_distance, compute_total_variation(*operation_counts), bleu])
    print(tabulate(rows, ["Input", "Edit rate", "Type distance", "Character distance", "BLEU"], floatfmt=".2f"))


if __name__ == "__main__":
    main(*sys.argv[1:])
