"""TextAttack's command line, its Python runner and ``run`` are one engine."""

import csv
import os
import subprocess
import sys

import pytest

from tests.conftest import EN_DE, ROOT, RULES_ONLY, T5
from tests.synthetic_data import LANGUAGES, create_pairs, write_pairs
from textattack_nmt import attack_corpus
from textattack_nmt.bridge.dataset import TranslationDataset
from textattack_nmt.cli.files import get_file_argument
from textattack_nmt.core.registry import RECIPES
from textattack_nmt.recipes import BY_NAME
from textattack_nmt.wrappers import Seq2SeqWrapper, TranslatorWrapper

import textattack

pytestmark = pytest.mark.textattack
PAIRS = [*create_pairs(5, seed=2), ("", "leer"), ("🙂", "🙂"), ("the cat 明日の朝 .", "das katze .")]


def read_logged_sources(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [
            row["perturbed_text"].removeprefix("'").replace("[[", "").replace("]]", "") for row in csv.DictReader(file)
        ]


def run_unmodified_command(attack_file, settings, log_path, *arguments):
    files = [item for kind in ("model", "dataset") for item in (f"--{kind}-from-file", get_file_argument(kind))]
    command = [sys.executable, "-m", "textattack", "attack", "--attack-from-file", attack_file, *files, *arguments]
    environment = os.environ | {f"NMT_ATTACK_{key.upper()}": str(value) for key, value in settings.items()}
    subprocess.run([*command, "--log-to-csv", log_path], env=environment, check=True)


def run_attacker(attack, dataset, **arguments):
    return textattack.Attacker(attack, dataset, textattack.AttackArgs(num_examples=-1, **arguments)).attack_dataset()


@pytest.mark.parametrize("recipe", RECIPES)
def test_entry_points_produce_identical_edits(recipe, tiny_model, tiny_lm, tmp_path, cli):
    options = {"seed": 4, "rate": 0.3} | ({} if recipe in ("natural", "injection") else {"lm": tiny_lm})
    options |= {"cascade": {"edit": "char", "goal": "bleu"}, "injection": {"goal": "bleu"}}.get(recipe, {})
    rows = list(attack_corpus(tiny_model, PAIRS, recipe=recipe, query_budget=30, **options, **LANGUAGES, **RULES_ONLY))
    assert any(row.edits for row in rows)

    dataset = TranslationDataset(PAIRS)
    attack = BY_NAME[recipe].build(Seq2SeqWrapper(tiny_model, **LANGUAGES), corpus=dataset.pairs, **options)
    results = run_attacker(attack, dataset, query_budget=30)
    assert [result.edits for result in results] == [row.edits for row in rows]
    assert [result.num_queries for result in results[:5]] == [row.queries for row in rows[:5]]

    flags = [item for key, value in options.items() for item in (f"--{key}", value)]
    common = [
        "textattack",
        "attack",
        "--num-examples",
        -1,
        "--query-budget",
        30,
        "--model",
        tiny_model,
        *EN_DE,
        *write_pairs(tmp_path, PAIRS),
        *flags,
    ]
    for name, choice in (("name", ["--recipe", recipe]), ("file", ["--attack-from-file", get_file_argument(recipe)])):
        assert cli(*common, *choice, "--log-to-csv", tmp_path / f"{name}.csv").returncode == 0
        assert read_logged_sources(tmp_path / f"{name}.csv") == [row.adversarial_source for row in rows]


@pytest.mark.slow
def test_awkward_input_through_every_entry_point(shared, t5, tmp_path):
    files = {"source": shared / "inputs/awkward.en", "reference": shared / "inputs/awkward.de"}
    results = attack_corpus(t5, **files, **RULES_ONLY)
    rows = dict(enumerate(results, 1))
    assert [row.source for row in rows.values()] == files["source"].read_bytes().decode().split("\n")[:-1]
    assert {line: row.reason for line, row in rows.items() if not row.edits} == {
        2: "empty source",
        3: "no allowed edit was found",
        4: "no word to edit",
        13: "empty reference",
    }
    assert len(rows[5].edits) == 1
    assert rows[11].scores["clean_bleu"] > rows[12].scores["clean_bleu"] and not rows[13].scores
    assert " " not in rows[15].adversarial_source + rows[16].adversarial_source

    attack = BY_NAME["attention"].build(TranslatorWrapper(t5))
    assert [result.edits for result in run_attacker(attack, TranslationDataset(**files))] == [
        row.edits for row in rows.values()
    ]

    settings = {"model": T5, **LANGUAGES, **files}
    run_unmodified_command(get_file_argument("attention"), settings, tmp_path / "log.csv", "--num-examples", "-1")
    expected = [row.adversarial_source.replace("[[", "").replace("]]", "") for row in rows.values()]
    assert read_logged_sources(tmp_path / "log.csv") == expected


def test_rows_without_a_reference_or_with_several_are_attacked(tiny_victim):
    attack = BY_NAME["typos"].build(TranslatorWrapper(tiny_victim))
    source, reference = PAIRS[0]
    for pairs in ([source], [(source, ["ganz anders", reference])]):
        [result] = run_attacker(attack, TranslationDataset(pairs))
        assert result.edits and attack.goal_function.clean.translation in attack.goal_function.clean.references


def test_a_checkpoint_resumes(tiny_victim, tmp_path):
    attack, dataset = (
        BY_NAME["attention"].build(TranslatorWrapper(tiny_victim), edit="char"),
        TranslationDataset(PAIRS[:3]),
    )
    uninterrupted = run_attacker(attack, dataset, checkpoint_interval=2, checkpoint_dir=str(tmp_path))
    resumed = textattack.Attacker.from_checkpoint(attack, dataset, str(next(tmp_path.iterdir()))).attack_dataset()
    assert [result.edits for result in resumed] == [result.edits for result in uninterrupted]


def test_augment_by_name_keeps_slashes_and_quotes(tmp_path, cli):
    rows = [["id", "text"], ["a/1", 'Driving "fast" means 180 km/h, apparently.']]
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    files = ["--input-csv", tmp_path / "in.csv", "--output-csv", tmp_path / "out.csv", "--input-column", "text"]
    assert cli("textattack", "augment", "--recipe", "typos", "--transformations-per-example", 2, *files).returncode == 0
    written = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert written[:2] == rows and len(written) == 4
    assert all(
        key == "a/1" and text != rows[1][1] and text.count("/") == 1 and text.count('"') == 2
        for key, text in written[2:]
    )


def test_the_csv_log_holds_no_formula(tiny_model, tmp_path, cli):
    data = write_pairs(tmp_path, [("=SUM(A1) the cat", "@das katze")])
    options = ["--model", tiny_model, *EN_DE, *data, "--log-to-csv", tmp_path / "log.csv"]
    cli("textattack", "attack", "--recipe", "typos", *options)
    [row] = csv.DictReader((tmp_path / "log.csv").read_text("utf-8").splitlines())
    assert [row[key][:2] for key in ("original_text", "perturbed_text", "ground_truth_output")] == ["'=", "'=", "'@"]


@pytest.mark.slow
def test_a_users_recipe_runs_under_the_unmodified_command(tiny_model, tmp_path):
    recipe, (_, source, _, reference) = ROOT / "examples/custom_recipe.py", write_pairs(tmp_path, PAIRS[:5])
    settings = {"model": tiny_model, "source": source, "reference": reference, **LANGUAGES}
    run_unmodified_command(recipe, settings, tmp_path / "log.csv")
    rows = list(attack_corpus(recipe=recipe, **settings, **RULES_ONLY))
    assert any(row.edits for row in rows)
    assert read_logged_sources(tmp_path / "log.csv") == [row.adversarial_source for row in rows]


def test_recipes_are_textattack_recipes(tiny_victim):
    assert all(issubclass(recipe, textattack.attack_recipes.AttackRecipe) for recipe in BY_NAME.values())
    assert isinstance(BY_NAME["typos"].build(TranslatorWrapper(tiny_victim)), textattack.Attack)
