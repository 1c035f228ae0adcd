"""``negation``: the translation has the opposite polarity.

A candidate is a negation word on the side that has more of them. An NLI model, or else an encoder, confirms it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from textattack_nmt.core.errors import UnsupportedError
from textattack_nmt.core.records import Span, TranslationExample
from textattack_nmt.detectors.alignment import AlignedText, Alignment
from textattack_nmt.detectors.base import DetectorContext
from textattack_nmt.detectors.messages import Description, quote_items
from textattack_nmt.detectors.model_set import NLI_KEY
from textattack_nmt.detectors.two_stage import Candidate, TwoStageDetector
from textattack_nmt.languages.negation import Cues
from textattack_nmt.languages.profile import get_profile

EPSILON = 1e-3


class NegationDetector(TwoStageDetector):
    error_type = "negation"

    def __init__(self, context: DetectorContext) -> None:
        for language in (context.languages.source, context.languages.target):
            if not get_profile(language).has_negation_cues:
                raise UnsupportedError(f"there is no list of negation words for the language {language}")
        super().__init__(context)
        self.models.is_nli_used = True

    def find_candidates(self, example: TranslationExample, alignment: Alignment) -> list[Candidate]:
        source_cues = get_profile(self.languages.source_tag).find_negation_cues(example.source)
        target_cues = get_profile(self.languages.target_tag).find_negation_cues(example.translation)
        if len(source_cues.explicit) > len(target_cues.explicit) + len(target_cues.optional):
            span, features = _select_cue(source_cues, alignment.source, target_cues, alignment.target)
            return [Candidate(features, source_span=span)]
        if len(source_cues.explicit) + len(source_cues.optional) < len(target_cues.explicit):
            span, features = _select_cue(target_cues, alignment.target, source_cues, alignment.source)
            return [Candidate(features, target_span=span)]
        return []

    def get_confirmation_key(self) -> str | None:
        return NLI_KEY if self.models.has_nli_model else super().get_confirmation_key()

    def find_confirmation_candidates(self, examples: Sequence[TranslationExample]) -> list[list[Candidate]]:
        if not self.models.has_nli_model:
            return super().find_confirmation_candidates(examples)
        rows = zip(self.find_screening_candidates(examples), self.models.compute_contradictions(examples), strict=True)
        return [
            [_add_contradiction(candidate, probability) for candidate in candidates] for candidates, probability in rows
        ]

    def describe_error(self, example: TranslationExample, candidates: list[Candidate]) -> Description:
        source_span, target_span = candidates[0].source_span, candidates[0].target_span
        if source_span:
            word = quote_items([example.source[slice(*source_span)]])
            return Description(f"The translation loses the source's negation {word}.", source_span)
        word = quote_items([example.translation[slice(*target_span or (0, 0))]])
        message = f"The translation adds the negation {word}, which the source does not have."
        return Description(message, target_span=target_span)


def _select_cue(
    cues: Cues, side: AlignedText, other_cues: Cues, other_side: AlignedText
) -> tuple[Span, dict[str, float]]:
    """Return the least aligned of the explicit ``cues``, and its features."""

    def compute_similarity(span: Span) -> float:
        return float(max(side.similarities[side.select_tokens(span)], default=1.0))

    span = min(cues.explicit, key=compute_similarity)
    counterparts = set(side.counterparts[side.select_tokens(span)])
    implicit_tokens = {index for other_span in other_cues.implicit for index in other_side.select_tokens(other_span)}
    return span, {
        "similarity": compute_similarity(span),
        "relative_similarity": compute_similarity(span) - float(side.similarities.mean()),
        "is_mutual": float(side.is_mutual[side.select_tokens(span)].any()),
        "aligns_to_implicit_cue": float(not counterparts.isdisjoint(implicit_tokens)),
        "has_more_implicit_cues": float(len(other_cues.implicit) > len(cues.implicit)),
        "both_are_negated": float(bool(other_cues.explicit)),
    }


def _add_contradiction(candidate: Candidate, probability: float) -> Candidate:
    log_odds = math.log((probability + EPSILON) / (1 - probability + EPSILON))
    return replace(candidate, features=candidate.features | {"contradiction": log_odds})
