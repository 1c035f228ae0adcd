"""The guard step that applies the repairs which a language supports."""

from collections.abc import Callable, Collection, Sequence
from math import inf

from textattack_nmt.core.config.guard import REPAIR_STEPS
from textattack_nmt.core.records import Span
from textattack_nmt.guard.base import Rewrite
from textattack_nmt.guard.repair import abbreviations, apostrophes, case, characters, punctuation, spacing, spelling
from textattack_nmt.guard.repair.context_model import UNSUPPORTED_LANGUAGES, ContextModel
from textattack_nmt.guard.repair.draft import Draft, RepairContext, Repairer
from textattack_nmt.guard.repair.lexicon import load_lexicon
from textattack_nmt.guard.repair.word_correction import WordCorrector
from textattack_nmt.languages.profile import LanguageProfile
from textattack_nmt.runtime import hub

PROPOSERS = {
    "spelling": spelling.propose_spellings,
    "spacing": spacing.propose_splits,
    "abbreviations": abbreviations.propose_expansions,
}


def find_unsupported_repairs(profile: LanguageProfile) -> dict[str, str]:
    """Map each repair that the language of ``profile`` lacks to the reason."""
    word_repairs = REPAIR_STEPS[1:]
    if not profile.is_spaced:
        return dict.fromkeys(word_repairs, "the script has no spaces between words")
    if not profile.has_dictionary:
        return dict.fromkeys(word_repairs, "the language has no dictionary")
    if profile.language in UNSUPPORTED_LANGUAGES:
        return dict.fromkeys(word_repairs, "the masked LM does not cover the language")
    reasons = {}
    if not load_lexicon(profile).has_frequencies:
        reasons = dict.fromkeys(("spacing", "spelling"), "the language has no frequency list")
    if not profile.get_words("guard", "contractions", "elisions"):
        reasons["apostrophes"] = "the profile lists no contractions or elisions"
    if not abbreviations.load_expansions(profile):
        reasons["abbreviations"] = "the profile lists no abbreviations"
    if not profile.is_cased:
        reasons["case"] = "the script has no case"
    if profile.script not in ("Latn", "Cyrl"):
        reasons["punctuation"] = "the script has its own final marks"
    return reasons


class RepairStep:
    """Applies the repairs named in ``steps`` to sentences. One in capitals gets a translation in capitals."""

    def __init__(
        self,
        source: LanguageProfile,
        target: LanguageProfile,
        steps: Collection[str],
        find_locked_spans: Callable[[str], Sequence[Span]],
        device: str | None = None,
    ) -> None:
        self.target = target
        model = ContextModel(source.language, device)
        self.model_name = model.name if any(step in steps for step in REPAIR_STEPS[1:]) else None
        if self.model_name:
            hub.resolve_directory(self.model_name)  # A failed download must not look like a failure of the victim.
        self.context = RepairContext(source, load_lexicon(source), model, find_locked_spans)
        proposers = tuple(propose for name, propose in PROPOSERS.items() if name in steps)
        repairers: list[tuple[bool, Repairer]] = [
            ("characters" in steps, characters.repair_characters),
            ("case" in steps, case.lower_uppercase_sentences),
            ("spacing" in steps, spacing.repair_spacing),
            ("abbreviations" in steps, abbreviations.expand_abbreviations),
            ("apostrophes" in steps, apostrophes.restore_apostrophes),
            (bool(proposers), WordCorrector(proposers)),
            ("case" in steps, case.restore_case),
            ("abbreviations" in steps, abbreviations.expand_ampersands),
            ("punctuation" in steps, punctuation.restore_punctuation),
            ("case" in steps, case.capitalize_sentences),
        ]
        self.repairers = [repairer for is_enabled, repairer in repairers if is_enabled]

    def rewrite_sources(self, sources: Sequence[str]) -> list[Rewrite]:
        drafts = [Draft(source, self.context) for source in sources]
        for repair_drafts in self.repairers:
            repair_drafts(drafts, self.context)
        return [
            Rewrite([draft.text], self._restore_capitals if draft.was_uppercase else "".join, draft.repairs)
            for draft in drafts
        ]

    def has_unknown_word(self, text: str) -> bool:
        """Whether ``text`` has a lower-case word in no dictionary or frequency list, such as an unrepaired typo."""
        words = (word.text for word in Draft(text, self.context).words if word.text.isalpha() and word.text.islower())
        return self.model_name is not None and -inf in map(self.context.lexicon.get_log_frequency, words)

    def _restore_capitals(self, translations: Sequence[str]) -> str:
        draft = Draft(translations[0], self.context)
        return "".join(
            character if draft.is_locked(index, index + 1) else self.target.uppercase_text(character)
            for index, character in enumerate(draft.text)
        )
