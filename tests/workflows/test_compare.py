import pytest

from tests.conftest import RULES_ONLY
from tests.synthetic_data import create_pairs
from textattack_nmt import Results, compare
from textattack_nmt.core.errors import InputError
from textattack_nmt.report.comparison import format_comparison_verdicts

PAIRS = create_pairs(12, seed=7)
OPTIONS = {"edit": "char", "rate": 0.25, "query_budget": 25, "goal": "bleu", **RULES_ONLY}


@pytest.mark.slow
@pytest.mark.textattack
def test_every_recipe_is_held_to_the_same_budgets(tiny_victim, tmp_path):
    (tmp_path / "broken.py").write_text("raise OSError('needs a tagger')")
    names = [
        "cascade",
        "random^select=random",
        "stock-wir",
        "stock-greedy",
        "stock-beam",
        "deepwordbug",
        "bad-characters",
    ]
    result = compare(
        tiny_victim, PAIRS[:5], recipes=[*names, str(tmp_path / "broken.py")], out=tmp_path / "out", **OPTIONS
    )
    assert list(result["recipes"]) == names
    assert list(result["not_run"].values()) == ["OSError: needs a tagger"]
    for path in (tmp_path / "out/recipes").glob("*/summary.json"):
        assert all(row.queries <= 25 and len(row.edits) <= round(0.25 * row.words) for row in Results(path.parent))
    assert min(result["recipes"][name]["damage"]["bleu_drop"] for name in names[:-1]) > 0


@pytest.mark.textattack
def test_an_unknown_name_is_refused_before_any_work(tiny_victim, tmp_path):
    with pytest.raises(InputError, match="unknown recipe 'cascad'"):
        compare(tiny_victim, PAIRS, recipes=["typos", "cascad"], out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_winner_is_named_only_on_a_significant_difference(tiny_victim, tmp_path):
    close = compare(tiny_victim, PAIRS, recipes=["typos", "typos^seed=2"], out=tmp_path / "close", **OPTIONS)
    clear = compare(tiny_victim, PAIRS, recipes=["typos", "cascade"], out=tmp_path / "clear", **OPTIONS)
    drops = [summary["damage"]["bleu_drop"] for summary in clear["recipes"].values()]
    assert close["paired"][0]["p"] > 0.05
    assert format_comparison_verdicts(close)[1].startswith("No significant difference")
    assert format_comparison_verdicts(clear)[1].startswith("cascade lowers BLEU")
    assert clear["paired"][0]["value"] == pytest.approx(drops[1] - drops[0], abs=1e-3)
    assert (tmp_path / "clear/compare.png").read_bytes().startswith(b"\x89PNG")


def test_a_second_call_keeps_the_earlier_recipes(tiny_victim, tmp_path):
    first = compare(tiny_victim, PAIRS, recipes=["typos"], out=tmp_path, **OPTIONS)
    second = compare(tiny_victim, PAIRS, recipes=["hotflip"], out=tmp_path, **OPTIONS)
    assert list(second["recipes"]) == ["typos", "hotflip"]
    assert second["recipes"]["typos"]["seconds"] == first["recipes"]["typos"]["seconds"]
    assert len(second["paired"]) == 1


def test_six_sentences_give_no_p_value_below_that_of_an_exact_test(tiny_victim, tmp_path):
    comparison = compare(tiny_victim, PAIRS[:6], recipes=["natural^max_edits=1", "cascade"], out=tmp_path, **OPTIONS)
    [pair] = comparison["paired"]
    assert pair["value"] > 0 and 2 / 2**6 <= pair["p"] <= 0.25
