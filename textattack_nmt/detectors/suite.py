"""The registry of detectors, and the suite that runs all those that apply to a language pair."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pkgutil import resolve_name

from textattack_nmt.core.config.detection import CRITICAL_TYPES, DetectorConfig
from textattack_nmt.core.errors import UnsupportedError
from textattack_nmt.core.records import Detection, LanguagePair, TranslationExample
from textattack_nmt.core.registry import load_file_component
from textattack_nmt.detectors.base import DetectorContext, ErrorDetector, select_worst
from textattack_nmt.detectors.learned.model_set import ModelSet

DETECTORS = {
    "number": "textattack_nmt.detectors.rules.number:NumberDetector",
    "placeholder": "textattack_nmt.detectors.rules.placeholder:PlaceholderDetector",
    "name": "textattack_nmt.detectors.learned.name:NameDetector",
    "negation": "textattack_nmt.detectors.learned.negation:NegationDetector",
    "omission": "textattack_nmt.detectors.rules.omission:OmissionRule",
    "hallucination": "textattack_nmt.detectors.rules.commentary:CommentaryRule",
    "mistranslation": "textattack_nmt.detectors.learned.mistranslation:MistranslationDetector",
    "repetition": "textattack_nmt.detectors.rules.repetition:RepetitionDetector",
    "untranslated": "textattack_nmt.detectors.rules.untranslated:UntranslatedDetector",
    "corruption": "textattack_nmt.detectors.rules.corruption:CorruptionDetector",
    "glossary": "textattack_nmt.detectors.rules.glossary:GlossaryDetector",
    "leaked_noise": "textattack_nmt.detectors.rules.leaked_noise:LeakedNoiseDetector",
}
# The detectors that find further errors of a type, where models can run.
MODEL_EXTENSIONS = {
    "omission": "textattack_nmt.detectors.learned.omission:OmissionDetector",
    "hallucination": "textattack_nmt.detectors.learned.hallucination:HallucinationDetector",
    "untranslated": "textattack_nmt.detectors.rules.untranslated_word:UntranslatedWordDetector",
}
# What a type's rule leaves unjudged if its extension cannot run.
RULE_LIMITATIONS = {
    "omission": "without models, only empty, truncated and very short translations are found",
    "hallucination": "without models, only a chat model's commentary is found",
}
MEANING_LIMITATION = "needs --judge, except in the edited word of a noisy input"
# Increment when a change to a rule changes verdicts, so that stored results are not mixed with new ones.
RULES_VERSION = "4"
# Bounds the encoder states that are alive at once, and keeps them in the encoders' caches across detectors.
CHUNK_CHARACTERS = 30_000

type DetectFunction = Callable[[Sequence[TranslationExample]], list[Detection]]


@dataclass(frozen=True)
class DetectorSuite:
    """``error_types`` are the types that ``detectors`` judge; ``unjudged_types`` maps the others to a reason."""

    detectors: tuple[ErrorDetector, ...]
    error_types: tuple[str, ...]
    unjudged_types: dict[str, str]
    context: DetectorContext
    # The types that are judged only in part, and why. A verdict states them beside ``unjudged_types``.
    limited_types: dict[str, str] = field(default_factory=dict, kw_only=True)

    @cached_property
    def critical_types(self) -> tuple[str, ...]:
        return self._select_types(lambda detector, name: getattr(detector, "is_critical", name in CRITICAL_TYPES))

    @cached_property
    def graded_types(self) -> tuple[str, ...]:
        return self._select_types(lambda detector, _: getattr(detector, "has_graded_score", False))

    def _select_types(self, is_selected: Callable[[ErrorDetector, str], bool]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for item in self.detectors if is_selected(item, name := _get_error_type(item))))

    def detect_errors(self, examples: Sequence[TranslationExample]) -> list[dict[str, Detection]]:
        """Return the verdict for each example and judged type."""
        return self._run_detectors([detector.detect_errors for detector in self.detectors], examples)

    def screen_errors(self, examples: Sequence[TranslationExample]) -> list[dict[str, Detection]]:
        """Return the first stage's estimate of ``detect_errors``. A search maximizes these scores."""
        functions = [getattr(detector, "screen_errors", detector.detect_errors) for detector in self.detectors]
        return self._run_detectors(functions, examples)

    def get_signature(self) -> dict[str, str]:
        """Return the rule version, models and coefficient version that determine the verdicts."""
        models = self.context.models
        return {"rules": RULES_VERSION} | (models.get_signature() if models else {"models": "none"})

    def _run_detectors(
        self, functions: Sequence[DetectFunction], examples: Sequence[TranslationExample]
    ) -> list[dict[str, Detection]]:
        rows: list[dict[str, Detection]] = [{} for _ in examples]
        for chunk in _split_chunks(examples):
            for function in functions:
                for row, detection in zip(rows[chunk], function(examples[chunk]), strict=True):
                    if detection.is_error and detection.type not in self.critical_types:
                        detection = replace(detection, is_critical=False)
                    previous = row.get(detection.type)
                    row[detection.type] = select_worst(previous, detection) if previous else detection
        return rows


