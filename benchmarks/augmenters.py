"""Times noise on 15% of words: ``augment`` from file to file on all cores, and the peers in memory on one.

    python benchmarks/augmenters.py SOURCE REFERENCE

Prints the median seconds for each sentence as JSON: elapsed time, and under ``cpu`` the time of all processes.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median

from joblib.externals.loky import get_reusable_executor
from nlpaug.augmenter.char import KeyboardAug, RandomCharAug

from textattack_nmt import augment_corpus

# A round takes seconds, over which a shared machine's speed can halve.
ROUND_COUNT = 5
RATE = 0.15


def measure_times(function: Callable[[], object], sentence_count: int) -> tuple[float, float]:
    """Return the elapsed and the CPU seconds for each sentence."""
    start, cpu_start = time.perf_counter(), sum(os.times()[:4])
    function()
    elapsed = time.perf_counter() - start
    # Each round pays for starting the worker processes, and their CPU time is reported only after they exit.
    get_reusable_executor(reuse=True).shutdown()
    return elapsed / sentence_count, (sum(os.times()[:4]) - cpu_start) / sentence_count


def run_augment(recipe: str, source: str, reference: str) -> None:
    with tempfile.TemporaryDirectory() as out:
        augment_corpus(
            out=out, recipe=recipe, rate=RATE, source=source, reference=reference, src_lang="en", progress=False
        )


def main(source: str, reference: str) -> None:
    texts = Path(source).read_text("utf-8").splitlines()
    options = {"aug_word_p": RATE, "aug_word_max": None, "aug_char_max": 1}
    jobs = {recipe: (partial(run_augment, recipe, source, reference), len(texts)) for recipe in ("natural", "typos")}
    for name, augmenter in {
        "keyboard": KeyboardAug(**options),
        "swap": RandomCharAug(action="swap", **options),
    }.items():
        jobs[name] = partial(augmenter.augment, texts[::5]), len(texts[::5])
    if find_spec("textattack"):
        from textattack.augmentation import CharSwapAugmenter

        augmenter = CharSwapAugmenter(pct_words_to_swap=RATE)
        jobs["textattack"] = partial(augmenter.augment_many, texts[::2000]), len(texts[::2000])
    rounds = [{name: measure_times(*job) for name, job in jobs.items()} for _ in range(ROUND_COUNT)]
    elapsed, cpu = ({name: median(times[name][index] for times in rounds) for name in jobs} for index in (0, 1))
    for seconds in (elapsed, cpu):
        seconds["nlpaug"] = min(seconds.pop("keyboard"), seconds.pop("swap"))
    print(json.dumps({**elapsed, "ours": elapsed["typos"], "cpu": cpu}))


if __name__ == "__main__":
    main(*sys.argv[1:])
