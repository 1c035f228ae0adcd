"""``GuardedVictim``: the guard's steps around any victim."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from importlib.metadata import version
from math import inf
from pathlib import Path

import xxhash

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.guard import GuardConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Span, Translation, TranslationExample, find_length_error
from textattack_nmt.core.registry import load_file_component, parse_component_name
from textattack_nmt.core.victim import BaseVictim, Capability
from textattack_nmt.core.victim_wrapper import TranslateBatch, VictimWrapper
from textattack_nmt.corpus.glossary import read_glossary
from textattack_nmt.detectors.suite import DETECTORS, DetectorSuite, assemble_suite, create_detector_suite
from textattack_nmt.guard.alignment import WordAligner
from textattack_nmt.guard.base import GuardedTranslation, GuardStep
from textattack_nmt.guard.masks import MaskStep, has_only_masks
from textattack_nmt.guard.messages import MessageStep
from textattack_nmt.guard.pipeline import TranslateSegments, apply_step
from textattack_nmt.guard.repair.step import RepairStep, find_unsupported_repairs
from textattack_nmt.guard.sentences import SentenceStep
from textattack_nmt.guard.tags import TagStep
from textattack_nmt.guard.terms import TermFinder
from textattack_nmt.guard.verification import Verifier
from textattack_nmt.languages.profile import get_profile
from textattack_nmt.runtime.files import hash_files
from textattack_nmt.text.protection import Protection

# Increment when a step or its data changes translations, so that stored results are not mixed with new ones.
GUARD_VERSION = "1"
# Judged on the whole text, after masks and tags are restored. The other types are judged on each sentence.
WHOLE_TEXT_TYPES = ("placeholder",)


class GuardedVictim(VictimWrapper):
    """A black box for attacks. ``unsupported_steps`` maps the steps that the source language lacks to a reason."""

    capabilities = Capability.TRANSLATION
    max_source_tokens = max_target_tokens = inf
    count_tokens = BaseVictim.count_tokens

    def __init__(self, delegate: BaseVictim, config: GuardConfig) -> None:
        super().__init__(delegate)
        self.config = replace(delegate.config, **{name: getattr(config, name) for name in GuardConfig.get_options()})
        source, target = get_profile(self.languages.source_tag), get_profile(self.languages.target_tag)
        unsupported_steps = find_unsupported_repairs(source)
        self.unsupported_steps = {
            name: unsupported_steps[name] for name in config.get_guard_steps() if name in unsupported_steps
        }
        self.step_names = names = [name for name in config.get_guard_steps() if name not in unsupported_steps]
        path = config.guard_glossary
        self.glossary = read_glossary(path, source.language, target.language) if path else []
        self._terms = TermFinder((term for term, _ in self.glossary), is_exact=False)
        self._protection = Protection(patterns=Protection.from_values(config.guard_protect).patterns)
        self._aligner = WordAligner(target.language, self.config.device)
        self._repair_step = RepairStep(source, target, names, self._find_locked_spans, self.config.device)
        kept_terms = TermFinder((term for term, required in self.glossary if term == required), is_exact=True)
        sentence_step = SentenceStep(source, target, delegate.compute_length_ratios)
        # Outermost first. Sentences are split again after the tags, which may enclose several.
        built_in_steps: list[tuple[str, GuardStep]] = [
            ("messages", MessageStep(source, target)),
            ("masks", MaskStep(self._protection, kept_terms.find_terms, self._aligner, "tags" in names)),
            ("sentences", sentence_step),
            ("tags", TagStep(self._aligner)),
            ("sentences", sentence_step),
        ]
        self._steps = [load_file_component(name, "rewrite_sources") for name in config.get_guard_files()]
        self._steps += [step for name, step in built_in_steps if name in names]
        self._verifier = self._create_verifier() if "verification" in names else None

    def __call__(self, sources: Sequence[str]) -> list[str]:
        return self.translate_texts(sources)

    def translate_with_reports(self, sources: Sequence[str]) -> list[GuardedTranslation]:
        """Return each translation with its repairs and its remaining errors."""
        return self._translate_sources(self.delegate.translate_batch, sources)

    def forward_sources(self, translate: TranslateBatch, sources: list[str]) -> list[Translation]:
        return [Translation(item.text, item.is_truncated) for item in self._translate_sources(translate, sources)]

    def list_alternatives(self, sources: Sequence[str], count: int) -> list[list[Translation]]:
        return [[] for _ in sources]

    def compute_fingerprint(self) -> str | None:
        fingerprint = self.delegate.compute_fingerprint()
        return fingerprint and xxhash.xxh3_128_hexdigest(json.dumps([fingerprint, self._signature]).encode())

    def describe_victim(self) -> str:
        return f"{super().describe_victim()}, with the guard"

    def describe_unsupported_steps(self) -> list[str]:
        reasons = self.unsupported_steps
        return [
            f"the guard lacks {', '.join(name for name in reasons if reasons[name] == reason)} "
            f"for {self.languages.source}: {reason}"
            for reason in dict.fromkeys(reasons.values())
        ]

    def get_runtime_info(self) -> dict[str, str]:
        return self.delegate.get_runtime_info() | {
            "guard": "; ".join([" ".join(self.step_names), *self.describe_unsupported_steps()])
        }

    @cached_property
    def _signature(self) -> dict[str, object]:
        files = map(parse_component_name, self.config.get_guard_files())
        models = self._verifier and self._verifier.models
        return {
            "version": GUARD_VERSION,
            "steps": self.step_names,
            "files": [(hash_files(Path(item.base)), item.attribute, repr(item.options)) for item in files],
            "terms": [self.glossary, self._protection.patterns],
            "libraries": [version(name) for name in ("wordfreq", "simplemma", "sentencex")],
            "language_model": self._repair_step.model_name,
            "aligner": self._aligner.encoder.name if {*self.step_names} & {"masks", "tags", "retry"} else None,
            "detectors": self._verifier
            and [self.config.guard_detectors, (models or self._verifier.rules).get_signature()],
        }

    def _translate_sources(self, translate: TranslateBatch, sources: Sequence[str]) -> list[GuardedTranslation]:
        if isinstance(sources, str):
            raise InputError("sources must be a list of strings; got one string")
        if sources and (reason := find_length_error(sources)):
            raise InputError(f"the guard cannot take a source that is {reason}")
        function: TranslateSegments = partial(_query_victim, translate)
        translate_sentences = (
            self._verifier.translate_sentences if self._verifier else partial(apply_step, self._repair_step)
        )
        function = partial(translate_sentences, function)
        for step in reversed(self._steps):
            function = partial(apply_step, step, function)
        translations = function(sources)
        if not self._verifier:
            return translations
        examples = [TranslationExample(source, item.text) for source, item in zip(sources, translations, strict=True)]
        return [
            replace(item, errors=(*item.errors, *(error for error in detections.values() if error.is_error)))
            for item, detections in zip(translations, self._whole_text_suite.detect_errors(examples), strict=True)
        ]

    def _find_locked_spans(self, text: str) -> list[Span]:
        spans = [span[:2] for span in self._protection.find_spans(text) if span.kind != "number"]
        return spans + self._terms.find_terms(text)

    def _create_suite(self, error_types: Sequence[str], *, use_models: bool = False) -> DetectorSuite:
        options = {"glossary": self.glossary, "use_models": use_models, "device": self.config.device}
        return assemble_suite(
            create_detector_suite(self.languages, DetectorConfig(), **options).context, error_types=error_types
        )

    @cached_property
    def _whole_text_suite(self) -> DetectorSuite:
        return self._create_suite(WHOLE_TEXT_TYPES)

    def _create_verifier(self) -> Verifier:
        error_types = [name for name in DETECTORS if name not in WHOLE_TEXT_TYPES]
        choice = self.config.guard_detectors
        return Verifier(
            repair_step=self._repair_step,
            rules=self._create_suite(error_types),
            models=self._create_suite(error_types, use_models=True) if choice != "none" else None,
            checks_all=choice == "all",
            retries="retry" in self.step_names,
            glossary={term.casefold(): required for term, required in reversed(self.glossary)},
            aligner=self._aligner,
            list_alternatives=self.delegate.list_alternatives,
        )


def _query_victim(translate: TranslateBatch, segments: Sequence[str]) -> list[GuardedTranslation]:
    """A segment without words is its own translation."""
    texts = list(dict.fromkeys(segment for segment in segments if not has_only_masks(segment)))
    translations = dict(zip(texts, translate(texts) if texts else [], strict=True))
    results = (translations.get(segment, Translation(segment)) for segment in segments)
    return [GuardedTranslation(result.text, result.is_truncated) for result in results]
