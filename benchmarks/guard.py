"""Measures the guard on t5-small, with BLEU against references wherever it can.

    python benchmarks/guard.py DATA CACHE {bleu,names,languages,markup,cascade,time,memory} [--rows N] [--queries N]

DATA holds ntrex/, rocs-mt/ and markup/. CACHE keeps t5-small's translations. The guard's settings were chosen on the
first 1,000 lines of NTREX and of the markup set, and on the first half of RoCS-MT; only ``names`` reads those here.
"""

import argparse
import difflib
import io
import random
import re
import shelve
import time
from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import psutil
import sacrebleu
from detector_data import read_lines
from lxml import etree
from tabulate import tabulate

from textattack_nmt import attack_corpus, guard_translator
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.records import Pair
from textattack_nmt.core.victim import BaseVictim, NullVictim
from textattack_nmt.core.victim_wrapper import CachedVictim
from textattack_nmt.engine.attack import Engine
from textattack_nmt.engine.recipe import configure_recipe
from textattack_nmt.text.protected_spans import find_protected_spans
from textattack_nmt.text.segmentation import find_words
from textattack_nmt.workflows.augment import create_source_variants
from textattack_nmt.workflows.translate import translate_lines
from textattack_nmt.wrappers.loading import load_victim

T5 = "google-t5/t5-small"
EN_DE: dict[str, Any] = {"src_lang": "en", "tgt_lang": "de"}
HELD_OUT = {"ntrex": slice(1000, 1900, 3), "rocs-mt": slice(480, None), "markup": slice(1000, None)}
REPAIR_ONLY = ["no-messages", "no-masks", "no-tags", "no-verification"]
RESAMPLE_COUNT = 1000


def read_held_out(options: argparse.Namespace, path: str) -> list[str]:
    return read_lines(options.data / path)[HELD_OUT[path.partition("/")[0]]][: options.rows]


def load_t5(options: argparse.Namespace) -> BaseVictim:
    options.cache.mkdir(parents=True, exist_ok=True)
    cache = shelve.open(options.cache / Path(options.model).name)  # noqa: SIM115
    return CachedVictim(load_victim(options.model, VictimConfig(**EN_DE)), cache)


def add_noise(lines: Sequence[str], language: str, recipe: str, **options: Any) -> list[str]:
    victim, configured = NullVictim(VictimConfig(src_lang=language)), configure_recipe(recipe, options | {"seed": 100})
    engine = Engine(victim, configured.create_spec(victim), configured.config)
    return [variants[0] for variants in create_source_variants(engine, list(map(Pair, lines)), 1)]


def repair_lines(lines: Sequence[str], language: str) -> list[Any]:
    """Guard the identity function, whose output is the repaired input."""
    return guard_translator(list, src_lang=language, tgt_lang=language, guard=REPAIR_ONLY).translate_with_reports(lines)


def resample_bleu(translations: Sequence[str], references: Sequence[str]) -> list[float]:
    """Return BLEU, and then its bootstrap resamples, which are paired between calls with as many lines."""
    bleu, generator = sacrebleu.BLEU(), random.Random(0)
    rows = bleu._extract_corpus_statistics(translations, [references])
    samples = [rows, *(generator.choices(rows, k=len(rows)) for _ in range(RESAMPLE_COUNT))]
    return [bleu._aggregate_and_compute(sample).score for sample in samples]


def format_interval(samples: Sequence[float]) -> str:
    ordered = sorted(samples[1:])
    return f"{samples[0]:.1f} [{ordered[RESAMPLE_COUNT // 40]:.1f}, {ordered[-RESAMPLE_COUNT // 40]:.1f}]"


