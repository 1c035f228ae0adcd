"""Every recipe makes exactly the edits that release 0.1.0 made."""

import json

import pytest

from tests.conftest import FIXTURES, RULES_ONLY
from tests.synthetic_data import create_pairs
from textattack_nmt import attack_corpus

UNPROTECTED = {"protect": "none", **RULES_ONLY}
CASES = json.loads((FIXTURES / "expected-edits.json").read_text("utf-8"))


def format_case(case):
    return "-".join(map(str, case["options"].values()))


def serialize_rows(results):
    rows = [{"edits": row.edits, "target_edits": row.target_edits, "queries": row.queries} for row in results]
    return json.loads(json.dumps(rows))


@pytest.mark.parametrize("case", CASES["synthetic"], ids=format_case)
def test_edits_on_the_synthetic_language(case, tiny_victim, tiny_lm):
    results = attack_corpus(tiny_victim, create_pairs(10, seed=1), lm=tiny_lm, **case["options"], **UNPROTECTED)
    assert serialize_rows(results) == case["rows"]


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES["t5-small"], ids=format_case)
def test_edits_on_t5_small(case, t5):
    assert serialize_rows(attack_corpus(t5, sample=True, limit=3, **case["options"], **UNPROTECTED)) == case["rows"]
