"""The base classes of noise types."""

from collections.abc import Sequence
from typing import ClassVar

from textattack_nmt.core.records import Span
from textattack_nmt.languages.profile import get_profile
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.segmentation import SegmentedText


class NoiseType:
    """One kind of noise in ``language``, a tag such as ``sr-Latn``. A subclass needs only ``perturb_text``."""

    # True if ``perturb_text`` applies to all unprotected text of a sentence at once.
    is_sentence_level: ClassVar[bool] = False
    # True if a reader recovers the original even where the result spells another word ("we're" to "were").
    preserves_meaning: ClassVar[bool] = False
    # The attribute of ``LanguageProfile`` that must be true for the type to apply.
    required_property: ClassVar[str | None] = None

    def __init__(self, language: str | None) -> None:
        self.profile = get_profile(language)
        self.language = self.profile.language

    def supports_language(self) -> bool:
        return self.required_property is None or bool(getattr(self.profile, self.required_property))

    def find_sites(self, sentence: SegmentedText) -> Sequence[Span]:
        """Return the spans of ``sentence.text`` that this type can edit; by default, its words."""
        return sentence.spans

    def perturb_text(self, old: str, random: HashRandom) -> str:
        """Return a noisy form of the site ``old``, or ``old`` itself if there is none."""
        raise NotImplementedError

    def matches_edit(self, old: str, new: str) -> bool:
        """Whether replacing ``old`` with the different text ``new`` is noise of this type."""
        return False
