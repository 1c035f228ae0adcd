"""One table of recipes through the same tests."""

from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import DamerauLevenshtein

from tests.conftest import create_engine, load_seq2seq
from tests.synthetic_data import FAMILIES, LANGUAGES, create_pairs, translate_word_by_word
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair, apply_edits
from textattack_nmt.core.registry import RECIPES
from textattack_nmt.core.teacher_forcing import TeacherForcingRequest
from textattack_nmt.engine.recipe import configure_recipe
from textattack_nmt.metrics.ngram import Bleu
from textattack_nmt.text.segmentation import find_words
from textattack_nmt.wrappers.loading import load_victim

ATTACKS = [
    {"recipe": "random"},
    {"recipe": "random", "anchor": 3, "side": "target"},
    {"recipe": "gradient", "side": "both"},
    {"recipe": "attention"},
    {"recipe": "attention", "edit": "char", "side": "both"},
    {"recipe": "advgen"},
    {"recipe": "hotflip"},
    {"recipe": "hotflip", "beam_width": 3, "edit": "lm"},
    {"recipe": "typos"},
    {"recipe": "natural", "noise": "keyboard"},
    {"recipe": "inflection"},
    {"recipe": "alignment"},
    {"recipe": "cascade", "edit": "char", "goal": "bleu"},
    {"recipe": "cascade", "edit": "char", "goal": "bleu", "ranking": "queries"},
]
PAIRS = [Pair(source, (reference,)) for source, reference in create_pairs(10, seed=1)]
TEXT = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("the cats  日本語の\u0301"), max_size=30)
every_attack = pytest.mark.parametrize("attack", ATTACKS, ids=lambda attack: "-".join(map(str, attack.values())))


@pytest.fixture(scope="module")
def get_engine(tiny_victim, tiny_lm):
    @cache
    def create_fitted_engine(**options):
        engine = create_engine(tiny_victim, defaults={"lm": tiny_lm, "rate": 0.3}, **options)
        engine.fit_corpus(PAIRS)
        return engine

    return create_fitted_engine


def compute_mean_bleu(rows, key="adversarial_translation"):
    return sum(Bleu("de").score_text(getattr(row, key), row.references) for row in rows) / len(rows)


def test_every_registered_recipe_is_in_the_table():
    assert {attack["recipe"] for attack in ATTACKS} == RECIPES.keys() - {"injection"}  # It edits no word.


@every_attack
@settings(max_examples=25)
@given(st.lists(st.builds(Pair, TEXT, st.lists(TEXT, max_size=2).map(tuple)), max_size=2))
def test_any_text_gives_one_consistent_row_within_the_budgets(get_engine, attack, pairs):
    rows = get_engine(**attack, query_budget=9).attack_pairs(pairs)
    assert [(row.index, row.source) for row in rows] == [(i, pair.source) for i, pair in enumerate(pairs)]
    for row in rows:
        spans = {(word.start, word.end) for word in find_words(row.source, "en")}
        assert apply_edits(row.source, row.edits) == row.adversarial_source
        assert all((edit.start, edit.end) in spans and edit.new not in ("", edit.old) for edit in row.edits)
        assert len(row.edits) <= max(1, round(0.3 * len(spans)))
        assert row.queries <= 9
        assert (row.status == "attacked") == bool(row.edits or row.target_edits) == (row.reason is None)


@every_attack
def test_rows_do_not_depend_on_batch_or_order(get_engine, attack):
    engine = get_engine(**attack)
    expected = [replace(row, weights=()) for row in engine.attack_pairs(PAIRS)]
    for concurrency in (1, 3):
        rows = [row for batch in engine.attack_stream(list(enumerate(PAIRS))[::-1], concurrency) for row in batch]
        assert [replace(row, weights=()) for row in sorted(rows, key=lambda row: row.index)] == expected


@every_attack
def test_the_attack_does_damage_and_reports_the_victims_own_output(get_engine, attack, tiny_victim):
    rows = get_engine(**attack).attack_pairs(PAIRS)
    expected = tiny_victim.translate_texts([row.adversarial_source for row in rows])
    assert [row.adversarial_translation for row in rows] == expected
    if attack.get("side") == "target":
        assert all(row.target_edits and not row.edits for row in rows)
        assert sum(row.accuracy.adversarial for row in rows) < sum(row.accuracy.clean for row in rows)
    else:
        assert compute_mean_bleu(rows) < 80 < compute_mean_bleu(rows, "translation")


