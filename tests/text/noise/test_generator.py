from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_nmt.core.records import Edit, apply_edits
from textattack_nmt.text.noise.classification import classify_edit
from textattack_nmt.text.noise.generator import NoiseGenerator
from textattack_nmt.text.noise.registry import get_default_weights, list_noise_types, load_noise_types
from textattack_nmt.text.protected_spans import find_protected_spans
from textattack_nmt.text.protection import Protection
from textattack_nmt.text.segmentation import segment_text

SENTENCE = "Yes, I don't know why you would really believe that, because people in Paris never do."
FRAGMENTS = [
    *" ,.%$@#<>&;_-'’\u0301\0", " ", ", ", ". ", "1", "250", "com", "s", "before", "You", "don't", "İß", "été", "车站",
    "घर", "วันนี้", "%s", "{name}", "<b>", "&amp;", "https://example.org/a", "🙂", "{n, plural, one {a} other {b}}",
]  # fmt: skip
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join)


def create_generator(weights=None, language="en", protection=None):
    return NoiseGenerator(language, load_noise_types(language), weights or get_default_weights(language), protection)


def perturb_text(generator, text, edit_count, key=0):
    return apply_edits(text, generator.generate_edits(segment_text(text, generator.language), edit_count, str(key)))


def find_span_texts(text):
    return [text[start:end] for start, end, _ in find_protected_spans(text)]


@settings(max_examples=200)
@given(TEXTS, st.sampled_from(["en", "fr", "zh", "hi", "th", None]), st.integers(1, 8), st.integers(0, 99))
def test_noise_never_changes_extends_or_creates_a_protected_span(text, language, edit_count, key):
    generator = create_generator(dict.fromkeys(list_noise_types(language), 1), language)
    assert find_span_texts(perturb_text(generator, text, edit_count, key)) == find_span_texts(text)


def test_deleted_comma_does_not_merge_two_numbers():
    generator = create_generator({"punctuation": 1})
    assert {perturb_text(generator, "Rooms 1, 250", 1, key) for key in range(20)} == {"Rooms 1, 250"}


def test_upper_case_is_one_edit_for_each_unprotected_segment():
    edits = create_generator({"uppercase": 1}).generate_edits(segment_text("Hi {name}, see <b>this</b>."), 1, "")
    assert edits == (Edit(0, 3, "Hi ", "HI "), Edit(9, 15, ", see ", ", SEE "), Edit(18, 22, "this", "THIS"))


def test_upper_case_covers_the_other_edits():
    generator = create_generator({"uppercase": 1e9, "apostrophe": 1})
    assert perturb_text(generator, "I don't know", 2) == "I DONT KNOW"


def test_protection_can_be_turned_off():
    generator = create_generator({"uppercase": 1}, protection=Protection.from_values(["no-placeholder"]))
    assert perturb_text(generator, "Hi {name} <b>", 1) == "HI {NAME} <b>"


def test_noise_depends_only_on_the_key_and_the_text():
    outputs = [perturb_text(create_generator(), SENTENCE, 3, key) for key in range(20)]
    generator = create_generator()
    assert [perturb_text(generator, SENTENCE, 3, key) for key in reversed(range(20))] == outputs[::-1]
    assert len(set(outputs)) > 15


@pytest.mark.parametrize("edit_count", [1, 3, 8])
def test_edit_count_is_met_when_a_type_runs_out_of_sites(edit_count):
    generator = create_generator({"apostrophe": 100, "keyboard": 1})
    assert len(generator.generate_edits(segment_text(SENTENCE), edit_count, "")) == edit_count


def test_types_are_drawn_in_proportion_to_their_weights():
    generator, sentence = create_generator({"punctuation": 3, "invisible": 1}), segment_text(SENTENCE)
    counts = Counter(classify_edit(*generator.generate_edits(sentence, 1, str(key)), "en") for key in range(1000))
    assert counts["punctuation"] == pytest.approx(750, abs=45)


def test_variants_of_a_word_are_distinct():
    variants = create_generator().generate_variants("because", 24, "")
    assert len(set(variants) - {"because"}) == 24
