"""The ``natural`` recipe with one type of noise."""

from collections.abc import Iterator, Sequence
from itertools import batched, islice

from textattack_nmt.audit.tests.base import AuditTest, TestPlan
from textattack_nmt.core.records import Pair
from textattack_nmt.engine.recipe import configure_recipe
from textattack_nmt.workflows.attack import create_engine

DESCRIPTIONS = {
    "uppercase": "upper-case text",
    "lowercase": "lower-case text",
    "case": "words in the wrong case",
    "invisible": "invisible characters",
    "apostrophe": "missing apostrophes",
    "spacing": "missing or extra spaces",
    "punctuation": "missing punctuation",
    "accent": "missing accents",
    "lookalike": "lookalike letters",
    "abbreviation": "chat abbreviations",
    "homophone": "homophones",
    "misspelling": "common misspellings",
    "doubled_letter": "doubled letters",
    "dropped_letter": "dropped letters",
    "swapped_letters": "swapped letters",
    "keyboard": "keyboard typos",
}


class NoiseTest(AuditTest):
    kind = "noise"

    def __init__(self, noise_type: str) -> None:
        self.description = DESCRIPTIONS.get(noise_type, f"{noise_type.replace('_', ' ')} noise")
        self.is_optional = noise_type == "lookalike"

    def create_plan(self, sentences: Sequence[Pair]) -> TestPlan:
        config = self.context.config
        recipe = configure_recipe("natural", {"noise": self.name, "seed": config.seed, "protect": config.protect})
        engine = create_engine(self.context.runner, recipe)

        def find_editable_pairs() -> Iterator[Pair]:
            for batch in batched(sentences, self.sample_size):
                yield from (pair for pair, (edits, _) in zip(batch, engine.perturb_pairs(batch), strict=True) if edits)

        pairs = list(islice(find_editable_pairs(), self.get_input_count(len(sentences))))
        return TestPlan(recipe, pairs, skip_reason=self.skip_reason)
