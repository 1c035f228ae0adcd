"""Compare the rules with ``msgfmt -c`` and pofilter's critical checks, on gettext catalogs and on planted faults.

It needs gettext's tools and Translate Toolkit's ``pofilter``. Catalogs are split by a hash of their name.
"""

import argparse
import json
import random
import re
import resource
import subprocess
import tempfile
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from pathlib import Path

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.corpus.po_files import Entry, read_entries
from textattack_nmt.corpus.reading import read_corpus
from textattack_nmt.detectors.base import DetectorContext
from textattack_nmt.detectors.suite import DETECTORS, assemble_suite

LOCALES = "de fr es it ru uk sv pl ja zh_CN".split()
CRITICAL_CHECKS = "dialogsizes escapes newlines nplurals printf pythonbraceformat tabs validxml variables xmltags"
C_DIRECTIVE = r"%[-+#0]*(?:\d+|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|[zjtL])?[diuoxXfegcsp]"
SENTENCE = r"(?:[A-Za-z]+ ){3,}[a-z]+\.?"

# The language, the header and the entries. Each entry's msgctxt is unique, and identifies it in every tool's output.
type Catalog = tuple[str, Entry, list[Entry]]
# It takes a source and its translation, and returns a broken translation, or the same one if it does not apply.
type Fault = Callable[[str, str], str]


def replace_shared(pattern: str, replace: Callable[[str], str]) -> Fault:
    """Return a fault that replaces the first match of ``pattern`` that both texts have exactly once."""

    def plant_fault(source: str, translation: str) -> str:
        items = (item for item in re.findall(pattern, source) if source.count(item) == translation.count(item) == 1)
        return translation.replace(item, replace(item)) if (item := next(items, None)) else translation

    return plant_fault


def insert_letter(item: str) -> str:
    return f"{item[:-2]}a{item[-2:]}"


FAULTS: dict[str, Fault] = {
    "directive dropped": replace_shared(C_DIRECTIVE, lambda _: ""),
    "directive retyped": replace_shared(C_DIRECTIVE, lambda item: "%d" if item.endswith("s") else "%s"),
    "directive resized": replace_shared(
        "%l?[du]", lambda item: item.replace("l", "") if "l" in item else f"%l{item[1]}"
    ),
    "directives swapped": lambda _, text: re.sub(r"(%s)([^%]*)(%d)", r"\3\2\1", text, count=1),
    "directive added": lambda source, text: re.sub(r"(?=\n?\Z)", " %s", text, count=1) if "%" in source else text,
    "final line break dropped": lambda _, text: text.rstrip("\n"),
    "leading line break added": lambda _, text: text if text.startswith("\n") else f"\n{text}",
    "tag dropped": replace_shared(r"</\w+>", lambda _: ""),
    "named placeholder changed": replace_shared(r"\{[a-z_]{3,}\}|\$[A-Z_]{4,}", insert_letter),
    "URL changed": replace_shared(r"https?://[\w./-]+\w", insert_letter),
    "flag changed": replace_shared(r"--[a-z][a-z-]+[a-z]", insert_letter),
    "path changed": replace_shared(r"(?<!\S)(?:/[a-z]{3,}){2,}", insert_letter),
    "identifier changed": replace_shared(r"\b[a-z]+(?:_[a-z]{2,})+\b", insert_letter),
    "accelerator dropped": lambda source, text: (
        text.replace("_", "") if re.fullmatch(r"[A-Z][a-z ]*_[A-Za-z ]+|_[A-Z][^_]+", source) else text
    ),
    "number changed": replace_shared(r"(?<!\S)[1-9]\d+(?!\S)", lambda item: str(int(item) + 7)),
    "source copied": lambda source, text: source if re.fullmatch(SENTENCE, source) else text,
    "translation doubled": lambda source, text: f"{text} {text}" if re.fullmatch(SENTENCE, source) else text,
    "mojibake": lambda source, text: text.encode().decode("cp1252", "replace"),
}
PLURAL_FAULT = "plural form dropped"


def load_catalogs(
    locale_directory: Path, split: str, message_count: int, seed: int, directory: Path
) -> Iterator[Catalog]:
    """Yield a seeded sample of ``message_count`` messages for each language. The lists of ISO names are omitted."""
    for locale in LOCALES:
        catalogs = []
        for path in sorted((locale_directory / locale / "LC_MESSAGES").glob("*.mo")):
            if not path.name.startswith("iso_") and zlib.crc32(path.name.encode()) % 2 == (split == "test"):
                po_path = directory / "original.po"
                subprocess.run(["msgunfmt", "--force-po", path, "-o", po_path], check=True, capture_output=True)
                catalogs.append(list(read_entries(str(po_path), "utf-8")))
        entries = {entry.get_text("msgid"): entry for catalog in catalogs for entry in catalog[1:]}
        sample = set(map(id, random.Random(seed).sample(list(entries.values()), message_count)))
        for header, *catalog_entries in filter(None, catalogs):
            if selected_entries := [entry for entry in catalog_entries if id(entry) in sample]:
                yield locale, header, selected_entries