@every_attack
def test_queries_count_every_pass_through_the_victim(tiny_model, tiny_lm, attack, monkeypatch):
    victim, passes = load_seq2seq(tiny_model), []
    for name in ("translate_uncached", "score_targets", "compute_gradients"):
        method = getattr(victim, name)
        monkeypatch.setattr(
            victim, name, lambda items, method=method, **rest: passes.extend(items) or method(items, **rest)
        )
    [row] = create_engine(victim, defaults={"lm": tiny_lm}, **attack).attack_pairs(PAIRS[:1])
    assert row.queries == len(passes)


@pytest.mark.parametrize(
    ("recipe", "options"), [("typos", {"layer": 99}), ("hotflip", {"anchor": 1}), ("cascade", {"select": "random"})]
)
def test_a_recipe_refuses_the_options_of_other_recipes(recipe, options):
    with pytest.raises(InputError, match=f"recipe {recipe} does not take --{next(iter(options))}"):
        configure_recipe(recipe, options)


def test_seed_and_step_change_the_draws(get_engine):
    draws = [
        get_engine(recipe="random", seed=seed).perturb_pairs(PAIRS, step=step)
        for seed, step in ((0, 0), (1, 0), (0, 1))
    ]
    assert len({tuple(draw) for draw in draws}) == 3


def test_sampling_spends_the_edit_budget_with_one_flip_in_each_word(get_engine):
    for row in get_engine(recipe="attention", edit="char").attack_pairs(PAIRS):
        assert [DamerauLevenshtein.distance(edit.old, edit.new) for edit in row.edits] == [1] * round(0.3 * row.words)
    assert {len(row.edits) for row in get_engine(recipe="typos", max_edits=1).attack_pairs(PAIRS)} == {1}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("recipe", ["advgen", "attention", "cascade"])
def test_every_family_is_attacked_within_budget_and_measured_exactly(family_directory, tiny_lm, family, recipe):
    victim, reference_victim = (
        load_seq2seq(family_directory(family), decoder=name) for name in ("auto", "transformers")
    )
    options = {"edit": "char", "goal": "bleu"} if recipe == "cascade" else {"lm": tiny_lm}
    rows = create_engine(victim, recipe, query_budget=12, **options).attack_pairs([Pair(p.source) for p in PAIRS[:3]])
    assert any(row.edits for row in rows)
    for row in rows:
        expected = reference_victim.translate_texts([row.source, apply_edits(row.source, row.edits)])
        assert [row.translation, row.adversarial_translation] == expected
        assert len(row.edits) <= round((0.25 if recipe == "advgen" else 0.15) * row.words)
        assert row.queries <= 12
        assert not row.edits or sum(weight for *_, weight in row.weights) == pytest.approx(1, abs=1e-3)
        if recipe == "cascade" and row.edits:
            assert Bleu("de").score_text(row.adversarial_translation, [row.translation]) < 100
        if row.accuracy:
            request = TeacherForcingRequest(row.adversarial_source, row.translation, row.target_edits)
            assert row.accuracy.adversarial == victim.score_targets([request])[0].correct_token_count


def test_edits_never_push_a_source_past_the_token_limit(family_directory):
    victim = load_seq2seq(family_directory("marian"), max_output_tokens=5)
    source = max(("the " * n for n in range(130) if victim.compute_length_ratios(["the " * n])[0] <= 1), key=len)
    rows = create_engine(victim, "typos", rate=1).attack_pairs([Pair(source, ("das",)), Pair(source * 2, ("das",))])
    assert victim.compute_length_ratios([rows[0].adversarial_source])[0] <= 1
    assert "max_source_tokens is" in rows[1].reason


def test_white_box_recipes_refuse_a_black_box():
    with pytest.raises(InputError, match="black box"):
        create_engine(load_victim(translate_word_by_word, VictimConfig(**LANGUAGES)), "attention")
