import pytest

from textattack_nmt.core.records import TranslationExample
from textattack_nmt.detectors.rules.leaked_noise import is_misspelling_copied


@pytest.mark.parametrize(
    ("text", "translation", "noisy_word", "expected"),
    [
        ("twelve", "Johnson sah tweleve Hunde.", "tweleve", True),
        ("Johnson", "Jonhson sah zwölf Hunde.", "Jonhson", True),
        ("Jonhson", "Jonhson sah zwölf Hunde.", "Jonhson", True),
        ("Johnson", "Er sah tweleve Hunde.", "tweleve", False),
        ("twelve", "Johnson sah Hunde.", "tweleve", False),
    ],
)
def test_only_the_word_whose_misspelling_is_copied_is_skipped(text, translation, noisy_word, expected):
    example = TranslationExample("Johnson saw twelve dogs.", translation, noisy_words=(noisy_word,))
    assert is_misspelling_copied(text, example) is expected
