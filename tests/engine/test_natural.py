from dataclasses import replace
from itertools import chain

import pytest

from tests.conftest import RULES_ONLY, create_engine, load_seq2seq
from tests.synthetic_data import create_pairs
from textattack_nmt import attack_corpus, augment_corpus
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.records import Pair, apply_edits
from textattack_nmt.core.victim import NullVictim
from textattack_nmt.engine.attack import Engine
from textattack_nmt.engine.constraints.base import EditConstraint
from textattack_nmt.engine.direct_noise import perturb_directly
from textattack_nmt.engine.recipe import configure_recipe
from textattack_nmt.text.noise.classification import classify_edit
from textattack_nmt.workflows.augment import create_source_variants

PAIRS = [
    Pair("I don't know why you would say that, {name}.", ("Warum?",)),
    Pair("On the 29th, people in Paris paid $5 because they had to."),
    Pair("This pair has an empty reference.", ("",)),
    Pair("%a %w %e %z"),  # A typo can make a placeholder of each.
    Pair("🙂!"),
    Pair(""),
]


def create_null_victim(language="en"):
    return NullVictim(VictimConfig(src_lang=language))


@pytest.mark.parametrize("options", [{}, {"seed": 3, "rate": 0.5, "max_edits": 4}, {"protect": "none"}])
@pytest.mark.parametrize("recipe", ["natural", "typos"])
def test_direct_noise_equals_that_of_the_engine(recipe, options):
    engine = create_engine(create_null_victim(), recipe, **options)
    draws = [engine.perturb_pairs(PAIRS, step=step) for step in range(20)]
    expected = [[apply_edits(pair.source, draw[index][0]) for draw in draws] for index, pair in enumerate(PAIRS)]
    assert create_source_variants(engine, PAIRS, 20) == expected
    assert perturb_directly(engine, PAIRS, 0) is not None
    assert len(set(expected[0])) > 5


def test_augment_applies_the_selected_type(tmp_path):
    augment_corpus(pairs=[PAIRS[0].source], out=tmp_path, recipe="natural", noise="uppercase", progress=False)
    assert (tmp_path / "source.txt").read_text("utf-8") == "I DON'T KNOW WHY YOU WOULD SAY THAT, {name}.\n"


def test_noise_changes_the_translations_of_a_model(tiny_victim):
    options = {"recipe": "natural", "noise": "keyboard", "rate": 0.3, **RULES_ONLY}
    rows = list(attack_corpus(tiny_victim, create_pairs(10, seed=1), **options))
    assert {classify_edit(edit, "en") for row in rows for edit in row.edits} <= {"keyboard", "misspelling"}
    assert sum(row.adversarial_translation != row.translation for row in rows) > 5
    assert {row.queries for row in rows} == {2}


def test_cascade_searches_natural_edits(tiny_victim):
    engine = create_engine(tiny_victim, "cascade", edit="natural", goal="bleu", query_budget=12)
    rows = engine.attack_pairs([Pair(source, (reference,)) for source, reference in create_pairs(4, seed=1)])
    edit_types = [classify_edit(edit, "en") for row in rows for edit in row.edits]
    assert len(edit_types) >= 4
    assert "other" not in edit_types


def test_noise_never_exceeds_the_token_limit(family_directory):
    victim = load_seq2seq(family_directory("marian"))
    source = max(("the " * n for n in range(130) if victim.compute_length_ratios(["the " * n])[0] <= 1), key=len)
    [(edits, _)] = create_engine(victim, "natural", noise="doubled_letter", rate=1).perturb_pairs([Pair(source)])
    assert victim.compute_length_ratios([apply_edits(source, edits)])[0] <= 1


def test_positions_that_a_constraint_excludes_are_not_edited():
    class SkipFirstWord(EditConstraint):
        def filter_positions(self, context, positions):
            return [position for position in positions if position]

    victim, recipe = create_null_victim(), configure_recipe("natural", {"noise": "invisible", "rate": 1})
    spec = replace(recipe.create_spec(victim), constraints=[SkipFirstWord()])
    [(edits, _)] = Engine(victim, spec, recipe.config).perturb_pairs([Pair("first second third")])
    assert [edit.old for edit in edits] == ["second", "third"]


@pytest.mark.parametrize("recipe", ["typos", "natural"])
@pytest.mark.parametrize(
    ("language", "text"),
    [("hi", "घर कब"), ("hi", "दो"), ("ru", "да"), ("ar", "في"), ("ko", "집"), ("th", "ไป"), ("zh", "好"), (None, "घर")],
)
def test_short_words_in_any_script_are_edited(recipe, language, text):
    [variants] = create_source_variants(create_engine(create_null_victim(language), recipe), [Pair(text)], 20)
    assert text not in variants


def test_typos_edit_every_short_hindi_line(shared):
    lines = (shared / "inputs/short.hi").read_text("utf-8").splitlines()
    variants = create_source_variants(create_engine(create_null_victim("hi"), "typos"), list(map(Pair, lines)), 10)
    assert set(lines).isdisjoint(chain.from_iterable(variants))