def _split_chunks(examples: Sequence[TranslationExample]) -> Iterator[slice]:
    start = size = 0
    for end, example in enumerate(examples, 1):
        size += len(example.source) + len(example.translation) + 1
        if size >= CHUNK_CHARACTERS or end == len(examples):
            yield slice(start, end)
            start, size = end, 0


def create_detector_suite(
    languages: LanguagePair,
    config: DetectorConfig,
    *,
    glossary: Sequence[tuple[str, str]] = (),
    use_models: bool = True,
    device: str | None = None,
    extra_detectors: Sequence[ErrorDetector] = (),
) -> DetectorSuite:
    """Create every registered detector that can judge ``languages``. Models load on first use.

    Args:
        languages: The base language codes of the sources and translations.
        config: Selects the confirmation models and the files of detectors. ``config.glossary`` is not read here.
        glossary: Pairs of a source term and a required translation.
        use_models: If false, only rules run and torch is not imported.
        device: The torch device of the models. The default is a GPU if there is one.
        extra_detectors: The user's detectors. If one has a built-in type, the worse detection is reported.
    """
    models = ModelSet(config, device) if use_models else None
    extra_detectors = [*extra_detectors, *(load_file_component(name, "detect_errors") for name in config.detector)]
    return assemble_suite(DetectorContext(languages, tuple(glossary), models), extra_detectors=extra_detectors)


def assemble_suite(
    context: DetectorContext, *, error_types: Iterable[str] = DETECTORS, extra_detectors: Sequence[ErrorDetector] = ()
) -> DetectorSuite:
    """Create the registered detectors of ``error_types`` from ``context``, and append ``extra_detectors``."""
    detectors, judged_types, unjudged_types = [], [], {}
    for error_type in error_types:
        try:
            detectors.append(resolve_name(DETECTORS[error_type])(context))
            judged_types.append(error_type)
        except UnsupportedError as error:
            unjudged_types[error_type] = str(error)
    if "mistranslation" in judged_types:  # It is listed as both, since no clean translation is judged for it.
        unjudged_types["mistranslation"] = MEANING_LIMITATION
    limited_types = {}
    for error_type in filter(MODEL_EXTENSIONS.__contains__, judged_types):
        try:
            detectors.append(resolve_name(MODEL_EXTENSIONS[error_type])(context))
        except UnsupportedError:
            if error_type in RULE_LIMITATIONS:
                limited_types[error_type] = RULE_LIMITATIONS[error_type]
    for detector in extra_detectors:
        judged_types.append(_get_error_type(detector))
        unjudged_types.pop(judged_types[-1], None)
    all_detectors, distinct_types = (*detectors, *extra_detectors), tuple(dict.fromkeys(judged_types))
    return DetectorSuite(all_detectors, distinct_types, unjudged_types, context, limited_types=limited_types)


def _get_error_type(detector: ErrorDetector) -> str:
    """Read ``detector.error_type``, or else the type of its detection for a trivial example."""
    return getattr(detector, "error_type", None) or detector.detect_errors([TranslationExample("a", "a")])[0].type
