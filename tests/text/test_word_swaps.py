import pytest

from textattack_nmt.text.word_swaps import is_word_swap


@pytest.mark.parametrize(
    ("old", "new", "language"),
    [
        ("kill", "till", "en"), ("four", "for", "en"), ("Four", "For", "en"), ("not", "now", "en"),
        ("the", "then", "en"), ("now", "not", "en"), ("is", "isn't", "en"), ("well-known", "well-grown", "en"),
        ("Haus", "Maus", "de"), ("poisson", "poison", "fr"), ("кот", "кит", "ru"), ("车站", "学校", "zh"),
        ("nyumba", "gari", "rw"),
    ],
)  # fmt: skip
def test_another_real_word_is_a_swap(old, new, language):
    assert is_word_swap(old, new, language)


@pytest.mark.parametrize("new", ["tve", "teh", "th", "ther", "hte", "thw", "tha", "t", ""])
def test_non_word_is_not_a_swap(new):
    assert not is_word_swap("the", new, "en")


@pytest.mark.parametrize(
    ("old", "new", "language"),
    [
        ("receive", "recieve", "en"), ("us", "US", "en"), ("we're", "were", "en"), ("We’ll", "well", "en"),
        ("stop.", "stop", "en"), ("a part", "apart", "en"), ("therapist", "the rapist", "en"), ("cat", "cаt", "en"),
        ("into", "in\u200bto", "en"), ("because", "cause", "en"), ("You", "U", "en"), ("schön", "schon", "de"),
        ("nicht", "nciht", "de"), ("où", "ou", "fr"), ("在", "再", "zh"), ("见面", "见站", "zh"),
        ("similar", "similiar", "en"), ("occurrence", "occurence", "en"), ("Standard", "Standart", "de"),
        ("nyumba", "nyumab", "rw"), ("house", "hsuoe", None), ("It is late.", "IT IS LATE.", "en"),
    ],
)  # fmt: skip
def test_variant_that_keeps_the_meaning_is_not_a_swap(old, new, language):
    assert not is_word_swap(old, new, language)


def test_japanese_homophone_is_not_a_swap():
    pytest.importorskip("MeCab")
    assert not is_word_swap("機会", "機械", "ja")
    assert is_word_swap("機会", "学校", "ja")
