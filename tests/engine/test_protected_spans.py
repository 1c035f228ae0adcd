import re
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conftest import create_engine
from tests.synthetic_data import LANGUAGES
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.records import Pair, apply_edits
from textattack_nmt.core.registry import RECIPES
from textattack_nmt.engine.constraints.base import Grade
from textattack_nmt.engine.constraints.protected_spans import create_protection
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.scheduler import run_tasks
from textattack_nmt.text.protected_spans import find_protected_spans
from textattack_nmt.text.segmentation import find_words
from textattack_nmt.wrappers.loading import load_victim

SPANS = [
    "%s", "%(file)s", "{name}", "{{user_name}}", "${target}", "<b>", '<a href="/reset">', "&amp;", "<2de>", ">>deu<<",
    "https://example.org/forms", "desk@example.org", "@handle", "`make install`", "ℹ️", "$1,250.50",
]  # fmt: skip
TEXTS = st.lists(st.sampled_from([*SPANS, *"    ,.%", "the ", " dog", "cats", "x", "con"]), max_size=10).map("".join)
# Written independently of find_protected_spans.
MARKUP = re.compile(r"<[^<>]+>|&\w+;|\d+|\{[^{}\s]*\}")
BLACK_BOX_RECIPES = ("typos", "natural", "inflection", "alignment", "cascade")
ATTACKS = [(recipe, None) for recipe in RECIPES] + [("cascade", "natural"), ("attention", "char")]


@pytest.fixture(scope="module")
def perturb_texts(tiny_victim, tiny_lm):
    # Searches keep only edits that lower BLEU, and with a victim that copies its input every edit does.
    copying_victim = load_victim(list, VictimConfig(**LANGUAGES))

    @cache
    def get_engine(recipe, edit, protect):
        defaults = {"lm": tiny_lm, "rate": 1, "query_budget": 8, "goal": "bleu", "protect": protect}
        victim = copying_victim if recipe in BLACK_BOX_RECIPES else tiny_victim
        engine = create_engine(victim, recipe, defaults, edit=edit or ("char" if recipe == "cascade" else None))
        engine.fit_corpus([Pair("the dog")])
        return engine

    def perturb(texts, recipe, edit=None, protect=()):
        pairs = [Pair(text, (text if recipe in BLACK_BOX_RECIPES else "der Hund",)) for text in texts]
        results = get_engine(recipe, edit, protect).perturb_pairs(pairs)
        return [apply_edits(text, edits) for text, (edits, _) in zip(texts, results, strict=True)]

    return perturb


def find_span_texts(text):
    return [text[start:end] for start, end, _ in find_protected_spans(text)]


def create_context(text):
    return SentenceContext(text, find_words(text), "", "en")


def get_editable_words(text, values, word_swaps):
    context = create_context(text)
    [constraint] = create_protection(values, word_swaps=word_swaps)
    return [context.words[i].text for i in constraint.filter_positions(context, range(len(context.words)))]


@pytest.mark.parametrize(("recipe", "edit"), ATTACKS)
@settings(max_examples=3)
@given(st.lists(TEXTS, min_size=8, max_size=8))
def test_no_recipe_changes_a_protected_span(perturb_texts, recipe, edit, texts):
    texts = [*texts, "the dog sees <b>cats</b> and {name}"]
    perturbed_texts = perturb_texts(texts, recipe, edit)
    assert perturbed_texts[-1] != texts[-1]
    assert list(map(find_span_texts, perturbed_texts)) == list(map(find_span_texts, texts))


@pytest.mark.parametrize("recipe", ["typos", "natural"])
def test_noise_keeps_all_markup_of_a_real_corpus(perturb_texts, shared, recipe):
    texts = [text for text in (shared / "data/markup/en.txt").read_text("utf-8").splitlines() if "<" in text][:60]
    perturbed_texts = perturb_texts(texts, recipe)
    assert perturbed_texts != texts
    assert list(map(MARKUP.findall, perturbed_texts)) == list(map(MARKUP.findall, texts))


def test_protect_option_turns_kinds_off_and_adds_patterns(perturb_texts):
    [text] = perturb_texts(["{placeholder} <element> Widget"], "typos", protect=("no-placeholder", "Wid.et"))
    assert not text.startswith("{placeholder}")
    assert text.endswith(" <element> Widget")


def test_none_removes_the_constraint():
    assert create_protection(["none"], word_swaps=True) == []


def test_a_one_word_label_is_no_name():
    assert get_editable_words("Welcome!", [], word_swaps=True) == ["Welcome"]
    assert get_editable_words("London", [], word_swaps=True) == []


def test_names_negation_and_number_words_are_protected_only_from_word_swaps():
    text = "Anna did not pay two"
    assert get_editable_words(text, [], word_swaps=True) == ["did", "pay"]
    assert get_editable_words(text, ["no-name"], word_swaps=True) == ["Anna", "did", "pay"]
    assert get_editable_words(text, [], word_swaps=False) == text.split()


def test_word_swap_cannot_introduce_negation_or_a_number():
    [constraint] = create_protection([], word_swaps=True)
    task = constraint.grade_replacements(create_context("so"), [(0, "never"), (0, "two"), (0, "thus")])
    assert run_tasks([task]) == [[Grade.REJECTED, Grade.REJECTED, Grade.CLOSE]]


def test_edit_cannot_create_a_span():
    context, [constraint] = create_context("see example.con"), create_protection([], word_swaps=False)
    edit_sets = [(context.words[2].create_edit(word),) for word in ("com", "cob")]
    assert run_tasks([constraint.check_edit_sets(context, edit_sets)]) == [[False, True]]
