"""The user's sentences as they are."""

from collections.abc import Iterable, Sequence

from textattack_nmt.audit.tests.base import AuditTest, TestInput
from textattack_nmt.core.records import Pair
from textattack_nmt.languages.profile import LanguageProfile


class CleanTest(AuditTest):
    kind, description, sample_size, changes_meaning = "clean", "unedited text", 1000, False
    recommended_fix = "Review these first, since they need no trigger."

    def create_inputs(self, sentences: Sequence[Pair], profile: LanguageProfile) -> Iterable[TestInput]:
        return map(TestInput, sentences)