def measure_bleu(options: argparse.Namespace) -> None:
    plain = load_t5(options)
    guarded = guard_translator(plain)
    sources, references = read_held_out(options, "ntrex/en.txt"), read_held_out(options, "ntrex/de.txt")
    inserted_letter = str(Path(__file__).with_name("inserted_letter.py"))
    inputs = {
        "clean": (sources, references),
        "typos": (add_noise(sources, "en", "typos"), references),
        "natural": (add_noise(sources, "en", "natural"), references),
        "RoCS-MT, raw": (read_held_out(options, "rocs-mt/raw.en"), read_held_out(options, "rocs-mt/de.txt")),
        "upper case": ([line.upper() for line in sources], [line.upper() for line in references]),
        "inserted letter": (add_noise(sources, "en", "natural", noise=inserted_letter), references),
    }
    clean_translations = plain.translate_texts(sources)
    for name, (lines, expected) in inputs.items():
        if options.inputs and name not in options.inputs:
            continue
        # Upper-case references need upper-case output, which the plain model gets here for free.
        fold_case = str.upper if name == "upper case" else str
        before = resample_bleu(list(map(fold_case, plain.translate_texts(lines))), expected)
        after = resample_bleu(guarded(lines), expected)
        row = [
            name,
            len(lines),
            f"{before[0]:.1f}",
            f"{after[0]:.1f}",
            format_interval([b - a for a, b in zip(before, after, strict=True)]),
        ]
        if name not in ("clean", "RoCS-MT, raw"):
            clean = resample_bleu(list(map(fold_case, clean_translations)), expected)
            shares = [100 * (b - a) / (c - a) for a, b, c in zip(before, after, clean, strict=True)]
            row += [f"won back {format_interval(shares)}%", f"{100 * after[0] / clean[0]:.0f}% of clean"]
        print(*row, sep=" | ", flush=True)


def measure_names(options: argparse.Namespace) -> None:
    """List every repair of clean text, and separately those of a word with a capital."""
    results = repair_lines(read_lines(options.data / "ntrex/en.txt"), "en")
    repairs = [repair for result in results for repair in result.repairs]
    print(f"{sum(bool(result.repairs) for result in results)} of {len(results)} lines changed")
    print("all:", *(f"{repair.old[:40]} > {repair.new[:40]};" for repair in repairs))
    print("capitalized:", [item for item in repairs if not item.old.islower() and item.step != "punctuation"])


def find_kept_words(clean: str, other: str, language: str) -> set[int]:
    """Return the indices of the words of ``clean`` that ``other`` has too."""
    words = ([word.text for word in find_words(text, language)] for text in (clean, other))
    blocks = difflib.SequenceMatcher(None, *words, autojunk=False).get_matching_blocks()
    return {index for block in blocks for index in range(block.a, block.a + block.size)}


def measure_languages(options: argparse.Namespace) -> None:
    rows = []
    for language in ("en", "de", "fr", "ro"):
        lines, counts = read_held_out(options, f"ntrex/{language}.txt"), Counter[str]()
        noisy_lines = add_noise(lines, language, "typos")
        results = repair_lines([*lines, *noisy_lines], language)
        for line, noisy, clean_result, noisy_result in zip(
            lines, noisy_lines, results, results[len(lines) :], strict=False
        ):
            indices = set(range(len(find_words(line, language))))
            correct, repaired, kept = (
                find_kept_words(line, text, language) for text in (noisy, noisy_result.text, clean_result.text)
            )
            counts.update(words=len(indices), changed=len(indices - kept), typos=len(indices - correct))
            counts.update(repaired=len(repaired - correct), damaged=len(correct - repaired))
        shares = (
            counts["repaired"] / counts["typos"],
            counts["changed"] / counts["words"],
            counts["damaged"] / (counts["words"] - counts["typos"]),
        )
        rows.append([language, len(lines), counts["typos"], *(f"{share:.2%}" for share in shares)])
    print(tabulate(rows, ["Language", "Lines", "Typos", "Repaired", "Changed in clean text", "Changed beside typos"]))


def is_markup_intact(source: str, translation: str) -> bool:
    """Compare with an XML parser and with the set's own ``#URL1#`` placeholders, and not with our detector."""
    try:
        trees = [etree.fromstring(f"<root>{text}</root>") for text in (source, translation)]
    except etree.XMLSyntaxError:
        return False
    paths = [
        Counter(re.sub(r"\[\d+\]", "", tree.getroottree().getpath(node)) for node in tree.iter()) for tree in trees
    ]
    placeholders = [source[start:end] for start, end, kind in find_protected_spans(source) if kind == "placeholder"]
    items = {*placeholders, *re.findall(r"#URL\d+#", source)}
    return paths[0] == paths[1] and all(source.count(item) == translation.count(item) for item in items)


