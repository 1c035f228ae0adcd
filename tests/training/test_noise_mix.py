import json

import pytest

from tests.conftest import RULES_ONLY
from tests.synthetic_data import LANGUAGES, create_pairs, translate_word_by_word
from textattack_nmt import audit
from textattack_nmt.core.config.noise import NaturalNoiseConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.text.noise.loading import create_noise_generator
from textattack_nmt.training.noise_mix import create_training_mix


def get_shares(noise=(), audit=None):
    weights = create_noise_generator(create_training_mix(NaturalNoiseConfig(noise=noise), "en", audit), "en").weights
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


def write_audit(directory, **error_counts):
    tests = {
        name: {"kind": "noise", "noise_type": name, "row_count": 100, "error_count": count}
        for name, count in error_counts.items()
    }
    tests["clean"] = {"kind": "clean", "noise_type": None, "row_count": 100, "error_count": 50}
    (directory / "audit.json").write_text(json.dumps({"tests": tests}))
    return str(directory)


def test_a_weight_of_zero_omits_a_type_from_the_training_mix():
    assert get_shares(["keyboard=0"]).keys() == get_shares().keys() - {"keyboard"}
    assert get_shares(["keyboard=0"])["uppercase"] > get_shares()["uppercase"]


def test_named_types_replace_the_training_mix():
    assert get_shares(["keyboard=1", "spacing=3"]) == {"keyboard": 0.25, "spacing": 0.75}


def test_an_audit_shifts_the_mix_to_the_types_with_errors(tmp_path):
    default, shares = get_shares(), get_shares(audit=write_audit(tmp_path, spacing=20, keyboard=10, uppercase=0))
    assert shares["spacing"] == pytest.approx(0.25 * default["spacing"] + 0.5, abs=1e-4)
    assert shares["keyboard"] == pytest.approx(0.25 * default["keyboard"] + 0.25, abs=1e-4)
    assert shares["uppercase"] == pytest.approx(0.25 * default["uppercase"], abs=1e-4)


@pytest.mark.slow
def test_a_real_audit_raises_the_weight_of_the_noise_that_breaks_the_victim(tmp_path):
    def drop_upper_case(texts):
        return translate_word_by_word(["" if text.isupper() else text.lower() for text in texts])

    audit(drop_upper_case, [source for source, _ in create_pairs(8)], out=tmp_path, **RULES_ONLY, **LANGUAGES)
    assert get_shares(audit=str(tmp_path))["uppercase"] > 2 * get_shares()["uppercase"]


def test_an_audit_without_errors_is_refused(tmp_path):
    with pytest.raises(InputError, match="found no error"):
        get_shares(audit=write_audit(tmp_path, spacing=0))


def test_another_json_file_is_refused(tmp_path):
    (tmp_path / "audit.json").write_text("[]")
    with pytest.raises(InputError, match="not the result"):
        get_shares(audit=str(tmp_path))
