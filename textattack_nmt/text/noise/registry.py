"""The built-in noise types and their default weights."""

from functools import cache
from pkgutil import resolve_name

from textattack_nmt.text.noise.base import NoiseType

# Name: (class in ``types``, default weight). An edit that several types match is classified as the first of them.
# The weights are fitted by benchmarks/natural_noise.py to the development half of RoCS-MT, which is English. It has
# no invisible, accent, lookalike or homophone noise, so those four weights are assumptions.
NOISE_TYPES = {
    "uppercase": ("uppercase:UppercaseNoise", 0.5),
    "lowercase": ("lowercase:LowercaseNoise", 20.5),
    "case": ("case:CaseNoise", 13.8),
    "invisible": ("invisible:InvisibleNoise", 0.1),
    "apostrophe": ("apostrophe:ApostropheNoise", 17.0),
    "spacing": ("spacing:SpacingNoise", 3.4),
    "punctuation": ("punctuation:PunctuationNoise", 22.5),
    "accent": ("accent:AccentNoise", 15.0),
    "lookalike": ("lookalike:LookalikeNoise", 0.1),
    "abbreviation": ("abbreviation:AbbreviationNoise", 11.2),
    "homophone": ("homophone:HomophoneNoise", 15.0),
    "misspelling": ("misspelling:MisspellingNoise", 6.3),
    "doubled_letter": ("doubled_letter:DoubledLetterNoise", 1.0),
    "dropped_letter": ("dropped_letter:DroppedLetterNoise", 2.6),
    "swapped_letters": ("swapped_letters:SwappedLettersNoise", 0.7),
    "keyboard": ("keyboard:KeyboardNoise", 0.5),
}
USER_TYPE_WEIGHT = 10.0


@cache
def load_noise_types(language: str | None) -> dict[str, NoiseType]:
    """Return an instance of every built-in type for the tag ``language``, applicable or not."""
    return {name: resolve_name(f"{__package__}.types.{path}")(language) for name, (path, _) in NOISE_TYPES.items()}


def list_noise_types(language: str | None) -> list[str]:
    """Return the names of the built-in types that apply to ``language``."""
    return [name for name, noise_type in load_noise_types(language).items() if noise_type.supports_language()]


def get_default_weight(name: str) -> float:
    return NOISE_TYPES[name][1] if name in NOISE_TYPES else USER_TYPE_WEIGHT


def get_default_weights(language: str | None) -> dict[str, float]:
    """Return the default mix of the types that apply to ``language``."""
    return {name: get_default_weight(name) for name in list_noise_types(language)}
