import pytest
from hypothesis import given
from hypothesis import strategies as st

from textattack_nmt.core.batching import bucket_by_length
from textattack_nmt.core.config.attack import SamplingConfig
from textattack_nmt.core.config.base import parse_configs
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Edit, apply_edits, map_offset
from textattack_nmt.core.registry import ComponentName, parse_component_name


def test_edits_leave_other_characters_unchanged():
    edits = [Edit(9, 11, "km", "miles"), Edit(0, 2, "At", "By")]
    assert apply_edits("At  180\u00a0 km/h", edits) == "By  180\u00a0 miles/h"
    assert [map_offset(offset, edits) for offset in (0, 9, 11, 13)] == [0, 9, 14, 16]


@pytest.mark.parametrize("edits", [[Edit(0, 1, "x", "y")], [Edit(0, 2, "ab", ""), Edit(1, 3, "bc", "")]])
def test_mismatched_or_overlapping_edits_are_rejected(edits):
    with pytest.raises(ValueError, match="does not fit"):
        apply_edits("abc", edits)


@given(st.lists(st.integers(0, 50)), st.integers(1, 100))
def test_batches_hold_every_item_once_within_the_token_limit(lengths, max_tokens):
    batches = list(bucket_by_length(lengths, max_tokens))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= max_tokens for batch in batches)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 1.5}, "--rate must be between"),
        ({"rate": "nan"}, "--rate"),
        ({"anchor": "x"}, "int"),
        ({"rte": 1}, "rte"),
    ],
)
def test_invalid_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        parse_configs(options, SamplingConfig)


def test_options_are_read_from_the_environment(monkeypatch):
    monkeypatch.setenv("NMT_ATTACK_LIMIT", "7")
    monkeypatch.setenv("NMT_ATTACK_REFERENCE", "a.de")
    assert DataConfig(**DataConfig.read_environment()) == DataConfig(limit=7, reference=("a.de",))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("random", ComponentName("random", None, {})),
        (
            "random^select=decoded,query-budget=20",
            ComponentName("random", None, {"select": "decoded", "query_budget": 20}),
        ),
        ("a/b.py^Mine,lm=./x,y,sizes=(1,2)", ComponentName("a/b.py", "Mine", {"lm": "./x,y", "sizes": (1, 2)})),
        ("bad-characters^kind='invisible'", ComponentName("bad-characters", None, {"kind": "invisible"})),
    ],
)
def test_component_names_are_parsed(text, expected):
    assert parse_component_name(text) == expected
