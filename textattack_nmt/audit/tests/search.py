"""A search for one edit of natural noise that causes an error."""

from collections.abc import Sequence

from textattack_nmt.audit.tests.base import AuditTest, TestPlan, scale_count
from textattack_nmt.core.records import Pair
from textattack_nmt.engine.recipe import configure_recipe
from textattack_nmt.engine.searches.cascade import DEFAULT_QUERY_BUDGET

QUERY_COUNT = 32


class SearchTest(AuditTest):
    kind, description, sample_size = "search", "the worst typos that a search finds", 30

    def create_plan(self, sentences: Sequence[Pair]) -> TestPlan:
        """Search more sentences as the effort grows, and then each of them for longer."""
        config = self.context.config
        sentence_budget = config.effort * min(self.sample_size, len(sentences) / 2)
        pairs = sentences[: scale_count(sentence_budget, 1)]
        query_budget = int(QUERY_COUNT * sentence_budget / max(1, len(pairs)))
        query_budget = min(DEFAULT_QUERY_BUDGET, max(QUERY_COUNT // 4, query_budget))
        options = {"goal": "errors", "edit": "natural", "max_edits": 1, "query_budget": query_budget}
        recipe = configure_recipe("cascade", options | {"seed": config.seed, "protect": config.protect})
        return TestPlan(recipe, pairs, query_budget, "the victim accepts none of the sentences")
