"""Which tests an audit runs, and on which sentences. Every budget is a count that ``effort`` scales."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, islice
from math import ceil

from textattack_nmt.audit.behaviors import BEHAVIORS, Sentence
from textattack_nmt.audit.consistency import keeps_name_spelling
from textattack_nmt.audit.fixed_edits import create_fixed_recipe
from textattack_nmt.audit.sentences import hash_source
from textattack_nmt.core.config.audit import AuditConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Edits, Pair
from textattack_nmt.core.summaries import Kind
from textattack_nmt.engine.recipe import ConfiguredRecipe, configure_recipe
from textattack_nmt.engine.searches.cascade import DEFAULT_QUERY_BUDGET
from textattack_nmt.metrics.gate import MIN_TESTED_ROWS
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.registry import NOISE_TYPES, list_noise_types
from textattack_nmt.workflows.attack import create_engine
from textattack_nmt.workflows.attack_job import JobRunner

CLEAN, SEARCH = "clean", "search"
# The counts at an effort of 1.
CLEAN_SENTENCES, TEST_SENTENCES, JOINED_SENTENCES, SEARCH_SENTENCES = 1000, 50, 15, 30
SEARCH_QUERIES, SEARCH_EDITS = 32, 1
NOISE_DESCRIPTIONS = {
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


@dataclass(frozen=True)
class AuditTest:
    """One test. It makes at most ``queries_per_pair`` new translations of each pair, or none with a ``skip_reason``."""

    name: str
    kind: Kind
    description: str
    recipe: ConfiguredRecipe
    pairs: Sequence[Pair]
    queries_per_pair: int = 1
    skip_reason: str | None = None

    @property
    def max_query_count(self) -> int:
        return len(self.pairs) * self.queries_per_pair


def scale_count(count: float, effort: float) -> int:
    return max(MIN_TESTED_ROWS, ceil(count * effort))


def select_test_names(values: Sequence[str], language: str | None) -> list[str]:
    """Resolve ``--tests`` to the names of the tests that follow ``clean``, in the order in which they run."""
    noise_names = list_noise_types(language)
    all_names = [*noise_names, *BEHAVIORS, SEARCH]
    groups = {"noise": noise_names, "behavior": list(BEHAVIORS), CLEAN: []} | {name: [name] for name in all_names}
    selected = set() if any(not value.startswith("no-") for value in values) else set(all_names)
    for value in sorted(values, key=lambda value: value.startswith("no-")):
        name = value.removeprefix("no-")
        if name in NOISE_TYPES and name not in groups and name != value:
            continue
        if name not in groups or value == f"no-{CLEAN}":
            raise InputError(f"--tests takes NAME or no-NAME, with one of {', '.join(groups)}; got {value!r}")
        selected = selected.union(groups[name]) if name == value else selected.difference(groups[name])
    return [name for name in all_names if name in selected]


@dataclass(frozen=True)
class Planner:
    """Plans tests on ``pairs`` without querying the victim."""

    runner: JobRunner
    pairs: Sequence[Pair]
    config: AuditConfig

    def plan_test(self, name: str, contexts: Sequence[str] = ()) -> AuditTest:
        """``contexts`` are the sentences that a behavioural test may join to another."""
        if name == CLEAN:
            recipe = create_fixed_recipe(name, {}, changes_meaning=False, seed=self.config.seed)
            return AuditTest(name, "clean", "unedited text", recipe, self.pairs)
        if name == SEARCH:
            return self._plan_search()
        return self._plan_behavior(name, contexts) if name in BEHAVIORS else self._plan_noise(name)

    def _order_pairs(self, name: str) -> list[Pair]:
        reasons = self.runner.victim.get_skip_reasons(self.pairs, teacher_forcing=False)
        valid_pairs = (pair for pair, reason in zip(self.pairs, reasons, strict=True) if not reason)
        return sorted(valid_pairs, key=lambda pair: hash_source(pair.source, name))

    def _plan_noise(self, name: str) -> AuditTest:
        recipe = configure_recipe("natural", {"noise": name, "seed": self.config.seed, "protect": self.config.protect})
        engine = create_engine(self.runner, recipe)

        def find_editable_pairs() -> Iterator[Pair]:
            for batch in batched(self._order_pairs(name), TEST_SENTENCES):
                yield from (pair for pair, (edits, _) in zip(batch, engine.perturb_pairs(batch), strict=True) if edits)

        pairs = list(islice(find_editable_pairs(), scale_count(TEST_SENTENCES, self.config.effort)))
        description = NOISE_DESCRIPTIONS.get(name, f"{name.replace('_', ' ')} noise")
        reason = None if pairs else "it applies to none of the sentences"
        return AuditTest(name, "noise", description, recipe, pairs, skip_reason=reason)

    def _plan_behavior(self, name: str, contexts: Sequence[str]) -> AuditTest:
        behavior, languages, pairs = BEHAVIORS[name], self.runner.victim.languages, self._order_pairs(name)
        base_count = min(JOINED_SENTENCES, len(pairs) / 2) if behavior.joins_sentences else TEST_SENTENCES
        count = scale_count(base_count, self.config.effort)
        if behavior.joins_sentences:
            # A dropped last clause is then a whole sentence, whose clean translation is known.
            pairs.sort(key=lambda pair: any(mark in pair.source for mark in ",;，、،"))
        unjudged_types, reason = self.runner.get_detectors().unjudged_types, None
        if name == "name" and name in unjudged_types and not keeps_name_spelling(languages):
            pairs, reason = [], f"the name detector cannot run: {unjudged_types[name]}"
        edits: dict[str, Edits] = {}
        for pair in pairs:
            if len(edits) == count:
                break
            random = HashRandom(f"{name}\0{pair.source}".encode(), self.config.seed)
            sentence = Sentence(pair.source, languages.source, random, len(edits) + self.config.seed, contexts)
            if sentence_edits := behavior.create_edits(sentence):
                edits[pair.source] = sentence_edits
        if not edits and not reason:
            reason = "too few sentences are free of errors" if behavior.joins_sentences else "no sentence can be edited"
        recipe = create_fixed_recipe(name, edits, changes_meaning=behavior.changes_meaning, seed=self.config.seed)
        pairs = [pair for pair in pairs if pair.source in edits]
        return AuditTest(name, "behavior", behavior.description, recipe, pairs, skip_reason=reason)

    def _plan_search(self) -> AuditTest:
        """Search more sentences as the effort grows, and then each of them for longer."""
        pairs = self._order_pairs(SEARCH)
        sentence_budget = self.config.effort * min(SEARCH_SENTENCES, len(pairs) / 2)
        pairs = pairs[: scale_count(sentence_budget, 1)]
        query_budget = int(SEARCH_QUERIES * sentence_budget / max(1, len(pairs)))
        query_budget = min(DEFAULT_QUERY_BUDGET, max(SEARCH_QUERIES // 4, query_budget))
        options = {"goal": "errors", "edit": "natural", "max_edits": SEARCH_EDITS, "query_budget": query_budget}
        recipe = configure_recipe("cascade", options | {"seed": self.config.seed, "protect": self.config.protect})
        reason = None if pairs else "the victim accepts none of the sentences"
        return AuditTest(SEARCH, "search", "the worst typos that a search finds", recipe, pairs, query_budget, reason)
