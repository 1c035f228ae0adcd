import pytest

from textattack_nmt.languages.english import get_grammar_variants, may_be_synonyms


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("and", "to"),
        ("he", "they"),
        ("hour", "minute"),
        ("true", "false"),
        ("shops", "shoppers"),
        ("able", "unable"),
        ("cars", "quickly"),
    ],
)
def test_substitution_that_changes_the_meaning_is_rejected(old, new):
    assert new not in get_grammar_variants(old)
    assert not may_be_synonyms(old, new)


def test_grammar_variants_and_synonyms_are_accepted():
    assert "yet" in get_grammar_variants("but")
    assert "says" in get_grammar_variants("Said")
    assert may_be_synonyms("worried", "concerned")
