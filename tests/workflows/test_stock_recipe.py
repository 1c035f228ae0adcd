import pytest

from tests.conftest import RULES_ONLY
from tests.synthetic_data import create_pairs
from textattack_nmt import Results, attack_corpus, compare
from textattack_nmt.core.errors import InputError

pytestmark = pytest.mark.textattack
PAIRS = create_pairs(3, seed=7)
OPTIONS = {"edit": "char", "query_budget": 15, "goal": "bleu", **RULES_ONLY}
RECIPE_FILE = "from textattack.attack_recipes import DeepWordBugGao2018\nattack = DeepWordBugGao2018.build\n"


@pytest.mark.parametrize("name", ["stock-wir", "deepwordbug", "stock_file.py"])
def test_run_gives_the_rows_of_compare(tiny_victim, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stock_file.py").write_text(RECIPE_FILE)
    results = attack_corpus(tiny_victim, PAIRS, recipe=name, out="run", fail_over=0, **OPTIONS)
    compare(tiny_victim, PAIRS, recipes=[name], out="compare", **OPTIONS)
    assert list(results) == list(Results(tmp_path / "compare/recipes" / name))
    assert any(row.edits for row in results) and results.summary["gate"]["verdict"] != "passed"


def test_a_stock_recipe_that_raises_is_an_input_error(tiny_victim, tmp_path):
    (tmp_path / "broken.py").write_text("def attack(model):\n    raise OSError('needs a tagger')")
    with pytest.raises(InputError, match="cannot run: OSError: needs a tagger"):
        attack_corpus(tiny_victim, PAIRS, recipe=tmp_path / "broken.py", **OPTIONS)
