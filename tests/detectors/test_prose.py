import pytest

from textattack_nmt.detectors.rules.prose import is_prose
from textattack_nmt.languages.profile import get_profile


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("idk wat ur sayin lol", True),
        ("could not open the file %s", True),
        ("-o[file] --pretty-print[=file]", False),
        ("shlextra : %5u, permctx : %5u", False),
        ("modes: off, on, disable, auto, unix", False),
    ],
)
def test_keywords_and_commands_are_no_prose(text, expected):
    assert is_prose(text, get_profile("en")) == expected
