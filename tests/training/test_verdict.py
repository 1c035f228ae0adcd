import pytest

from textattack_nmt.report.training import format_hardening_verdict

GAIN, LOSS, UNDECIDED = {"value": 2, "p": 0.01}, {"value": -2, "p": 0.01}, {"value": 2, "p": 0.2}


def create_row(bleu_change, error_interval=(0, 5)):
    return {
        "bleu_change": bleu_change,
        "before": {"errors": {"critical": {"interval": (0, 5)}}},
        "after": {"errors": {"critical": {"interval": error_interval}}},
    }


@pytest.mark.parametrize(
    ("scored_against", "clean", "typos", "expected"),
    [
        ("reference", create_row(UNDECIDED), create_row(GAIN), "The model improved"),
        ("reference", create_row(LOSS), create_row(GAIN), "The result is mixed"),
        ("reference", create_row(GAIN), create_row(UNDECIDED), "The model did not improve"),
        ("clean translation", create_row(LOSS), create_row(GAIN), "The model improved"),
        ("clean translation", create_row(LOSS, (6, 12)), create_row(GAIN), "The result is mixed"),
    ],
)
def test_the_verdict_counts_significant_changes_only(scored_against, clean, typos, expected):
    summary = {"selected_step": 1, "scored_against": scored_against, "inputs": {"clean": clean, "typos": typos}}
    assert format_hardening_verdict(summary).startswith(expected)
