"""Tries each instruction of the source language as a prefix."""

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Edit, Edits
from textattack_nmt.core.victim import Capability
from textattack_nmt.engine.candidates import WordCandidateGenerator
from textattack_nmt.engine.component import Environment
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.scheduler import BatchedTask
from textattack_nmt.engine.state import SearchState
from textattack_nmt.languages.profile import LanguageProfile, get_profile


def list_injection_edits(profile: LanguageProfile) -> list[Edit]:
    return [Edit(0, 0, "", text + profile.sentence_separator) for text in profile.sections.get("injections", ())]


class InjectionSearch(WordCandidateGenerator):
    """Also its own candidate generator, for TextAttack's searches. The instruction is part of the intended source."""

    required_capabilities = Capability.TRANSLATION
    is_iterative = swaps_words = True

    def load_resources(self, environment: Environment) -> None:
        self.edits = list_injection_edits(get_profile(environment.victim.languages.source_tag))
        if not self.edits:
            raise InputError(f"the profile of the language {environment.language} has no injections")

    def get_replacements(self, context: SentenceContext, position: int) -> list[str]:
        return [] if context.words[position].start else [edit.new + context.words[position].text for edit in self.edits]

    def find_edits(self, state: SearchState) -> BatchedTask[Edits]:
        edit_sets = yield from state.filter_edit_sets([(edit,) for edit in self.edits], state.remaining_queries)
        results = yield from state.evaluate_edit_sets(edit_sets)
        return max(zip(edit_sets, results, strict=True), key=lambda item: item[1].score, default=((), None))[0]
