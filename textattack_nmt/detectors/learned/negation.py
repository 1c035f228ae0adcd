"""``negation``: the translation has the opposite polarity.

A candidate is a negation word, affix or verb that the other side of its segment seems to lack. The evidence is
counterfactual: the candidate is an error if the two sides are more similar without it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from textattack_nmt.core.errors import UnsupportedError
from textattack_nmt.core.records import Span, TranslationExample
from textattack_nmt.detectors.base import DetectorContext
from textattack_nmt.detectors.learned.alignment import AlignedText, Aligner, Alignment
from textattack_nmt.detectors.learned.calibration import Classifier, load_classifier
from textattack_nmt.detectors.learned.model_set import NLI_KEY
from textattack_nmt.detectors.learned.negation_spans import Negation, find_negations
from textattack_nmt.detectors.learned.two_stage import Candidate, TwoStageDetector, prefix_features
from textattack_nmt.detectors.messages import Description, quote_items
from textattack_nmt.languages.negation import Cues

EPSILON = 1e-3
# Each candidate costs an encoding of its sentence.
MAX_CANDIDATES_PER_SIDE = 2


class NegationDetector(TwoStageDetector):
    error_type = "negation"

    def __init__(self, context: DetectorContext) -> None:
        super().__init__(context)
        for profile in self.profiles:
            if not profile.has_negation_cues:
                raise UnsupportedError(f"there is no list of negation words for the language {profile.language}")
        self.models.is_nli_used = True

    def find_candidates(self, example: TranslationExample, alignment: Alignment, aligner: Aligner) -> list[Candidate]:
        texts = example.source, example.translation
        cues = [profile.find_negation_cues(text) for profile, text in zip(self.profiles, texts, strict=True)]
        negations = list(map(find_negations, texts, self.profiles))
        candidates = []
        for segment in alignment:
            sides = segment.source, segment.target
            for own, other in ((0, 1), (1, 0)):
                side, other_side = sides[own], sides[other]
                own_cues, other_cues = _restrict_cues(cues[own], side), _restrict_cues(cues[other], other_side)
                other_spans = [item.span for item in negations[other] if _is_inside(item.span, other_side)]
                for negation in _select_unmatched(negations[own], side, own_cues, other_side, other_cues, other_spans):
                    features = _compute_features(negation, side, own_cues, other_side, other_cues, other_spans)
                    features |= _compare_without_negation(negation, side, other_side, aligner)
                    features["is_text_balanced"] = len(cues[own].explicit) <= len(cues[other].explicit)
                    own_count = sum(_is_inside(item.span, side) for item in negations[own])
                    features["is_balanced"] = own_count <= len(other_spans)
                    features["log_segment_count"] = math.log(len(alignment))
                    # The kinds share weights, since lexical negations are rare, and each adjusts them.
                    features |= prefix_features(negation.kind, features)
                    candidates.append(Candidate(features, *[(negation.span, None), (None, negation.span)][own]))
        return candidates

    def get_confirmation_key(self) -> str | None:
        return NLI_KEY if self.models.has_nli_model else super().get_confirmation_key()

    def find_confirmation_candidates(self, examples: Sequence[TranslationExample]) -> list[list[Candidate]]:
        if not self.models.has_nli_model:
            return super().find_confirmation_candidates(examples)
        candidate_lists = self.find_aligned_candidates(examples, self.screening_aligner)
        rows = zip(candidate_lists, self.models.compute_contradictions(examples), strict=True)
        screen = load_classifier(self.error_type, self.screening_aligner.key)
        return [
            [add_contradiction(item, screen, probability) for item in candidates] for candidates, probability in rows
        ]

    def describe_error(self, example: TranslationExample, candidates: list[Candidate]) -> Description:
        source_span, target_span = candidates[0].source_span, candidates[0].target_span
        if source_span:
            word = quote_items([example.source[slice(*source_span)]])
            return Description(f"The translation loses the source's negation {word}.", source_span)
        word = quote_items([example.translation[slice(*target_span or (0, 0))]])
        message = f"The translation adds the negation {word}, which the source does not have."
        return Description(message, target_span=target_span)


def _is_inside(span: Span, side: AlignedText) -> bool:
    return side.span[0] <= span[0] and span[1] <= side.span[1]


def _restrict_cues(cues: Cues, side: AlignedText) -> Cues:
    return Cues(*([span for span in spans if _is_inside(span, side)] for spans in cues))


def _measure_similarity(side: AlignedText, span: Span) -> float:
    return float(max(side.similarities[side.select_tokens(span)], default=1.0))


def _aligns_to(span: Span, side: AlignedText, other_side: AlignedText, other_spans: Sequence[Span]) -> bool:
    other_tokens = {index for other_span in other_spans for index in other_side.select_tokens(other_span)}
    return not other_tokens.isdisjoint(side.counterparts[side.select_tokens(span)])


def _select_unmatched(
    negations: list[Negation],
    side: AlignedText,
    cues: Cues,
    other_side: AlignedText,
    other_cues: Cues,
    other_spans: list[Span],
) -> Iterator[Negation]:
    """Yield the least aligned of the ``negations`` in ``side`` that the cues of ``other_side`` do not account for."""
    negations = [item for item in negations if _is_inside(item.span, side) and len(side.select_tokens(item.span))]
    negations.sort(key=lambda item: _measure_similarity(side, item.span))
    if len(cues.explicit) > len(other_cues.explicit) + len(other_cues.optional):
        yield from [item for item in negations if item.kind == "word"][:1]
    if len(cues.explicit) >= len(other_cues.explicit):
        matched_spans = other_spans + other_cues.implicit
        lexical = [n for n in negations if n.kind != "word" and not _aligns_to(n.span, side, other_side, matched_spans)]
        yield from lexical[:MAX_CANDIDATES_PER_SIDE]


def _compute_features(
    negation: Negation,
    side: AlignedText,
    cues: Cues,
    other_side: AlignedText,
    other_cues: Cues,
    other_spans: list[Span],
) -> dict[str, float]:
    similarity, indices = _measure_similarity(side, negation.span), side.select_tokens(negation.span)
    neighbours = slice(max(0, indices[0] - 3), indices[-1] + 4)
    return {
        "similarity": similarity,
        "first_similarity": float(side.similarities[indices[0]]),
        "sentence_similarity": float(side.similarities.mean()),
        "neighbour_similarity": float(side.similarities[neighbours].mean()),
        "neighbour_mutual": float(side.is_mutual[neighbours].mean()),
        "other_mutual": float(other_side.is_mutual.mean()),
        "counterpart_similarity": float(other_side.similarities[side.counterparts[indices]].mean()),
        "is_mutual": float(side.is_mutual[indices].any()),
        "aligns_to_implicit_cue": _aligns_to(negation.span, side, other_side, other_cues.implicit),
        "aligns_to_negation": _aligns_to(negation.span, side, other_side, other_spans),
        "has_more_implicit_cues": len(other_cues.implicit) > len(cues.implicit),
        "has_lexical_negation": len(other_spans) > len(other_cues.explicit),
        "both_are_negated": bool(other_cues.explicit),
    }


def _compare_without_negation(
    negation: Negation, side: AlignedText, other_side: AlignedText, aligner: Aligner
) -> dict[str, float]:
    """Measure how much better the tokens of ``other_side`` are matched once ``negation`` is removed."""
    start, end = next(span for span in side.sentences if negation.span[0] < span[1])
    sentence = side.text[start:end]
    positive = negation.remove_from(sentence, start) or sentence
    encodings = aligner.encode_texts([sentence, positive])
    before, after = (encodings[text] for text in (sentence, positive))
    matches = [(other_side.states @ item.token_states.T).max(1, initial=0) for item in (before, after)]
    gains, centre = matches[1] - matches[0], other_side.states.mean(0)
    # The sentence vector moves along this direction when the negation is removed.
    direction = after.embedding - before.embedding
    return {
        "mean_gain": float(gains.mean()),
        "max_gain": float(gains.max()),
        "min_gain": float(gains.min()),
        "projection": float(direction @ centre / (np.linalg.norm(direction) * np.linalg.norm(centre) + EPSILON)),
        "shift": float(np.linalg.norm(direction)),
    }


def add_contradiction(candidate: Candidate, screen: Classifier, probability: float) -> Candidate:
    log_odds = math.log((probability + EPSILON) / (1 - probability + EPSILON))
    return replace(
        candidate, features={"screening": screen.compute_logit(candidate.features), "contradiction": log_odds}
    )
