import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.audit.victims import SOURCES
from textattack_nmt.audit.behaviors import BEHAVIORS, NAMES, RARE_CHARACTERS, Sentence
from textattack_nmt.audit.plan import select_test_names
from textattack_nmt.audit.sentences import sample_sentences
from textattack_nmt.core.records import Pair, apply_edits
from textattack_nmt.text.hash_random import HashRandom


def apply_behavior(name, text, language="en", rank=0, contexts=SOURCES):
    sentence = Sentence(text, language, HashRandom(text.encode(), 0), rank, contexts)
    return apply_edits(text, BEHAVIORS[name].create_edits(sentence))


@pytest.mark.parametrize(
    ("name", "text", "pattern"),
    [
        ("number", "It opened on 31 March.", r"It opened on (1[3-9]|2[0-8]) March\."),
        ("number", "See https://a.org/?id=44 at 10:30.", r"See https://a\.org/\?id=44 at 10:30 \(\d+\)\."),
        ("number", "他买了25本书。", r"他买了(?!25)\d\d本书。"),
        ("name", "They met Zelensky twice.", rf"They met ({'|'.join(NAMES)}) twice\."),
        ("name", "It rains.", rf"({'|'.join(NAMES)}): It rains\."),
        ("placeholder", "Hello, {name}!", r"Hello, \{new_name\}!"),
        ("placeholder", "Is it raining?", r"Is it raining \(\{user_name\}\)\?"),
        ("markup", "{greeting} friend", r"\{greeting\} <b>friend</b>"),
        ("long_sentence", "The cat sleeps.", r"[^.]{200,}, the cat sleeps\."),
        ("paragraph", "The cat sleeps.", r"([^.]+\. ){3,}The cat sleeps\."),
    ],
)
def test_a_behavior_makes_the_expected_input(name, text, pattern):
    assert re.fullmatch(pattern, apply_behavior(name, text))


@given(st.sampled_from(list(BEHAVIORS)), st.text(min_size=1).filter(str.strip), st.lists(st.text().filter(str.strip)))
def test_the_edits_fit_any_text(name, text, contexts):
    assert apply_behavior(name, text, contexts=contexts)


def test_twenty_sentences_cover_every_rare_character():
    texts = [apply_behavior("rare_character", source, rank=rank) for rank, source in enumerate(SOURCES)]
    assert set(RARE_CHARACTERS) <= set("".join(texts))


def test_tests_are_selected_by_name_group_and_omission():
    assert select_test_names(["behavior", "no-name", "uppercase"], "en")[:3] == ["uppercase", "number", "placeholder"]
    assert select_test_names(["no-noise", "no-behavior"], "en") == ["search"]


def test_a_sample_is_distinct_and_independent_of_the_input_order():
    pairs = [Pair(source) for source in SOURCES]
    sample = sample_sentences(pairs * 2, 5)
    assert len(set(sample.pairs)) == 5
    assert set(sample.pairs) == set(sample_sentences(pairs[::-1], 5).pairs)
    assert not sample.is_complete


def test_a_row_without_a_reference_is_audited_too():
    assert sample_sentences([Pair("a", ("b",)), Pair("c", ("",))], 5).pairs == [Pair("a", ("b",)), Pair("c")]
