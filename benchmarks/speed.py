"""Times whole processes, and prints the ratios of docs/benchmarks.md. Let nothing else run meanwhile.

    python benchmarks/speed.py SOURCE REFERENCE [--release CHECKOUT] [--textattack-python PYTHON] [PART ...]

The files are English and German text, such as NTREX. A size beyond their length joins halves of different lines.
CHECKOUT is a checkout of an earlier release, which runs in this environment, and PYTHON has the textattack extra.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

BENCHMARKS = Path(__file__).parent
LANGUAGES = ["--src-lang", "en", "--tgt-lang", "de"]
TRIVIAL_VICTIM = ["--command", "cat", *LANGUAGES, "--measure", "none"]
STOCK_SENTENCE_COUNT = 30
NEW_TESTS = ("injection", "short_input", "quantity", "message", "document")
ROT13 = "tr a-zA-Z n-za-mN-ZA-M"  # An audit refuses a victim that copies.


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    megabytes: float
    stdout: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def time_process(*arguments: object, python: str = sys.executable, checkout: Path | None = None) -> Measurement:
    """Run a Python process, start-up included, on the package in ``checkout`` or else the installed one."""
    start_time = time.perf_counter()
    with tempfile.TemporaryFile("w+") as stderr:
        command = [python, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True, cwd=checkout)
        stdout = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            stderr.seek(0)
            raise SystemExit(stderr.read())
    seconds, cpu_seconds = time.perf_counter() - start_time, usage.ru_utime + usage.ru_stime
    return Measurement(seconds, cpu_seconds, usage.ru_maxrss / 1024, stdout)


def join_halves(first: str, second: str) -> str:
    first_words, second_words = first.split(" "), second.split(" ")
    return " ".join(first_words[: len(first_words) // 2] + second_words[len(second_words) // 2 :])


@dataclass(frozen=True)
class Benchmark:
    pairs: list[tuple[str, str]]
    directory: Path
    arguments: argparse.Namespace

    @property
    def run_command(self) -> list[object]:
        return ["run", "--model", self.arguments.model, *LANGUAGES]

    @property
    def attention_command(self) -> list[object]:
        return [*self.run_command, "--edit", self.arguments.edit]

    def time_plain_script(self, results: Path) -> Measurement:
        without_lm = ("1", "none") * (self.arguments.edit != "lm")
        return time_process(BENCHMARKS / "plain_script.py", results, self.arguments.model, *without_lm)

    def write_files(self, size: int) -> tuple[Path, Path]:
        """Write ``size`` pairs that are spread evenly over the corpus."""
        count, paths = len(self.pairs), (self.directory / f"{size}.en", self.directory / f"{size}.de")
        for side, path in enumerate(paths):
            # Line by line, since a child process's peak memory starts at this one's.
            with path.open("w", encoding="utf-8") as file:
                for number in range(size):
                    offset, index = divmod(number * max(1, count // size), count)
                    print(join_halves(self.pairs[index][side], self.pairs[(index + offset) % count][side]), file=file)
        return paths

    def create_data_options(self, size: int) -> list[object]:
        source, reference = self.write_files(size)
        return ["--source", source, "--reference", reference]

    def time_command(self, *arguments: object, is_release: bool = False) -> tuple[Measurement, Path]:
        output_directory = Path(tempfile.mkdtemp(dir=self.directory))
        checkout = self.arguments.release if is_release else None
        return time_process(
            "-m", "textattack_nmt", *arguments, "--out", output_directory, checkout=checkout
        ), output_directory

    def compare_with_release(self, name: str, size: int, *options: object) -> None:
        """Run both checkouts, after one sentence each that warms the caches."""
        job, results = [*self.run_command, "--measure", "none", *options], []
        for is_release in (False, True) if self.arguments.release else (False,):
            self.time_command(*job, *self.create_data_options(1), is_release=is_release)
            results.append(self.time_command(*job, *self.create_data_options(size), is_release=is_release))
        print(f"{name}, {size} sentences: {results[0][0]}", flush=True)
        for measurement, directory in results[1:]:
            rows, release_rows = (read_rows(path) for path in (results[0][1], directory))
            counts = [
                sum(a[key] == b[key] for a, b in zip(rows, release_rows, strict=True))
                for key in ("edits", "translation", "adversarial_translation")
            ]
            scores = [read_attacked_bleu(path) for path in (results[0][1], directory)]
            print(f"  attacked BLEU {scores[0]:.1f} against {scores[1]:.1f}")
            print(f"  {measurement.seconds / results[0][0].seconds:.2f} x the release ({measurement})")
            print("  equal to it: {} edit sets, {} clean and {} attacked translations".format(*counts), flush=True)

    @cached_property
    def attention_run(self) -> tuple[Measurement, Path]:
        """The run that several parts compare with, after one sentence that warms the caches."""
        job = [*self.attention_command, "--measure", "none"]
        self.time_command(*job, *self.create_data_options(1))
        return self.time_command(*job, *self.create_data_options(self.arguments.size))

    def measure_attention(self) -> None:
        ours, directory = self.attention_run
        print(f"attention, {self.arguments.size} sentences: {ours}")
        plain = self.time_plain_script(directory)
        print(f"  {plain.seconds / ours.seconds:.2f} x the batched Transformers script ({plain})", flush=True)

    def measure_release(self) -> None:
        self.compare_with_release("attention", self.arguments.size)

    def measure_stock(self) -> None:
        size, python, ours = self.arguments.size, self.arguments.textattack_python, self.attention_run[0]
        files = self.write_files(STOCK_SENTENCE_COUNT)
        stock = time_process(BENCHMARKS / "stock_textattack.py", self.arguments.model, *files, python=python)
        seconds = stock.seconds + (size - STOCK_SENTENCE_COUNT) * float(stock.stdout.split()[-1])
        print(f"{seconds / ours.seconds:.1f} x stock TextAttack, extrapolated from {STOCK_SENTENCE_COUNT} sentences")
        print(f"  {stock} for those, and {ours} for our {size}", flush=True)

    def measure_detectors(self) -> None:
        rules, size = self.attention_run[0], self.arguments.size
        default, _ = self.time_command(*self.attention_command, *self.create_data_options(size))
        print(f"The default detectors add {default.seconds / rules.seconds - 1:.0%} ({default} against {rules})")

    def measure_cascade(self) -> None:
        for edit in ("char", "lm"):
            options = ["--recipe", "cascade", "--edit", edit, "--goal", "bleu"]
            self.compare_with_release(f"cascade --edit {edit}", max(1, self.arguments.size // 25), *options)

    def measure_beams(self) -> None:
        self.compare_with_release("typos --beams 4", self.arguments.size // 5, "--recipe", "typos", "--beams", 4)

    def measure_gpu(self) -> None:
        """Sample the utilisation of the first GPU during a whole run, start-up included."""
        if not shutil.which("nvidia-smi"):
            return print("gpu: skipped, since there is no nvidia-smi")
        query = ["nvidia-smi", "--id=0", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "-lms", "200"]
        data = self.create_data_options(10 * self.arguments.size)
        with subprocess.Popen(query, stdout=subprocess.PIPE, text=True) as monitor:
            try:
                ours, directory = self.time_command(*self.attention_command, "--measure", "none", *data)
            finally:
                monitor.terminate()
            utilization = fmean(map(float, monitor.stdout))
        plain = self.time_plain_script(directory)
        return print(f"gpu: {utilization:.0f}% busy, {plain.seconds / ours.seconds:.2f} x the batched script ({ours})")

    def time_paired_command(self, name: str, options: list[object], output_directory: Path) -> str:
        """Return the table cell of one command. An audit omits the tests that release 0.2.0 lacks."""
        has_output = name not in ("score", "translate")
        tests = ["--tests", *(f"no-{test}" for test in NEW_TESTS)] * (name == "audit")
        output = ["--out", output_directory] * has_output
        process = time_process(BENCHMARKS / "timed_command.py", name, *options, *tests, *output)
        cell = f"{process.cpu_seconds:.1f} ({float(process.stdout.split()[-1]):.1f})"
        if not self.arguments.release or name == "translate":
            return cell
        output = ["--out", f"{output_directory}-release"] * has_output
        release = time_process("-m", "textattack_nmt", name, *options, *output, checkout=self.arguments.release)
        return f"{cell}, {release.cpu_seconds:.1f}"

    def measure_commands(self) -> None:
        """Measure each command's own CPU time. The victim is ``cat``, or the tiny preset for gradients."""
        _, model = self.time_command("train", "--preset", "tiny", *LANGUAGES, *self.create_data_options(500))
        white_box = ["--model", model, *LANGUAGES, "--edit", "char", "--max-output-tokens", 16]
        cells: dict[str, list[str]] = defaultdict(list)
        for size in self.arguments.command_sizes:
            source, reference = self.write_files(size)
            data, results = self.create_data_options(size), self.directory / f"run-{size}"
            files = ["--adversarial-source", results / "adversarial.txt", "--translation", reference]
            jobs = {
                "run": ["--recipe", "typos", *TRIVIAL_VICTIM, *data],
                "replay": [results, *TRIVIAL_VICTIM],
                "compare": ["--recipe", "typos", "natural", *TRIVIAL_VICTIM, *data],
                "score": [*files, "--adversarial-translation", reference, *data, *TRIVIAL_VICTIM[2:]],
                "check": ["--source", source, "--translation", reference, *TRIVIAL_VICTIM[2:]],
                "augment": ["--recipe", "natural", *LANGUAGES, *data],
                "audit": ["--command", ROT13, *TRIVIAL_VICTIM[2:], "--source", source],
                "translate": ["--command", ROT13, *LANGUAGES, "--source", source],
                "train": [*white_box, *data, "--batch-size", 20, "--steps", size // 20, "--measure", "none"],
                "study": [*white_box, *data, "--seeds", 1],
            }
            for name, options in jobs.items():
                cells[name].append(self.time_paired_command(name, options, self.directory / f"{name}-{size}"))
                print(name, size, cells[name][-1], file=sys.stderr, flush=True)
        headers = ["CPU seconds: command (function), release", *map(str, self.arguments.command_sizes)]
        print(tabulate([[name, *row] for name, row in cells.items()], headers), flush=True)

    def measure_scaling(self) -> None:
        job = ["run", "--recipe", "typos", *TRIVIAL_VICTIM]
        small, large = (self.time_command(*job, *self.create_data_options(size))[0] for size in (20_000, 200_000))
        print(f"run, 20,000 and 200,000 lines: {small}; {large}")

    def measure_check(self) -> None:
        for kind, size in (("rules", 20_000), ("rules", 200_000), ("models", self.arguments.size)):
            source, translation = self.write_files(size)
            options = ["--source", source, "--translation", translation, *LANGUAGES]
            check, _ = self.time_command("check", *options, *["--measure", "none"] * (kind == "rules"))
            print(f"check with {kind}, {size:,} pairs: {size / check.seconds:,.1f} a second ({check})", flush=True)


def read_rows(directory: Path) -> list[dict[str, object]]:
    return [json.loads(line) for line in (directory / "results.jsonl").read_bytes().splitlines()]


def read_attacked_bleu(directory: Path) -> float:
    return json.loads((directory / "summary.json").read_bytes())["adversarial"]["bleu"]


def main() -> None:
    part_names = [name.removeprefix("measure_") for name in vars(Benchmark) if name.startswith("measure_")]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs=2, type=Path)
    parser.add_argument("parts", nargs="*", choices=part_names)
    parser.add_argument("--model", default="google-t5/t5-small", help="a T5 model")
    parser.add_argument("--edit", choices=("lm", "char"), default="lm", help="the edits of attention")
    parser.add_argument("--size", type=int, default=500)
    parser.add_argument("--command-sizes", type=int, nargs="+", default=(20, 500, 5000))
    parser.add_argument("--release", type=Path)
    parser.add_argument("--textattack-python", default=sys.executable)
    arguments = parser.parse_intermixed_args()
    sides = (path.read_text("utf-8").rstrip("\n").split("\n") for path in arguments.files)
    with tempfile.TemporaryDirectory() as directory:
        benchmark = Benchmark(list(zip(*sides, strict=True)), Path(directory), arguments)
        for name in arguments.parts or part_names:
            getattr(benchmark, f"measure_{name}")()


if __name__ == "__main__":
    main()
