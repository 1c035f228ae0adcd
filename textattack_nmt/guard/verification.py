"""Judges the translation of each repaired sentence with the detectors, and tries alternatives after an error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from textattack_nmt.core.records import Detection, Span, Translation, TranslationExample
from textattack_nmt.detectors.length import compute_log_length_ratio
from textattack_nmt.detectors.suite import DetectorSuite
from textattack_nmt.guard.alignment import WordAligner
from textattack_nmt.guard.base import GuardedTranslation, Rewrite
from textattack_nmt.guard.masks import create_mask_rewrite
from textattack_nmt.guard.pipeline import TranslateSegments, merge_translations, translate_rewrites
from textattack_nmt.guard.repair.step import RepairStep
from textattack_nmt.guard.sentences import find_clause_gap
from textattack_nmt.languages.profile import get_profile

# A translation is suspect if its log length ratio is further than this from the expected one.
SUSPECT_LOG_LENGTH_RATIO = 0.4
# In characters. A longer sentence is suspect, and the clauses of an alternative are split to CLAUSE_LENGTH.
SUSPECT_LENGTH, CLAUSE_LENGTH = 300, 160
BEAM_COUNT = 3


@dataclass
class Attempt:
    """The best ``translation`` so far of the ``intended`` sentence, which is ``typed`` after repair."""

    typed: str
    intended: str
    translation: GuardedTranslation
    suite: DetectorSuite

    @property
    def has_critical_error(self) -> bool:
        return any(error.is_critical for error in self.translation.errors)


@dataclass(frozen=True)
class Verifier:
    """``rules`` judge every sentence. ``models`` judge the repaired and suspect ones, or all with ``checks_all``."""

    repair_step: RepairStep
    rules: DetectorSuite
    models: DetectorSuite | None
    checks_all: bool
    retries: bool
    glossary: dict[str, str]
    aligner: WordAligner
    list_alternatives: Callable[[Sequence[str], int], list[list[Translation]]]

    def translate_sentences(self, translate: TranslateSegments, sentences: Sequence[str]) -> list[GuardedTranslation]:
        rewrites = self.repair_step.rewrite_sources(sentences)
        intended = [rewrite.segments[0] for rewrite in rewrites]
        attempts = [
            Attempt(typed, text, translation, self._select_suite(typed, text, translation))
            for typed, text, translation in zip(sentences, intended, translate(intended), strict=True)
        ]
        judged_translations = _judge_translations([(attempt, attempt.translation) for attempt in attempts])
        for attempt, judged in zip(attempts, judged_translations, strict=True):
            attempt.translation = judged
        if self.retries:
            self._retry_attempts(attempts, translate)
        return [
            merge_translations(rewrite, [item.translation]) for rewrite, item in zip(rewrites, attempts, strict=True)
        ]

    def _select_suite(self, typed: str, intended: str, translation: GuardedTranslation) -> DetectorSuite:
        if not self.models:
            return self.rules
        ratio = compute_log_length_ratio(TranslationExample(intended, translation.text), self.rules.context.languages)
        is_suspect = typed != intended or abs(ratio) > SUSPECT_LOG_LENGTH_RATIO or len(intended) > SUSPECT_LENGTH
        uses_models = self.checks_all or is_suspect or self.repair_step.has_unknown_word(intended)
        return self.models if uses_models else self.rules

    def _retry_attempts(self, attempts: list[Attempt], translate: TranslateSegments) -> None:
        alternatives = {"mask": self._mask_lost_items, "split": self._split_clauses, "unrepaired": _undo_repairs}
        for name, create_rewrite in alternatives.items():
            failed = (attempt for attempt in attempts if attempt.has_critical_error)
            pending = [(attempt, rewrite) for attempt in failed if (rewrite := create_rewrite(attempt))]
            translations = translate_rewrites([rewrite for _, rewrite in pending], translate)
            # An alternative that already has an error has lost its mask.
            pairs = [(attempt, new) for (attempt, _), new in zip(pending, translations, strict=True) if not new.errors]
            _keep_better(name, pairs)
        self._try_beams([attempt for attempt in attempts if attempt.has_critical_error])

    def _try_beams(self, attempts: list[Attempt]) -> None:
        beams = self.list_alternatives([attempt.intended for attempt in attempts], BEAM_COUNT) if attempts else []
        for rank in range(BEAM_COUNT):
            pairs = [
                (attempt, GuardedTranslation(hypotheses[rank].text, hypotheses[rank].is_truncated))
                for attempt, hypotheses in zip(attempts, beams, strict=True)
                if rank < len(hypotheses) and attempt.has_critical_error
            ]
            _keep_better("beam", pairs)

    def _mask_lost_items(self, attempt: Attempt) -> Rewrite | None:
        """Mask a name or numeral that the translation lost, or a glossary term, which its required form replaces."""
        replacements: dict[Span, str] = {}
        for error in attempt.translation.errors:
            if not error.missing or not (span := error.source_span):
                continue
            item = attempt.intended[slice(*span)]
            is_copied = error.type == "name" or (error.type == "number" and item.isdigit())
            new = self.glossary.get(item.casefold()) if error.type == "glossary" else item if is_copied else None
            if new and not any(span[0] < end and start < span[1] for start, end in replacements):
                replacements[span] = new
        spans = sorted(replacements)
        rewrite = create_mask_rewrite(attempt.intended, spans, [replacements[span] for span in spans], self.aligner)
        return replace(rewrite, fallbacks=()) if spans else None

    def _split_clauses(self, attempt: Attempt) -> Rewrite | None:
        text, spans, pending = attempt.intended, [], [(0, len(attempt.intended))]
        while pending:
            start, end = pending.pop()
            gap = find_clause_gap(text[start:end]) if end - start > CLAUSE_LENGTH or end - start == len(text) else None
            pending += [(start + gap[1], end), (start, start + gap[0])] if gap else []
            spans += [] if gap else [(start, end)]
        clauses = [text[start:end] for start, end in spans]
        target = get_profile(self.rules.context.languages.target_tag)
        return Rewrite(clauses, partial(_join_clauses, target.clause_separator)) if len(clauses) > 1 else None


def _undo_repairs(attempt: Attempt) -> Rewrite | None:
    return Rewrite([attempt.typed]) if attempt.typed != attempt.intended else None


def _join_clauses(separator: str, translations: Sequence[str]) -> str:
    """A victim may end each clause as a sentence, or drop its mark."""
    clauses = [text.strip().rstrip(".。,，、،") for text in translations[:-1]]
    separators = [separator[1:] if clause.endswith((";", ":", "；", "：")) else separator for clause in clauses]
    return "".join(map(str.__add__, clauses, separators)) + translations[-1]


def _judge_translations(pairs: Sequence[tuple[Attempt, GuardedTranslation]]) -> list[GuardedTranslation]:
    """Return each translation with the errors that the suite of its attempt finds."""
    judged = [translation for _, translation in pairs]
    for suite in {id(attempt.suite): attempt.suite for attempt, _ in pairs}.values():
        examples = {
            index: TranslationExample(attempt.intended, translation.text, (), translation.is_truncated)
            for index, (attempt, translation) in enumerate(pairs)
            if attempt.suite is suite
        }
        for index, detections in zip(examples, suite.detect_errors(list(examples.values())), strict=True):
            judged[index] = replace(judged[index], errors=tuple(item for item in detections.values() if item.is_error))
    return judged


def _keep_better(name: str, pairs: Sequence[tuple[Attempt, GuardedTranslation]]) -> None:
    pairs = [(attempt, new) for attempt, new in pairs if new.text != attempt.translation.text]
    for (attempt, _), new in zip(pairs, _judge_translations(pairs), strict=True):
        if _list_critical_types(new.errors) < _list_critical_types(attempt.translation.errors):
            attempt.translation = replace(new, retries=(*attempt.translation.retries, name))


def _list_critical_types(errors: Sequence[Detection]) -> set[str]:
    return {error.type for error in errors if error.is_critical}
