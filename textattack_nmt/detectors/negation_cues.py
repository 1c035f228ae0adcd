"""The negation cues of a profile, by language code."""

from textattack_nmt.languages.negation import Cues
from textattack_nmt.languages.profile import get_profile, list_profile_tags

CUES = [tag for tag in list_profile_tags() if get_profile(tag).has_negation_cues]


def find_cues(text: str, language: str) -> Cues:
    return get_profile(language).find_negation_cues(text)
