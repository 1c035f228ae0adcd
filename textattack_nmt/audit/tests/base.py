"""The base classes of an audit's tests. Every budget is a count that ``--effort`` scales."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import ceil
from typing import NamedTuple, Self

import regex
from rapidfuzz.distance import Postfix, Prefix

from textattack_nmt.audit.fixed_edits import create_fixed_recipe
from textattack_nmt.core.config.audit import AuditConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Edit, Edits, Pair, Span, Word
from textattack_nmt.core.summaries import Kind
from textattack_nmt.detectors.base import DetectorContext, RuleDetector
from textattack_nmt.engine.recipe import ConfiguredRecipe
from textattack_nmt.languages.profile import LanguageProfile, get_profile
from textattack_nmt.metrics.gate import MIN_TESTED_ROWS
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.protected_spans import find_protected_spans
from textattack_nmt.text.segmentation import find_words
from textattack_nmt.workflows.attack_job import JobRunner

_FINAL_PUNCTUATION = regex.compile(r"(?r)[\p{Sentence_Terminal}\s]*\Z")


class TestInput(NamedTuple):
    """The victim receives the source of ``pair`` with ``edits`` applied."""

    pair: Pair
    edits: Edits = ()

    @classmethod
    def from_text(cls, pair: Pair, text: str) -> Self:
        """Return the input that reads ``text`` in place of the source of ``pair``."""
        start = Prefix.similarity(pair.source, text)
        length = Postfix.similarity(pair.source[start:], text[start:])
        old, new = (item[start : len(item) - length] for item in (pair.source, text))
        return cls(pair, (Edit(start, start + len(old), old, new),) if old != new else ())


@dataclass(frozen=True)
class TestContext:
    """``correct_sources`` are those whose clean translation has no error, or all before they are translated."""

    runner: JobRunner
    config: AuditConfig
    correct_sources: Sequence[str]


@dataclass(frozen=True)
class TestPlan:
    """``recipe`` makes at most ``queries_per_pair`` new translations of each of ``pairs``."""

    recipe: ConfiguredRecipe
    pairs: Sequence[Pair]
    queries_per_pair: int = 1
    skip_reason: str | None = None


class AuditTest:
    """A subclass needs only ``create_inputs``.

    Attributes:
        name: Its key in the results. The default is the name of its file.
        kind: ``behavior`` if it edits sentences, and counts the errors that the edits add. ``generated`` if its inputs
            have no edits, and every error counts.
        description: A plural noun phrase that completes "it fails on".
        recommended_fix: What the report tells a user to do about its findings.
        sample_size: The number of inputs at an effort of 1.
        changes_meaning: If false, a translation is judged against the unedited sentence.
        is_optional: True if some products never receive such input.
        context: Set before ``create_inputs`` is called.
    """

    name = description = recommended_fix = ""
    kind: Kind = "behavior"
    sample_size = 50
    changes_meaning = True
    is_optional = False
    skip_reason = "it applies to none of the sentences"
    context: TestContext

    def create_inputs(self, sentences: Sequence[Pair], profile: LanguageProfile) -> Iterable[TestInput]:
        """Return at most one input for each sentence, in the language of ``profile``. The first ones are used."""
        raise NotImplementedError

    def create_detectors(self, context: DetectorContext) -> list[RuleDetector]:
        """Return the detectors that judge only this test's inputs. They also see the clean translation."""
        return []

    def get_input_count(self, sentence_count: int) -> int:
        return scale_count(self.sample_size, self.context.config.effort)

    def create_random(self, key: str) -> HashRandom:
        return HashRandom(f"{self.name}\0{key}".encode(), self.context.config.seed)

    def create_plan(self, sentences: Sequence[Pair]) -> TestPlan:
        """Plan the test without querying the victim."""
        profile = get_profile(self.context.runner.victim.languages.source_tag)
        inputs = (item for item in self.create_inputs(sentences, profile) if item.edits or self.kind != "behavior")
        selected = list(islice(inputs, self.get_input_count(len(sentences))))
        edits = {item.pair.source: item.edits for item in selected}
        if len(edits) < len(selected) or (self.kind != "behavior" and any(edits.values())):
            raise InputError(f"the test {self.name} may give a sentence one input, with edits only if it is a behavior")
        recipe = create_fixed_recipe(
            self.name, edits, changes_meaning=self.changes_meaning, seed=self.context.config.seed
        )
        return TestPlan(recipe, [item.pair for item in selected], skip_reason=self.skip_reason)


@dataclass(frozen=True)
class Sentence:
    """``rank`` is the sentence's position in the test, plus the seed."""

    text: str
    profile: LanguageProfile
    random: HashRandom
    rank: int = 0

    def find_free_words(self) -> list[Word]:
        """Return the words outside placeholders, markup, URLs and numbers."""
        spans = find_protected_spans(self.text)
        words = find_words(self.text, self.profile.tag)
        return [word for word in words if not any(word.start < end and start < word.end for start, end, _ in spans)]

    def create_edit(self, span: Span, new: str) -> Edit:
        return Edit(*span, self.text[slice(*span)], new)

    def insert_text(self, offset: int, new: str) -> Edit:
        return Edit(offset, offset, "", new)


class EditTest(AuditTest):
    """Makes one edit of each sentence, whose effect on a correct translation is known."""

    def create_edit(self, sentence: Sentence) -> Edit | None:
        raise NotImplementedError

    def create_inputs(self, sentences: Sequence[Pair], profile: LanguageProfile) -> Iterator[TestInput]:
        rank = self.context.config.seed
        for pair in sentences:
            if edit := self.create_edit(Sentence(pair.source, profile, self.create_random(pair.source), rank)):
                yield TestInput(pair, (edit,))
                rank += 1


def scale_count(count: float, effort: float) -> int:
    return max(MIN_TESTED_ROWS, ceil(count * effort))


def find_sentence_end(text: str) -> int:
    """Return the offset of the final punctuation of ``text``, or its length."""
    match = _FINAL_PUNCTUATION.search(text)
    return match.start() if match else len(text)
