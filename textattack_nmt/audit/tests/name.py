"""A name in Latin script is replaced, or a speaker's name is added before the sentence."""

from collections.abc import Sequence
from dataclasses import replace

from textattack_nmt.audit.tests.base import EditTest, Sentence, TestPlan
from textattack_nmt.core.records import AttackExample, Detection, Edit, Pair, TranslationExample
from textattack_nmt.detectors.base import DetectorContext, RuleDetector, create_detection
from textattack_nmt.detectors.learned.name import MIN_SPELLING_SIMILARITY
from textattack_nmt.detectors.learned.name_spans import compute_spelling_similarity, find_name_words
from textattack_nmt.detectors.messages import describe_mismatch
from textattack_nmt.languages.profile import get_profile

# Surnames with a plain spelling, which languages that respell foreign names leave recognisable.
NAMES = ("Moreno", "Tanaka", "Novak", "Okafor", "Petrov", "Lindberg", "Karimi", "Delgado", "Mbeki", "Santoro")


class AddedNameDetector(RuleDetector):
    error_type = "name"

    def detect_error(self, example: TranslationExample) -> Detection | None:
        clean_source = example.clean.source if isinstance(example, AttackExample) else example.source
        name = next((name for name in NAMES if name in example.source and name not in clean_source), None)
        if not name or compute_spelling_similarity(name, example.translation) >= MIN_SPELLING_SIMILARITY:
            return None
        start = example.source.index(name)
        return create_detection(
            self.error_type, 0.9, describe_mismatch("name", example, [(start, start + len(name))], [])
        )


class NameTest(EditTest):
    description = "changed or added names"
    recommended_fix = "List the names that must stay as they are in a `--glossary`."

    def create_edit(self, sentence: Sentence) -> Edit | None:
        if (name := sentence.random.choice(NAMES)) in sentence.text:
            return None
        free_spans = {(word.start, word.end) for word in sentence.find_free_words()}
        words = [
            word
            for word in find_name_words(sentence.text, sentence.profile.language)
            if not word.is_common and word.text.isascii() and word.text.istitle() and word.span in free_spans
        ]
        if words:
            return sentence.create_edit(sentence.random.choice(words).span, name)
        return sentence.insert_text(0, f"{name}: ")

    def create_detectors(self, context: DetectorContext) -> list[RuleDetector]:
        """Another script transcribes the name, which only the models can recognise."""
        return [AddedNameDetector(context)] if get_profile(context.languages.target_tag).script == "Latn" else []

    def create_plan(self, sentences: Sequence[Pair]) -> TestPlan:
        suite = self.context.runner.get_detectors()
        if (reason := suite.unjudged_types.get("name")) and not self.create_detectors(suite.context):
            return replace(super().create_plan([]), skip_reason=f"the name detector cannot run: {reason}")
        return super().create_plan(sentences)
