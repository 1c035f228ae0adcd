"""Builds a ``NoiseGenerator`` from its options."""

from collections.abc import Mapping
from math import inf, nan

from textattack_nmt.core.config.noise import NaturalNoiseConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.registry import find_class, import_file, parse_component_name
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.noise.generator import NoiseGenerator
from textattack_nmt.text.noise.learning import compute_statistics, fit_weights
from textattack_nmt.text.noise.registry import NOISE_TYPES, get_default_weight, get_default_weights, load_noise_types
from textattack_nmt.text.noise.types.abbreviation import AbbreviationNoise
from textattack_nmt.text.noise.types.misspelling import MisspellingNoise
from textattack_nmt.text.noise.user_files import read_misspellings, read_noise_pairs
from textattack_nmt.text.protection import Protection

DEFAULT_MIX = "default"


def create_noise_generator(
    config: NaturalNoiseConfig, language: str | None, protection: Protection | None = None
) -> NoiseGenerator:
    """Return the generator that ``config`` describes for the tag ``language``."""
    noise_types, mix = dict(load_noise_types(language)), get_default_weights(language)
    misspellings = read_misspellings(config.misspellings) if config.misspellings else {}
    if config.noise_pairs:
        pairs = read_noise_pairs(*config.noise_pairs)
        statistics = compute_statistics(pairs, language)
        misspellings = statistics.replacements["misspelling"] | misspellings
        noise_types["abbreviation"] = AbbreviationNoise(language, statistics.replacements["abbreviation"])
    if misspellings:
        noise_types["misspelling"] = MisspellingNoise(language, misspellings)
    noise_types = {name: noise_type for name, noise_type in noise_types.items() if noise_type.supports_language()}
    if config.noise_pairs:
        mix = fit_weights(statistics, [corrected for _, corrected in pairs], noise_types, language)
        if not mix:
            raise InputError(f"--noise-pairs {' and '.join(config.noise_pairs)} do not differ by any type of noise")
    elif misspellings:
        mix["misspelling"] = get_default_weight("misspelling")

    selection = dict(map(_parse_selection, config.noise))
    for name in selection:
        if parse_component_name(name).is_file:
            noise_types[name] = _load_user_type(name, language)
    return NoiseGenerator(language, noise_types, _resolve_weights(selection, mix, noise_types, language), protection)


def _parse_selection(value: str) -> tuple[str, float | None]:
    name, separator, text = value.partition("=")
    try:
        weight = float(text) if separator else None
    except ValueError:
        weight = nan
    if weight is not None and (name == DEFAULT_MIX or not 0 <= weight < inf):
        raise InputError(f"--noise takes TYPE or TYPE=WEIGHT with a weight of at least 0, not {value!r}")
    return name, weight


def _load_user_type(name: str, language: str | None) -> NoiseType:
    component = parse_component_name(name)
    user_type = find_class(import_file(component.base), component.attribute, "perturb_text")
    if not (isinstance(user_type, type) and issubclass(user_type, NoiseType)):
        raise InputError(f"{component.base} defines no subclass of textattack_nmt.text.noise.base.NoiseType")
    noise_type = user_type(language)
    if not noise_type.supports_language():
        raise InputError(f"--noise {name} does not support the language {language}")
    return noise_type


def _resolve_weights(
    selection: Mapping[str, float | None],
    mix: Mapping[str, float],
    noise_types: Mapping[str, NoiseType],
    language: str | None,
) -> dict[str, float]:
    """``selection`` modifies ``mix`` if it names ``default`` or only omits types, and otherwise replaces it."""
    modifies_mix = DEFAULT_MIX in selection or all(weight == 0 for weight in selection.values())
    weights = dict(mix) if modifies_mix else {}
    for name, weight in selection.items():
        if name in noise_types:
            weights[name] = (mix.get(name) or get_default_weight(name)) if weight is None else weight
        elif name != DEFAULT_MIX and not (weight == 0 and name in NOISE_TYPES):
            raise InputError(
                f"--noise must be FILE.py or a type for {language or 'an unspecified language'} "
                f"({', '.join(noise_types)}), not {name!r}"
            )
    if not any(weights.values()):
        raise InputError("--noise leaves no type with a weight above 0")
    # A fixed order makes the noise independent of the order of the options.
    return {name: weights[name] for name in noise_types if name in weights}
