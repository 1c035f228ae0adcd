import pytest

from textattack_nmt.languages.profile import get_profile


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "She didn’t come, and never will.", ["didn’t", "never"]),
        ("en", "It is not only cheap.", []),
        ("de", "Er hat keinen Hund.", ["keinen"]),
        ("fr", "Il n'est pas venu.", ["pas"]),
        ("fr", "Il ne mange que du pain.", []),
        ("cs", "Nepřišel v neděli.", ["Nepřišel"]),
        ("zh", "他不仅没来。", ["没"]),
        ("ja", "行 き ま せ ん 。", ["ま せ ん"]),
        ("ja", "行かなければならない。", []),
    ],
)
def test_each_negation_is_one_explicit_cue(language, text, expected):
    assert [text[start:end] for start, end in get_profile(language).find_negation_cues(text).explicit] == expected
