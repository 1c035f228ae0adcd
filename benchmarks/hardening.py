"""Compares hardened copies of t5-small with the original, on NTREX and RoCS-MT.

    python benchmarks/hardening.py DATA CACHE ORIGINAL [HARDENED ...]

DATA holds ntrex/ and rocs-mt/. CACHE keeps each model's scores under its name, so a model is measured once.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from detector_data import read_lines
from tabulate import tabulate

from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.records import Pair, TranslationExample
from textattack_nmt.metrics.bootstrap import Bootstrap, compute_interval, score_resamples
from textattack_nmt.metrics.ngram import Bleu
from textattack_nmt.metrics.scorer import RowScorer
from textattack_nmt.workflows.training.evaluation import ATTACKS, measure_attack
from textattack_nmt.wrappers.loading import load_victim

# The held-out set of docs/benchmarks.md, and as many lines of RoCS-MT.
LINES = {"ntrex": slice(1000, 1900, 3), "rocs-mt": slice(0, 900, 3)}
NOISE = {
    **{name: ATTACKS[name] for name in ("typos", "natural", "uppercase")},
    "inserted letter": {"recipe": "natural", "noise": str(Path(__file__).with_name("inserted_letter.py"))},
}
# Name: (corpus, source file, target language).
CLEAN_SETS = {
    "clean": ("ntrex", "en.txt", "de"),
    "RoCS-MT, raw": ("rocs-mt", "raw.en", "de"),
    "RoCS-MT, normalised": ("rocs-mt", "normalized.en", "de"),
    "clean, en-fr": ("ntrex", "en.txt", "fr"),
}


def read_pairs(data_directory: Path, corpus: str, source_file: str, language: str) -> list[Pair]:
    sides = (read_lines(data_directory / corpus / name)[LINES[corpus]] for name in (source_file, f"{language}.txt"))
    return [Pair(source, (reference,)) for source, reference in zip(*sides, strict=True)]


def measure_bleu(victim: Any, pairs: list[Pair]) -> np.ndarray:
    bleu, bootstrap = Bleu(victim.languages.target), Bootstrap()
    translations = victim.translate_texts([pair.source for pair in pairs])
    examples = [TranslationExample("", text, pair.references) for pair, text in zip(pairs, translations, strict=True)]
    bootstrap.add_rows([{"bleu": row} for row in bleu.compute_statistics(examples)])
    return score_resamples(bleu.compute_score, bootstrap.totals["bleu"])


def measure_model(model: str, data_directory: Path) -> dict[str, np.ndarray]:
    """Return each input's BLEU and then its bootstrap resamples, which are paired between models."""
    victims = {code: load_victim(model, VictimConfig(src_lang="en", tgt_lang=code)) for code in ("de", "fr")}
    samples = {
        name: measure_bleu(victims[files[2]], read_pairs(data_directory, *files)) for name, files in CLEAN_SETS.items()
    }
    pairs = read_pairs(data_directory, *CLEAN_SETS["clean"])
    scorer = RowScorer(victims["de"].languages, MeasureConfig(measure=("none",)))
    for name, options in NOISE.items():
        accumulator = measure_attack(victims["de"], pairs, options | {"seed": 100}, scorer)
        samples[name] = accumulator.compute_figures()["adversarial.bleu"]
    return samples


def load_scores(model: str, data_directory: Path, cache_directory: Path) -> dict[str, np.ndarray]:
    if not (path := cache_directory / f"{Path(model).name}.npz").exists():
        cache_directory.mkdir(parents=True, exist_ok=True)
        np.savez(path, **measure_model(model, data_directory))
    return dict(np.load(path))


def format_samples(samples: np.ndarray) -> str:
    return "{:.1f} [{:.1f}, {:.1f}]".format(samples[0], *compute_interval(samples))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directories", type=Path, nargs=2)
    parser.add_argument("models", nargs="+")
    arguments = parser.parse_args()
    before, *others = (load_scores(model, *arguments.directories) for model in arguments.models)
    for model, after in zip(arguments.models[1:], others, strict=True):
        rows = []
        for name in before:
            change = after[name] - before[name]
            share = format_samples(100 * change / (before["clean"] - before[name])) if name in NOISE else ""
            rows.append([name, before[name][0], after[name][0], format_samples(change), share])
        print(tabulate(rows, [model, "Before", "After", "Change", "Won back, %"], floatfmt=".1f"))


if __name__ == "__main__":
    main()
