import json
import random

import pytest

from tests.conftest import EN_DE, RULES_ONLY, create_victim_command
from tests.synthetic_data import LANGUAGES, WORDS, create_pairs, translate_word_by_word, write_pairs
from textattack_nmt import attack_corpus, replay

PAIRS = create_pairs(60)
SOURCES = [source for source, _ in PAIRS]
with_and_without_references = pytest.mark.parametrize("pairs", [PAIRS, SOURCES], ids=["references", "sources"])


def translate_robustly(sources):
    """Corrects each typo to the known word with the most letters in common, and then translates."""

    def correct_word(word):
        candidates = [known for known in WORDS if len(known) == len(word)] or [word]
        return max(candidates, key=lambda known: (known == word, len(set(known) & set(word)), known[0] == word[0]))

    return translate_word_by_word([" ".join(map(correct_word, source.split(" "))) for source in sources])


def run_gate(victim, pairs, **options):
    return attack_corpus(victim, pairs, recipe="typos", **{"fail_over": 99} | options, **LANGUAGES, **RULES_ONLY)


def test_the_status_follows_the_limit_and_the_verdict_is_stored(cli, tmp_path):
    job = ["run", "--recipe", "typos", *EN_DE, *write_pairs(tmp_path, PAIRS), "--measure", "none", "--json"]
    job += ["--command", create_victim_command(tmp_path), "--out", tmp_path / "out"]
    drop = json.loads(cli(*job).stdout)["damage"]["bleu_drop"]
    for margin, status, verdict in ((0.01, 0, "passed"), (-0.01, 1, "failed")):
        result = cli(*job, "--fail-over", drop + margin)
        assert result.returncode == status
        assert result.stderr.startswith(f"Gate {verdict}: BLEU drops")
        assert json.loads((tmp_path / "out/summary.json").read_text())["gate"]["verdict"] == verdict
        assert result.stderr.strip() in (tmp_path / "out/report.html").read_text()


@with_and_without_references
@pytest.mark.parametrize(
    "limit", [{"fail_over": 99}, {"fail_over": None, "max_error_rate": 99}], ids=["bleu", "errors"]
)
@pytest.mark.parametrize(
    ("victim", "verdict", "reason"),
    [
        (lambda texts: ["das katze sieht das hund heute ."] * len(texts), "failed", "distinct translations"),
        (lambda texts: texts, "failed", "copied"),
        (lambda texts: [text.upper() for text in texts], "failed", "copied"),
        (lambda texts: [""] * len(texts), "inconclusive", "no sentence was translated"),
        (translate_word_by_word, "passed", "the limit is 99%"),
    ],
)
def test_only_a_victim_that_translates_passes(pairs, limit, victim, verdict, reason):
    gate = run_gate(victim, pairs, **limit).summary["gate"]
    assert gate["verdict"] == verdict
    assert reason in gate["reason"]


def test_a_gate_without_attacked_rows_is_inconclusive():
    gate = run_gate(translate_word_by_word, PAIRS, protect=r"\w+").summary["gate"]
    assert (gate["verdict"], gate["reason"][:12]) == ("inconclusive", "only 0 of 60")


def test_a_gate_on_mostly_skipped_rows_is_inconclusive():
    pairs = [(source, reference * (index < 20)) for index, (source, reference) in enumerate(PAIRS)]
    assert run_gate(translate_word_by_word, pairs).summary["gate"]["verdict"] == "inconclusive"


@pytest.mark.parametrize("has_references", [True, False])
@pytest.mark.parametrize(
    "expression", ["['Loading model'] + lines[:-1]", "['Loading model'] + lines", "lines[1:] + ['Bye']"]
)
def test_output_shifted_by_a_banner_is_an_error(cli, tmp_path, has_references, expression):
    data = write_pairs(tmp_path, PAIRS)[: 4 if has_references else 2]
    victim = ["--command", create_victim_command(tmp_path, expression), *EN_DE]
    result = cli(
        "run", "--recipe", "typos", *victim, *data, "--measure", "none", "--fail-over", 99, "--out", tmp_path / "out"
    )
    assert result.returncode == 2
    assert "passed" not in result.stderr


def test_references_that_are_out_of_step_fail_the_gate():
    pairs = list(zip(SOURCES, [reference for _, reference in PAIRS[1:]], strict=False))
    assert "shifted by 1 rows" in run_gate(translate_word_by_word, pairs).summary["gate"]["reason"]


def test_the_error_rate_limit_counts_new_critical_errors():
    def truncate_on_typos(sources):
        return [
            text if source in SOURCES else ""
            for source, text in zip(sources, translate_word_by_word(sources), strict=True)
        ]

    summary = run_gate(truncate_on_typos, PAIRS, fail_over=None, max_error_rate=50).summary
    assert summary["gate"]["verdict"] == "failed"
    assert summary["new_errors"]["omission"] == 100
    assert summary["errors"]["omission"] == 0


@with_and_without_references
def test_a_victim_that_samples_is_charged_only_for_damage_beyond_its_variation(pairs):
    generator = random.Random(0)

    def sample_translations(texts):
        return [" ".join(w if generator.random() < 0.7 else "so" for w in text.split()) for text in texts]

    robust = run_gate(lambda texts: sample_translations(translate_robustly(texts)), pairs * 5).summary
    sensitive = run_gate(lambda texts: sample_translations(translate_word_by_word(texts)), pairs * 5).summary
    low, high = robust["intervals"]["damage.bleu_drop"]
    assert robust["victim_samples"]
    assert low < 0 < high
    assert sensitive["intervals"]["damage.bleu_drop"][0] > 0


@with_and_without_references
def test_a_replay_gate_fails_on_a_regression_and_passes_the_same_system(pairs, tmp_path):
    def translate_first_words(sources):
        return [
            " ".join(text.split()[1:3]) + f" {len(source)}"
            for source, text in zip(sources, translate_word_by_word(sources), strict=True)
        ]

    stored = run_gate(translate_word_by_word, pairs)
    same, worse = (
        replay(victim, saved=stored.directory, out=tmp_path / victim.__name__, fail_over=99, **RULES_ONLY).summary[
            "gate"
        ]
        for victim in (translate_word_by_word, translate_first_words)
    )
    assert same["verdict"] == "passed"
    assert worse["verdict"] == "failed"
    assert "regression from the stored system" in worse["reason"]
