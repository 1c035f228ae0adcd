"""The mix of natural noise that distillation trains on."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from textattack_nmt.core.config.noise import NaturalNoiseConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.storage.files import read_json
from textattack_nmt.text.noise.loading import DEFAULT_MIX
from textattack_nmt.text.noise.registry import get_default_weights

# These types are rare in real text, but change a word's subwords, so each word needs examples of its own.
# The other types keep their natural weights.
TRAINING_WEIGHTS = {
    "uppercase": 5.0,
    "misspelling": 10.0,
    "keyboard": 4.0,
    "swapped_letters": 4.0,
    "dropped_letter": 10.0,
    "doubled_letter": 5.0,
    "lookalike": 1.0,
    "invisible": 0.5,
}
# Without case folding in the tokenizer, upper case changes every subword of a sentence.
UNFOLDED_UPPERCASE_WEIGHT = 30.0
# The rest stays with the default mix, since an audit of few rows misses some weaknesses.
AUDIT_SHARE = 0.75


def create_training_mix(
    config: NaturalNoiseConfig, language: str | None, audit: str | None, *, folds_case: bool = False
) -> NaturalNoiseConfig:
    """Return ``config`` with the training mix, or the mix for the directory ``audit``, in place of the default one."""
    modifies_mix = DEFAULT_MIX in config.noise or all(value.endswith("=0") for value in config.noise)
    if config.noise_pairs or not modifies_mix:
        if audit:
            raise InputError("--from-audit sets the noise mix; omit --noise-pairs, and add default to --noise")
        return config
    weights = {name: TRAINING_WEIGHTS.get(name, weight) for name, weight in get_default_weights(language).items()}
    if "uppercase" in weights and not folds_case:
        weights["uppercase"] = UNFOLDED_UPPERCASE_WEIGHT
    if audit:
        weights = _apply_error_rates(weights, read_error_rates(Path(audit)))
    overrides = [value for value in config.noise if value != DEFAULT_MIX]
    return replace(config, noise=(*(f"{name}={weight:.4f}" for name, weight in weights.items()), *overrides))


def read_error_rates(audit_directory: Path) -> dict[str, float]:
    """Return the share of rows with an error for each noise type that the audit tested."""
    path = audit_directory if audit_directory.is_file() else audit_directory / "audit.json"
    if not path.is_file():
        raise InputError(f"--from-audit {audit_directory} has no audit.json")
    try:
        tests = [test for test in read_json(path)["tests"].values() if test.get("noise_type") and test["row_count"]]
        return {test["noise_type"]: test["error_count"] / test["row_count"] for test in tests}
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not the result of `nmt-attack audit`") from error


def _apply_error_rates(weights: Mapping[str, float], error_rates: Mapping[str, float]) -> dict[str, float]:
    total_weight, total_rate = sum(weights.values()), sum(error_rates.get(name, 0) for name in weights)
    if not total_rate:
        raise InputError("the audit found no error under any type of noise; omit --from-audit")
    return {
        name: (1 - AUDIT_SHARE) * weight + AUDIT_SHARE * total_weight * error_rates.get(name, 0) / total_rate
        for name, weight in weights.items()
    }
