import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.audit.victims import SOURCES
from textattack_nmt.audit.sentences import sample_sentences
from textattack_nmt.audit.tests import base, select_tests
from textattack_nmt.audit.tests.base import EditTest, Sentence
from textattack_nmt.audit.tests.name import NAMES
from textattack_nmt.audit.tests.rare_character import RARE_CHARACTERS
from textattack_nmt.core.config.audit import AuditConfig
from textattack_nmt.core.records import Pair, apply_edits
from textattack_nmt.languages.profile import get_profile
from textattack_nmt.text.hash_random import HashRandom

EDIT_TESTS = {name: test for name, test in select_tests((), "en").items() if isinstance(test, EditTest)}


def apply_behavior(name, text, language="en", rank=0, contexts=SOURCES):
    EDIT_TESTS[name].context = base.TestContext(None, AuditConfig(), contexts)
    edit = EDIT_TESTS[name].create_edit(Sentence(text, get_profile(language), HashRandom(text.encode(), 0), rank))
    return apply_edits(text, [edit] if edit else [])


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


@given(st.sampled_from(list(EDIT_TESTS)), st.text(min_size=1).filter(str.strip), st.lists(st.text().filter(str.strip)))
def test_the_edits_fit_any_text(name, text, contexts):
    assert apply_behavior(name, text, contexts=contexts)


@pytest.mark.parametrize(
    ("language", "text", "ending"),
    [
        ("en", "A dog barks.", ", a dog barks."),
        ("en", "I know.", ", I know."),
        ("en", "London is big.", ", London is big."),
        ("de", "Der Hund bellt.", ", der Hund bellt."),
        ("de", "Geduld hilft.", ", Geduld hilft."),
    ],
)
def test_a_joined_clause_keeps_only_the_capitals_that_it_needs(language, text, ending):
    assert apply_behavior("long_sentence", text, language).endswith(ending)


@given(st.text("ab ", max_size=6), st.text("ab ", max_size=6))
def test_an_input_from_text_reads_as_that_text(source, text):
    assert apply_edits(source, base.TestInput.from_text(Pair(source), text).edits) == text


def test_twenty_sentences_cover_every_rare_character():
    texts = [apply_behavior("rare_character", source, rank=rank) for rank, source in enumerate(SOURCES)]
    assert set(RARE_CHARACTERS) <= set("".join(texts))


def test_tests_are_selected_by_name_group_and_omission():
    assert list(select_tests(["behavior", "no-name", "uppercase"], "en"))[1:4] == ["uppercase", "number", "placeholder"]
    assert list(select_tests(["no-noise", "no-behavior"], "en")) == ["clean", "search"]


def test_a_sample_is_distinct_and_independent_of_the_input_order():
    pairs = [Pair(source) for source in SOURCES]
    sample = sample_sentences(pairs * 2, 5)
    assert len(set(sample.pairs)) == 5
    assert set(sample.pairs) == set(sample_sentences(pairs[::-1], 5).pairs)
    assert not sample.is_complete


def test_a_row_without_a_reference_is_audited_too():
    assert sample_sentences([Pair("a", ("b",)), Pair("c", ("",))], 5).pairs == [Pair("a", ("b",)), Pair("c")]
