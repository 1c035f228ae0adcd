"""An audit test of your own: nmt-attack audit ... --tests all examples/custom_test.py"""

from collections.abc import Sequence

from textattack_nmt.audit.tests.base import AuditTest, TestInput
from textattack_nmt.core.records import Pair
from textattack_nmt.languages.profile import LanguageProfile


class LinkTest(AuditTest):
    """Ends each sentence with a URL, which the placeholder detector expects unchanged."""

    name = "link"
    description = "links"
    recommended_fix = "Mask URLs before translating."
    sample_size = 30

    def create_inputs(self, sentences: Sequence[Pair], profile: LanguageProfile) -> list[TestInput]:
        return [TestInput.from_text(pair, f"{pair.source} (https://example.org/read-more)") for pair in sentences]