def write_catalogs(catalogs: list[Catalog], directory: Path) -> None:
    directory.mkdir(exist_ok=True)
    for index, (locale, header, entries) in enumerate(catalogs):
        plural_forms = "".join(re.findall(r"Plural-Forms:.*\n", header.get_text("msgstr")))
        lines = [
            'msgid ""',
            f"msgstr {quote_text(f'Language: {locale}\nContent-Type: text/plain; charset=UTF-8\n{plural_forms}')}",
        ]
        for entry in entries:
            lines += ["", f"#, {', '.join(entry.flags)}" if entry.flags else "#"]
            keywords = sorted(entry.fields, key=lambda keyword: keyword != "msgctxt")
            lines += [f"{keyword} {quote_text(entry.get_text(keyword))}" for keyword in keywords]
        (directory / f"{locale}.{index}.po").write_text("\n".join(lines) + "\n", "utf-8")


def quote_text(text: str) -> str:
    return '"' + text.translate({10: r"\n", 13: r"\r", 9: r"\t", 34: r"\"", 92: r"\\"}) + '"'


def run_rules(directory: Path, error_types: Iterable[str] = DETECTORS) -> dict[str, list[dict[str, str]]]:
    """Return the errors of each flagged entry."""
    contexts = {locale: DetectorContext(LanguagePair("en", locale)) for locale in LOCALES}
    suites = {locale: assemble_suite(context, error_types=error_types) for locale, context in contexts.items()}
    errors = defaultdict(list)
    for path in sorted(directory.glob("*.po")):
        locale = path.name.partition(".")[0]
        corpus = read_corpus(DataConfig(data=str(path)), "en", locale, target_names=["translation"])
        pairs = [pair for pair in corpus if pair.references]
        examples = [TranslationExample(pair.source, pair.references[0], metadata=pair.metadata) for pair in pairs]
        for pair, detections in zip(pairs, suites[locale].detect_errors(examples), strict=True):
            row = {"language": locale, "source": pair.source, "translation": pair.references[0]}
            for error in (detection for detection in detections.values() if detection.is_error):
                errors[str(pair.unit_id).partition("[")[0]].append(row | {"type": error.type, "message": error.message})
    return errors


def run_msgfmt(directory: Path) -> set[str]:
    entry_ids = set()
    for path in directory.glob("*.po"):
        output = subprocess.run(["msgfmt", "-c", "-o", "/dev/null", path], capture_output=True).stderr.decode(
            errors="replace"
        )
        lines = path.read_text("utf-8").split("\n")
        for line_number in re.findall(r"\.po:(\d+): (?!warning)", output):
            contexts = (line for line in reversed(lines[: int(line_number)]) if line.startswith("msgctxt"))
            entry_ids.add(next(contexts, 'msgctxt "header"').split('"')[1])
    return entry_ids - {"header"}


def run_pofilter(directory: Path, command: str) -> set[str]:
    checks = [argument for name in CRITICAL_CHECKS.split() for argument in ("-t", name)]
    with tempfile.TemporaryDirectory() as output_directory:
        subprocess.run(
            [command, "--progress=none", *checks, directory, output_directory], check=True, capture_output=True
        )
        text = "".join(path.read_text("utf-8") for path in Path(output_directory).rglob("*.po"))
    return set(re.findall(r'^msgctxt "(\w+)"', text, re.MULTILINE))


def measure_cpu_time[T](function: Callable[..., T], *arguments: object) -> tuple[T, float]:
    def get_cpu_time() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start_time = get_cpu_time()
    return function(*arguments), round(get_cpu_time() - start_time, 1)


def add_format_flags(catalogs: list[Catalog], directory: Path) -> None:
    """Compiled catalogs have no flags. Flag each valid C format whose translation msgfmt accepts as one."""
    entries = [entry for _, _, catalog_entries in catalogs for entry in catalog_entries]
    for entry in entries:
        source = entry.get_text("msgid") + entry.get_text("msgid_plural")
        if "%" in source and "%" not in re.sub(f"%%|{C_DIRECTIVE}", "", source):
            entry.flags = ["c-format"]
    write_catalogs(catalogs, directory)
    rejected_ids = run_msgfmt(directory)
    for entry in entries:
        entry.flags = [] if entry.get_text("msgctxt") in rejected_ids else entry.flags


