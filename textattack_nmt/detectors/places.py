"""The place names of a profile, by language code."""

from textattack_nmt.languages.profile import get_profile


def load_place_names(language: str | None) -> dict[str, str]:
    return get_profile(language).places.names
