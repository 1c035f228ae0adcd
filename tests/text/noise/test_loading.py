import pytest

from textattack_nmt.core.config.noise import NaturalNoiseConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.text.noise.alignment import extract_changes
from textattack_nmt.text.noise.loading import create_noise_generator
from textattack_nmt.text.noise.registry import get_default_weights

USER_TYPE = """
from textattack_nmt.text.noise.base import NoiseType

class OcrNoise(NoiseType):
    def perturb_text(self, old, random):
        return old.replace("m", "rn")
"""


def create_generator(language="en", **options):
    return create_noise_generator(NaturalNoiseConfig(**options), language)


def write_file(directory, name, text):
    (directory / name).write_text(text, "utf-8")
    return str(directory / name)


def test_named_types_replace_the_default_mix():
    weights = create_generator(noise=["keyboard=2", "case"]).weights
    assert weights == {"case": get_default_weights("en")["case"], "keyboard": 2}


def test_zero_weight_omits_a_type_from_the_default_mix():
    assert get_default_weights("en").keys() - create_generator(noise=["case=0", "accent=0"]).weights.keys() == {"case"}


def test_default_keeps_the_types_that_are_not_named():
    assert create_generator(noise=["default", "uppercase=30"]).weights == get_default_weights("en") | {"uppercase": 30}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": ["keybord"]}, "type for en .*keyboard.*not 'keybord'"),
        ({"noise": ["homophone"]}, "type for en"),
        ({"noise": ["case=-1"]}, "at least 0"),
        ({"noise": ["case=high"]}, "at least 0"),
        ({"noise": ["case=inf"]}, "at least 0"),
        ({"noise": [f"{name}=0" for name in get_default_weights("en")]}, "no type with a weight"),
        ({"noise": ["missing.py"]}, "missing.py"),
        ({"misspellings": "missing.tsv"}, "cannot read missing.tsv"),
        ({"noise_pairs": ["raw.txt"]}, "takes 2 files"),
    ],
)
def test_invalid_option_is_an_input_error(options, message):
    with pytest.raises(InputError, match=message):
        create_generator(**options)


def test_user_type_is_loaded_from_a_file(tmp_path):
    generator = create_generator(noise=[write_file(tmp_path, "ocr.py", USER_TYPE) + "=2"])
    assert generator.generate_variants("modem", 5, "") == ["rnodern"]


def test_misspelling_list_enables_the_type_for_any_language(tmp_path):
    path = write_file(tmp_path, "list.tsv", "\ufeff# comment\r\nkiitos\tkiitoz\r\n\r\n")
    assert create_generator("fi", noise="misspelling", misspellings=path).generate_variants("Kiitos", 5, "") == [
        "Kiitoz"
    ]
    assert "misspelling" in create_generator("fi", misspellings=path).weights


def test_misspelling_without_a_word_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match=r"line 2 of .* has 1 field"):
        create_generator(misspellings=write_file(tmp_path, "list.tsv", "a b\nc\n"))


def test_mix_and_misspellings_are_learned_from_pairs(tmp_path):
    raw = write_file(tmp_path, "raw.txt", "The zebra is here\n" * 30 + "The zeebrah is here.\n" * 10)
    corrected = write_file(tmp_path, "corrected.txt", "The zebra is here.\n" * 40)
    generator = create_generator(noise_pairs=[raw, corrected])
    assert generator.weights == pytest.approx({"punctuation": 75, "misspelling": 25}, abs=12)
    assert generator.generate_variants("zebra", 5, "") == ["zeebrah"]


@pytest.mark.parametrize(("raw", "message"), [("Same.\n", "do not differ"), ("a\nb\n", "has 2 lines")])
def test_unusable_pairs_are_an_input_error(tmp_path, raw, message):
    paths = [write_file(tmp_path, "raw.txt", raw), write_file(tmp_path, "corrected.txt", "Same.\n")]
    with pytest.raises(InputError, match=message):
        create_generator(noise_pairs=paths)


@pytest.mark.parametrize(
    ("corrected", "raw", "expected"),
    [
        ("Well, I don’t know why.", "Well idk why .", [("I don't know", "idk"), (",", ""), ("", " ")]),
        ("It’s “fine”.", 'It\'s "fine".', []),
        ("Ask Tom now", "ask tom now", [("Ask Tom now", "ask tom now")]),
        ("Ask him now", "ask him now", [("Ask", "ask")]),
    ],
)
def test_each_change_is_extracted_once(corrected, raw, expected):
    assert extract_changes(corrected, raw, "en") == expected