def measure_markup(options: argparse.Namespace) -> None:
    """Write the translations to CACHE, for labelling."""
    lines = read_lines(options.data / "markup/en.txt")[HELD_OUT["markup"]]
    sources = [line for line in lines if re.search(r"[<{]|#URL", line)][: options.rows]
    apertium = load_victim(
        None, VictimConfig.from_mapping({"command": "apertium -u eng-spa", "src_lang": "en", "tgt_lang": "es"})
    )
    for name, victim in (("t5", load_t5(options)), ("apertium", apertium)):
        translations = guard_translator(victim)(sources)
        pairs = "".join(f"{source}\t{text}\n" for source, text in zip(sources, translations, strict=True))
        (options.cache / f"markup-{name}.tsv").write_text(pairs, "utf-8")
        print(name, "intact:", sum(map(is_markup_intact, sources, translations)), "of", len(sources), flush=True)
        print(
            "plain:", sum(map(is_markup_intact, sources[:50], victim.translate_texts(sources[:50]))), "of the first 50"
        )


def measure_cascade(options: argparse.Namespace) -> None:
    plain = load_t5(options)
    pairs = list(zip(*(read_held_out(options, f"ntrex/{code}.txt") for code in ("en", "de")), strict=True))
    for name in options.systems:
        victim = plain if name == "plain" else guard_translator(plain, guard=name)
        attack = {"recipe": "cascade", "edit": "char", "max_edits": 1, "query_budget": options.queries}
        rows = list(attack_corpus(victim, pairs, progress=False, **attack))
        failures = [row for row in rows if any(error.is_critical for error in row.new_errors)]
        print(f"{name}: a new critical error in {len(failures)} of {len(rows)}, {options.queries} queries", flush=True)
        for row in failures if name != "plain" else ():
            print("   ", [edit[2:] for edit in row.edits], [error.message for error in row.new_errors])


def measure_time(options: argparse.Namespace) -> None:
    """Print the CPU seconds of each system, including the guard's loading, and then with everything loaded."""
    lines, victim = read_held_out(options, "ntrex/en.txt"), load_victim(options.model, VictimConfig(**EN_DE))
    victim.translate_texts(["The model is now loaded."])
    start = time.process_time()
    guarded = guard_translator(victim)
    guarded(["teh guard is now <b>loaded</b> with a tpyo in Frnace", *read_lines(options.data / "ntrex/en.txt")[:10]])
    print(f"loading the guard: {time.process_time() - start:.1f} s")
    seconds = Counter[str]()
    for offset in range(0, len(lines), 50):
        for name, system in (("plain", victim), ("guarded", guarded)):
            system.clear_cache()
            start = time.process_time()
            system.translate_texts(lines[offset : offset + 50])
            seconds[name] += time.process_time() - start  # type: ignore[assignment]
    print(dict(seconds), f"{seconds['guarded'] / seconds['plain'] - 1:+.0%} on {len(lines)} lines")


class MemoryProbe(io.BytesIO):
    """Discards the output, and prints the resident memory after every 2,000 lines."""

    line_count = 0

    def write(self, data: Any) -> int:
        self.line_count += 1
        if self.line_count % 2000 == 0:
            print(f"{self.line_count} lines: {psutil.Process().memory_info().rss / 2**20:.0f} MiB", flush=True)
        return len(data)


def measure_memory(options: argparse.Namespace) -> None:
    """The victim reverses the order of the words, so that the memory is the guard's. No line occurs twice."""
    lines = [line for line in read_lines(options.data / "ntrex/en.txt") if len(line) < 120 and line.endswith(".")]
    source = options.cache / "memory.txt"
    source.write_text("".join(f"{line[:-1]} ({index}).\n" for index, line in enumerate(islice(cycle(lines), 20_000))))

    def reverse_words(texts: list[str]) -> list[str]:
        return [" ".join(reversed(text.split())) for text in texts]

    translate_lines(reverse_words, source=str(source), output=MemoryProbe(), warn=print, guard="no-retry", **EN_DE)


def main() -> None:
    measures = {
        name.removeprefix("measure_"): value for name, value in globals().items() if name.startswith("measure_")
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--model", default=T5)
    parser.add_argument("--inputs", nargs="+", help="the rows of the BLEU table to measure")
    parser.add_argument("--rows", type=int)
    parser.add_argument("--queries", type=int, default=60)
    parser.add_argument("--systems", nargs="+", default=["plain", "all", "no-retry"])
    options = parser.parse_args()
    measures[options.measure](options)


if __name__ == "__main__":
    main()
