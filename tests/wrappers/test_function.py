import sys
import threading

import pytest

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import ModelError
from textattack_nmt.core.records import Translation
from textattack_nmt.wrappers.function import FunctionVictim


def create_victim(function, **options):
    return FunctionVictim(function, VictimConfig(src_lang="en", tgt_lang="de", **options))


def test_function_receives_lists_of_at_most_128_sentences():
    batches, sources = [], [str(index) for index in range(130)]
    assert create_victim(lambda batch: batches.append(batch) or batch).translate_texts(sources) == sources
    assert batches == [sources[:128], sources[128:]]


def test_function_may_report_truncation():
    victim = create_victim(lambda batch: ["a", Translation("b", is_truncated=True)])
    assert victim.translate_batch(["x", "y"]) == [Translation("a"), Translation("b", is_truncated=True)]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda batch: [], "2 sentences with 0"),
        (lambda batch: "ab", "list of strings"),
        (lambda batch: ["a", None], "list of strings"),
        (lambda batch: 1 / 0, "ZeroDivisionError"),
        (lambda batch: sys.exit(1), "SystemExit"),
    ],
)
def test_failure_names_its_cause(function, message):
    with pytest.raises(ModelError, match=message):
        create_victim(function).translate_texts(["a", "b"])


def test_function_that_hangs_times_out():
    released = threading.Event()
    with pytest.raises(ModelError, match=r"no answer within 0\.05 seconds"):
        create_victim(lambda batch: released.wait(60), timeout=0.05).translate_texts(["a"])
    released.set()
