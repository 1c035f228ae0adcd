import pytest

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Edit
from textattack_nmt.text.protection import Protection


def test_values_turn_kinds_off_and_add_patterns():
    protection = Protection.from_values(["no-number", "no-name", "Acme"])
    assert [kind for *_, kind in protection.find_spans("Acme has 3 %s")] == ["pattern", "placeholder"]
    assert protection.word_kinds == ("negation",)


def test_none_keeps_only_the_patterns():
    assert Protection.from_values(["none", "Acme"]) == Protection((), ("Acme",), ())


@pytest.mark.parametrize("value", ["no-numbers", "url", "(a"])
def test_invalid_value_is_an_input_error(value):
    with pytest.raises(InputError):
        Protection.from_values([value])


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("Press <b>Save</b>", "Save", "Svae", True),
        ("Hi {name}", "name", "nqme", False),
        ("See example.org now", " now", "now", False),
        ("Use %z here", "z", "s", False),
        ("Go before noon", "before", "b4", False),
        ("Add 1, 250", ",", "", False),
        ("Add 5", "Add 5", "add 5", False),
    ],
)
def test_edit_is_allowed_only_if_the_spans_stay_the_same(text, old, new, expected):
    protection, start = Protection(), text.index(old)
    edit = Edit(start, start + len(old), old, new)
    assert protection.allows_edits(text, [edit], protection.find_spans(text)) is expected
