import json

import pytest

from tests.conftest import EN_DE, RULES_ONLY
from tests.synthetic_data import LANGUAGES, create_pairs, write_pairs
from textattack_nmt import AdversarialTrainer, train
from textattack_nmt.core.errors import InputError
from textattack_nmt.report.training import format_hardening_verdict

RISE, FALL = {"value": 2, "p": 0.01}, {"value": -2, "p": 0.01}
UNDECIDED, UNDECIDED_FALL = {"value": 2, "p": 0.2}, {"value": -1.3, "p": 0.2}
PAIRS = create_pairs(120, seed=5)
OPTIONS = {"steps": 1, "holdout": 2, "decoder": "transformers", **RULES_ONLY, **LANGUAGES}


def read_summary(directory):
    return json.loads((directory / "hardening.json").read_text())


@pytest.mark.parametrize(
    ("scored_against", "clean", "typos", "errors", "expected"),
    [
        ("reference", UNDECIDED, RISE, UNDECIDED, "The model improved:"),
        ("reference", FALL, RISE, UNDECIDED, "The model got worse in part:"),
        ("reference", FALL, UNDECIDED, UNDECIDED, "The model got worse:"),
        ("reference", RISE, UNDECIDED, UNDECIDED, "The model did not improve:"),
        ("reference", UNDECIDED_FALL, UNDECIDED, UNDECIDED, "Clean BLEU fell by 1.3, which may be chance"),
        ("clean translation", FALL, RISE, FALL, "The model improved:"),
        ("clean translation", FALL, RISE, RISE, "critical errors rose on clean input"),
    ],
)
def test_the_verdict_counts_significant_changes_only(scored_against, clean, typos, errors, expected):
    inputs = {
        name: {"bleu_change": bleu, "error_change": errors} for name, bleu in (("clean", clean), ("typos", typos))
    }
    assert expected in format_hardening_verdict({"scored_against": scored_against, "sentences": 100, "inputs": inputs})


def test_the_papers_loss_holds_out_sentences_and_reports_harm(tiny_model, tmp_path, cli, monkeypatch):
    attack_batch, trained_sources = AdversarialTrainer.attack_batch, set()

    def record_batch(trainer, inputs, activations):
        trained_sources.update(trainer.processing_class.batch_decode(inputs["input_ids"], skip_special_tokens=True))
        return attack_batch(trainer, inputs, activations)

    monkeypatch.setattr(AdversarialTrainer, "attack_batch", record_batch)
    options = ["--edit", "char", "--steps", 8, "--learning-rate", 0.1, "--max-output-tokens", 16, "--measure", "none"]
    data = write_pairs(tmp_path, PAIRS)
    result = cli("train", "--model", tiny_model, *EN_DE, *data, "--loss", "paper", *options, "--out", tmp_path / "out")
    assert "Before and after hardening" in result.stdout and "The model got worse: " in result.stdout
    assert read_summary(tmp_path / "out")["sentences"] == 12
    assert len({source for source, _ in PAIRS} - trained_sources) == 12


def test_the_default_with_references_is_distillation_scored_against_them(tiny_model, tmp_path):
    pairs = [(source, reference if index % 2 else "") for index, (source, reference) in enumerate(PAIRS[:40])]
    summary = read_summary(train(tiny_model, pairs, out=tmp_path, **OPTIONS | {"holdout": 4}))
    assert (summary["settings"]["loss"], summary["scored_against"]) == ("distillation", "reference")


def test_a_job_resumes_with_its_own_loss(tiny_model, tmp_path):
    options = {"out": tmp_path, "edit": "typo", **OPTIONS}
    train(tiny_model, PAIRS[:20], loss="distillation", **options)
    assert read_summary(train(tiny_model, PAIRS[:20], **options))["settings"]["loss"] == "distillation"


def test_a_guard_is_refused(tiny_model, tmp_path):
    with pytest.raises(InputError, match="--guard does not apply"):
        train(tiny_model, PAIRS, out=tmp_path, guard=True, **OPTIONS)
