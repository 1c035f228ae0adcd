"""``attack_corpus``, ``score_files`` and ``replay``."""

import pytest

from tests.conftest import ROOT, RULES_ONLY
from tests.synthetic_data import LANGUAGES, create_pairs, translate_word_by_word
from textattack_nmt import attack_corpus, augment_corpus, compare, replay, score_files, train

PAIRS = create_pairs(12, seed=7)
CUSTOM_RECIPE = str(ROOT / "examples/custom_recipe.py")


@pytest.mark.network
@pytest.mark.slow
def test_scoring_a_runs_files_gives_the_runs_figures(tmp_path):
    results = attack_corpus(translate_word_by_word, PAIRS, recipe="typos", measure=["similarity", "none"], **LANGUAGES)
    names = ("source", "adversarial_source", "translation", "adversarial_translation", "reference")
    for name in names:
        (tmp_path / name).write_text("".join(getattr(row, name) + "\n" for row in results))
    summary = score_files(**{name: tmp_path / name for name in names}, measure=["similarity", "none"], **LANGUAGES)
    for group in ("clean", "adversarial", "damage", "success", "source", "new_errors"):
        assert summary[group] == pytest.approx(results.summary[group], abs=1e-3)


def test_without_references_the_clean_translation_is_the_reference():
    sources = [source for source, _ in PAIRS]
    summary = attack_corpus(translate_word_by_word, sources, recipe="typos", **LANGUAGES, **RULES_ONLY).summary
    assert (summary["scored_against"], summary["clean"]["bleu"]) == ("clean translation", 100)


def test_the_summary_records_the_decoder(tiny_victim):
    assert attack_corpus(tiny_victim, PAIRS, edit="char", **RULES_ONLY).summary["runtime"]["decoder"] == "ctranslate2"


def test_replay_counts_better_and_worse_rows(tmp_path):
    old = attack_corpus(translate_word_by_word, PAIRS, recipe="typos", **LANGUAGES, **RULES_ONLY)
    changed = {row.adversarial_source: row.reference if row.index < 3 else "" for row in old if row.index < 4}

    def translate_changed(sources):
        return [changed.get(s, text) for s, text in zip(sources, translate_word_by_word(sources), strict=True)]

    summary = replay(translate_changed, saved=old.directory, out=tmp_path, **RULES_ONLY).summary
    assert [summary["replay"][kind] for kind in ("better", "same", "worse")] == [3, 8, 1]
    assert summary["previous"]["bleu"] == old.summary["adversarial"]["bleu"]
    assert summary["replay"]["adversarial_errors"]["new"] == 1


def is_stretched(source, attacked):
    return source != attacked and all(
        old == new or any(old[:i] + old[i] * 4 + old[i + 1 :] == new for i in range(len(old)))
        for old, new in zip(source.split(), attacked.split(), strict=True)
    )


def test_a_users_recipe_runs_batched_with_its_own_options():
    batch_sizes = []

    def translate_batch(sources):
        batch_sizes.append(len(sources))
        return translate_word_by_word(sources)

    options = {"repeat_count": 4, "concurrent_sentences": 12, **LANGUAGES, **RULES_ONLY}
    rows = list(attack_corpus(translate_batch, PAIRS, recipe=CUSTOM_RECIPE, **options))
    assert all(is_stretched(row.source, row.adversarial_source) for row in rows)
    assert len(batch_sizes) < len(PAIRS)


def test_a_users_recipe_runs_under_compare_augment_and_train(tiny_model, tmp_path):
    recipe = f"{CUSTOM_RECIPE}^repeat_count=4"
    comparison = compare(tiny_model, PAIRS, recipes=[recipe], out=tmp_path / "compare", **LANGUAGES, **RULES_ONLY)
    assert comparison["recipes"][recipe]["rows"]["attacked"] > 0
    augment_corpus(tiny_model, PAIRS, recipe=recipe, out=tmp_path / "augment", **LANGUAGES)
    variants = (tmp_path / "augment/source.txt").read_text().splitlines()
    assert sum(is_stretched(source, variant) for (source, _), variant in zip(PAIRS, variants, strict=True)) > 6
    trained = train(
        tiny_model, PAIRS, recipe=recipe, steps=2, batch_size=4, out=tmp_path / "train", **LANGUAGES, **RULES_ONLY
    )
    assert (trained / "model.safetensors").read_bytes() != (tiny_model / "model.safetensors").read_bytes()