def plant_faults(
    catalogs: list[Catalog], excluded_ids: set[str], fault_count: int
) -> tuple[list[Catalog], dict[str, str]]:
    """Return catalogs of broken entries only, and the fault of each entry. A plural's fault is in its last form."""
    candidates = [
        (catalog, entry)
        for catalog in catalogs
        for entry in catalog[2]
        if entry.get_text("msgctxt") not in excluded_ids
    ]
    random.Random(0).shuffle(candidates)
    broken_catalogs, fault_names = [], {}
    for name in (*FAULTS, PLURAL_FAULT):
        broken_entries: dict[int, Catalog] = {}
        planted_count = 0
        for (locale, header, _), entry in candidates:
            keyword = max(entry.fields)
            source, translation = entry.get_text("msgid_plural") or entry.get_text("msgid"), entry.get_text(keyword)
            if name == PLURAL_FAULT:
                # msgfmt reports one such entry in a file.
                broken_text = "" if "msgstr[1]" in entry.fields and id(header) not in broken_entries else translation
            else:
                broken_text = FAULTS[name](source, translation) or translation
            if broken_text == translation:
                continue
            broken_entry, entry_id = deepcopy(entry), f"fault{len(fault_names)}"
            broken_entry.fields |= {"msgctxt": [entry_id], keyword: [broken_text]}
            if not broken_text:
                del broken_entry.fields[keyword]
            broken_entries.setdefault(id(header), (locale, header, []))[2].append(broken_entry)
            fault_names[entry_id] = name
            if (planted_count := planted_count + 1) == fault_count:
                break
        broken_catalogs += broken_entries.values()
    return broken_catalogs, fault_names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locale-directory", type=Path, default=Path("/usr/share/locale"))
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--messages", type=int, default=5000, help="messages in each language")
    parser.add_argument("--faults", type=int, default=100, help="the most faults of each kind")
    parser.add_argument("--seed", type=int, default=1, help="seed of the sample of messages")
    parser.add_argument("--pofilter", default="pofilter")
    parser.add_argument("--flagged", type=Path, help="write the errors of the unchanged messages here, as JSON Lines")
    parser.add_argument("--missed", type=Path, help="write the faults that the rules miss here, as JSON Lines")
    args = parser.parse_args()
    tools: dict[str, Callable[[Path], object]] = {
        "placeholder": lambda directory: run_rules(directory, ["placeholder"]),
        "rules": run_rules,
        "msgfmt": run_msgfmt,
        "pofilter": lambda directory: run_pofilter(directory, args.pofilter),
    }
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        catalogs = list(load_catalogs(args.locale_directory, args.split, args.messages, args.seed, directory))
        for index, entry in enumerate(entry for _, _, entries in catalogs for entry in entries):
            entry.fields["msgctxt"] = [f"entry{index}"]
        write_catalogs(catalogs, directory / "clean")
        add_format_flags(catalogs, directory / "flagged")
        flagged = {}
        for tool, function in tools.items():
            flagged[tool], cpu_time = measure_cpu_time(function, directory / "clean")
            print(f"{tool}: {len(flagged[tool])} of {index + 1} unchanged messages flagged in {cpu_time} CPU seconds")
        print(dict(Counter(errors[0]["type"] for errors in flagged["rules"].values())))
        if args.flagged:
            args.flagged.write_text("".join(json.dumps(errors[0]) + "\n" for errors in flagged["rules"].values()))
        broken_catalogs, fault_names = plant_faults(catalogs, set().union(*flagged.values()), args.faults)
        write_catalogs(broken_catalogs, directory / "broken")
        found = {tool: set(function(directory / "broken")) for tool, function in tools.items()}
        if args.missed:
            entries = (entry for _, _, items in broken_catalogs for entry in items)
            missed = (entry for entry in entries if entry.get_text("msgctxt") not in found["rules"])
            args.missed.write_text("".join(json.dumps([entry.flags, entry.fields]) + "\n" for entry in missed))
    print("fault", "planted", *tools, sep="\t")
    for fault in (*FAULTS, PLURAL_FAULT, "all"):
        entry_ids = {entry_id for entry_id, name in fault_names.items() if fault in (name, "all")}
        print(fault, len(entry_ids), *(len(entry_ids & found[tool]) for tool in tools), sep="\t")
    print(
        "found by msgfmt only:", dict(Counter(fault_names[entry_id] for entry_id in found["msgfmt"] - found["rules"]))
    )


if __name__ == "__main__":
    main()
