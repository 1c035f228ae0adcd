import csv
import shutil
from statistics import fmean, stdev

import pytest

from tests.conftest import ROOT, RULES_ONLY
from tests.synthetic_data import LANGUAGES, WORDS, create_pairs
from textattack_nmt import Results, compare
from textattack_nmt.core.errors import InputError
from textattack_nmt.report.comparison import create_comparison_table, format_comparison_verdicts
from textattack_nmt.report.latex import format_latex_table
from textattack_nmt.report.tables import Table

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
    assert format_comparison_verdicts(close)[0].startswith("No significant difference")
    assert format_comparison_verdicts(clear)[0].startswith("cascade lowers BLEU")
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


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def translate_with_invented_numbers(texts):
    """Each word outside the vocabulary becomes a number, if its length is even."""
    return [" ".join(WORDS.get(word, "42" if len(word) % 2 == 0 else word) for word in text.split()) for text in texts]


def test_seeds_are_added_to_a_comparison_and_averaged(tiny_victim, tmp_path):
    recipes = ["typos", "natural^seed=7"]
    single = compare(tiny_victim, PAIRS, recipes=recipes, out=tmp_path, **OPTIONS)
    summary = compare(tiny_victim, PAIRS, recipes=recipes, seeds=3, out=tmp_path, **OPTIONS)["recipes"][recipes[1]]
    runs = [Results(path).summary for path in sorted(tmp_path.glob("recipes/natural*"))]
    drops = [run["damage"]["bleu_drop"] for run in runs]
    assert [run["settings"]["seed"] for run in runs] == [7, 8, 9]
    assert len(set(drops)) == 3 and drops[0] == single["recipes"][recipes[1]]["damage"]["bleu_drop"]
    row = read_csv(tmp_path / "compare.csv")[1]
    assert float(row["damage.bleu_drop"]) == summary["damage"]["bleu_drop"] == pytest.approx(fmean(drops), abs=1e-3)
    assert float(row["damage.bleu_drop_sd"]) == pytest.approx(stdev(drops), abs=1e-3)
    assert rf"{fmean(drops):.1f} $\pm$ {stdev(drops):.1f}" in (tmp_path / "compare.tex").read_text("utf-8")


@pytest.mark.parametrize(
    ("goal", "label", "figure"),
    [
        (None, "New critical errors, %", "new_errors.critical"),
        ("number", "New number errors, %", "goal.findings"),
        ("chrf", "chrF drop, %", "damage.chrf_drop"),
    ],
)
def test_a_black_box_comparison_leads_with_the_goal_and_has_its_curve(tmp_path, goal, label, figure):
    options = {"goal": goal, "edit": "typo", "query_budget": 12, **RULES_ONLY, **LANGUAGES}
    comparison = compare(translate_with_invented_numbers, PAIRS, recipes=["typos", "cascade"], out=tmp_path, **options)
    assert create_comparison_table(comparison).header[1] == label
    assert list(read_csv(tmp_path / "compare.csv")[0])[1] == figure
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    if goal != "chrf":
        rows = Results(tmp_path / "recipes/cascade")
        costs = [row.queries for row in rows if any(error.type == "number" for error in row.new_errors)]
        points = [row for row in read_csv(tmp_path / "curve.csv") if row["recipe"] == "cascade"]
        assert float(points[-1]["findings"]) == comparison["recipes"]["cascade"]["new_errors"]["critical"] > 0
        for point in points:
            expected = 100 * sum(cost <= int(point["queries"]) for cost in costs) / len(PAIRS)
            assert float(point["findings"]) == pytest.approx(expected, abs=1e-3)


def test_a_recipe_name_stays_text_in_every_table(tiny_victim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = str(shutil.copy(ROOT / "examples/custom_recipe.py", "@_a$b$&c.py"))
    compare(tiny_victim, PAIRS[:3], recipes=[name], out="out", **OPTIONS)
    assert {read_csv(tmp_path / "out" / file)[0]["recipe"] for file in ("compare.csv", "curve.csv")} == {f"'{name}"}
    assert "\n@\\_a\\$b\\$\\&c.py & " in (tmp_path / "out/compare.tex").read_text("utf-8")


def test_latex_commands_in_cells_and_notes_are_inert():
    lines = format_latex_table(Table("", ["A, %"], [["[1] \\input{x}--^"]], "note\r\\input{x}")).splitlines()
    assert lines[:2] == ["% note", r"% \input{x}"]
    assert r"{[}1] \textbackslash{}input\{x\}-{}-{}\textasciicircum{} \\" in lines and r"A, \% \\" in lines
