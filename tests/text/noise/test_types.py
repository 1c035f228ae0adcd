import pytest

from textattack_nmt.core.records import Edit
from textattack_nmt.languages.profile import get_profile
from textattack_nmt.text.noise.classification import classify_edit
from textattack_nmt.text.noise.generator import NoiseGenerator
from textattack_nmt.text.noise.registry import NOISE_TYPES, list_noise_types, load_noise_types
from textattack_nmt.text.segmentation import segment_text
from textattack_nmt.text.word_swaps import is_word_swap

# Type, language, text, and one edit that the type must be able to make.
EXAMPLES = [
    ("uppercase", "de", "Das Haus", "Das Haus", "DAS HAUS"),
    ("lowercase", "ru", "Это Москва", "Это Москва", "это москва"),
    ("case", "en", "so I went", "I", "i"),
    ("invisible", "en", "to", "to", "t\u200bo"),
    ("apostrophe", "en", "I don’t", "don’t", "dont"),
    ("spacing", "en", "a lot", "a lot", "alot"),
    ("spacing", "zh", "车站", "车站", "车 站"),
    ("punctuation", "en", "Yes, now", ",", ""),
    ("punctuation", "zh", "好，走", "，", ""),
    ("accent", "vi", "đường phố", "đường", "duong"),
    ("accent", "ru", "мой ёлкой", "ёлкой", "елкой"),
    ("lookalike", "en", "up", "up", "u\u0440"),
    ("lookalike", "ar", "في", "في", "ف\u06cc"),
    ("abbreviation", "en", "Well, I don’t know", "I don’t know", "Idk"),
    ("abbreviation", "fr", "merci beaucoup", "beaucoup", "bcp"),
    ("homophone", "zh", "在", "在", "再"),
    ("homophone", "ja", "機会", "機会", "機械"),
    ("homophone", "ja", "駅", "駅", "えき"),
    ("misspelling", "en", "Definitely", "Definitely", "Definately"),
    ("misspelling", "en", "the ceiling", "ceiling", "cieling"),
    ("doubled_letter", "en", "so", "so", "soooo"),
    ("dropped_letter", "en", "make", "make", "mke"),
    ("swapped_letters", "en", "the", "the", "teh"),
    ("keyboard", "en", "zu", "zu", "xu"),
    ("keyboard", "de", "zu", "zu", "tu"),
    ("keyboard", "hi", "कल", "कल", "रल"),
]


def generate_edits(name, language, text, seed_count=200):
    generator = NoiseGenerator(language, load_noise_types(language), {name: 1})
    sentence = segment_text(text, language)
    return {edit for seed in range(seed_count) for edit in generator.generate_edits(sentence, 1, str(seed))}


def test_examples_cover_every_type():
    assert {name for name, *_ in EXAMPLES} == set(NOISE_TYPES)


@pytest.mark.parametrize(("name", "language", "text", "old", "new"), EXAMPLES)
def test_type_generates_and_classifies_its_edit(name, language, text, old, new):
    if language == "ja":
        pytest.importorskip("MeCab")
    edit = Edit(text.index(old), text.index(old) + len(old), old, new)
    assert name in list_noise_types(language)
    assert edit in generate_edits(name, language, text)
    assert classify_edit(edit, language) == name


@pytest.mark.parametrize("name", [name for name, item in load_noise_types("fr").items() if item.preserves_meaning])
def test_meaning_preserving_type_never_makes_a_word_swap(name):
    edits = generate_edits(name, "fr", "Où est l'été, Marie ? C'est à Paris que tout a commencé.", 50)
    assert [edit for edit in edits if is_word_swap(edit.old, edit.new, "fr")] == []


def test_keyboard_follows_the_layout_of_the_language():
    assert set(get_profile("en").key_neighbours["a"]) == set("qwsz")
    assert set(get_profile("fr").key_neighbours["a"]) == set("zqé")
    assert set(get_profile("ru").key_neighbours["Ф"]) == set("ЙЦЫЯ")


@pytest.mark.parametrize(
    ("language", "name"), [("en", "accent"), ("en", "homophone"), ("zh", "uppercase"), ("ja", "keyboard")]
)
def test_inapplicable_type_is_not_listed(language, name):
    assert name not in list_noise_types(language)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("I'm", "im", "apostrophe"),
        ("kill", "kilk", "keyboard"),
        ("house", "building", "word_swap"),
        ("semester", "sem", "abbreviation"),
        ("respondents", "rnnpeoestds", "misspelling"),
        ("the", "", "other"),
    ],
)
def test_edit_from_any_source_is_classified(old, new, expected):
    assert classify_edit(Edit(0, len(old), old, new), "en") == expected
