import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from tests.conftest import RULES_ONLY, T5, load_seq2seq
from tests.synthetic_data import LANGUAGES
from textattack_nmt import train
from textattack_nmt.training.case_folding import (
    add_case_folding,
    create_case_normalizer,
    has_case_folding,
    supports_case_folding,
)

CORPUS = [
    "The cat sleeps in the garden.",
    "She told us that the café is closed.",
    "Prices in the US are rising.",
    "We will meet at the station tomorrow.",
    "He does not want to go home.",
    "My brother works in a large hospital.",
]
NORMALIZER = create_case_normalizer(CORPUS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("THE CAFÉ ISN'T OPEN.", "the café isn't open."),
        ('He wrote: "GO TO BED!" and left the UN.', 'He wrote: "go to bed!" and left the UN.'),
        ("translate English to German: WE MEET AT 5", "translate English to German: we meet at 5"),
        (
            "THE {USER_NAME} OF $HOME IS AT HTTP://A.COM/B %S AB12",
            "the {USER_NAME} of $HOME is at HTTP://A.COM/B %S AB12",
        ),
    ],
)
def test_a_passage_in_capitals_is_folded(text, expected):
    assert NORMALIZER.normalize_str(text) == expected


@pytest.mark.parametrize("text", ["CNN, BBC, NBC, ABC", "US UK EU", "Do NOT go", "Use the OR IN operators", ""])
def test_acronyms_and_short_passages_are_unchanged(text):
    assert NORMALIZER.normalize_str(text) == text


@given(st.lists(st.sampled_from(["THE", "IN", "CAT", "the", "{A}", "É", "7", " ", " ", " ", "\t", ",", "'", "猫"])))
def test_only_the_case_of_letters_changes(tokens):
    text = "".join(tokens)
    assert NORMALIZER.normalize_str(text).upper() == text.upper()


def test_a_corpus_without_case_adds_no_rule():
    assert create_case_normalizer(["猫は庭で寝ている。"]) is None


def test_a_marian_tokenizer_cannot_store_the_rule(tiny_victim):
    assert not supports_case_folding(tiny_victim.model, tiny_victim.tokenizer)


@pytest.mark.network
@pytest.mark.transformers
def test_transformers_loads_the_rule_and_nothing_else_changes(t5, tmp_path):
    add_case_folding(t5.tokenizer, CORPUS).save_pretrained(tmp_path)
    t5.model.config.save_pretrained(tmp_path)
    loaded, texts = AutoTokenizer.from_pretrained(tmp_path), [*CORPUS, "A <extra_id_0> of ﬁsh"]
    assert loaded("THE CAT SLEEPS.").input_ids == t5.tokenizer("the cat sleeps.").input_ids
    assert dict(loaded(texts, padding=True)) == dict(t5.tokenizer(texts, padding=True))
    assert set(loaded.all_special_ids) == set(t5.tokenizer.all_special_ids)
    assert has_case_folding(loaded)
    assert not has_case_folding(t5.tokenizer)
    assert add_case_folding(loaded, CORPUS) is loaded


@pytest.mark.slow
@pytest.mark.network
def test_a_hardened_t5_translates_upper_case(t5, tmp_path):
    options = {"steps": 1, "batch_size": 2, "holdout": 1, "decoder": "transformers", **RULES_ONLY, **LANGUAGES}
    train(T5, CORPUS, out=tmp_path, **options)
    text = "MY BROTHER WORKS IN A LARGE HOSPITAL."
    assert "Krankenhaus" in load_seq2seq(tmp_path).translate_texts([text])[0]
    assert "Krankenhaus" not in t5.translate_texts([text])[0]
    assert json.loads((tmp_path / "hardening.json").read_text())["folds_case"]
