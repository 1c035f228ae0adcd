"""Selects the detectors' models among those that are available, and loads each on first use."""

from collections.abc import MutableMapping, Sequence
from functools import cached_property
from typing import NamedTuple

from cachetools import LRUCache

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.errors import ModelError, UnsupportedError
from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.detectors.alignment import Aligner
from textattack_nmt.detectors.calibration import compute_coefficients_version
from textattack_nmt.models.text_encoding import TextEncoding


class EncoderSpec(NamedTuple):
    name: str
    alignment_layer: int


ENCODERS = {
    "minilm": EncoderSpec("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 12),
    "labse": EncoderSpec("sentence-transformers/LaBSE", 8),
}
SCREENING_ENCODER = "minilm"
CONFIRMATION_ENCODERS = ("labse",)
NLI_KEY = "mdeberta"
NLI_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
# The languages of the screening encoder's parallel training data.
SUPPORTED_LANGUAGES = frozenset(
    """ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb nl no pl pt
    ro ru sk sl sq sr sv th tr uk ur vi zh""".split()
)


class ModelSet:
    """The models that the detectors of one suite share. Constructing it imports and loads nothing."""

    def __init__(self, config: DetectorConfig, device: str | None = None) -> None:
        self.config, self.device = config, device
        self.screening_aligner = self.create_aligner(SCREENING_ENCODER)
        self.contradiction_cache: MutableMapping[str, float] = LRUCache(4096)
        self.is_used = self.is_nli_used = False

    def check_support(self, languages: LanguagePair) -> None:
        """Raise ``UnsupportedError`` unless the screening encoder covers ``languages`` and can be fetched."""
        for language in (languages.source, languages.target):
            if language not in SUPPORTED_LANGUAGES:
                raise UnsupportedError(f"the sentence encoder does not support the language {language}")
        if not self._has_screening_encoder:
            raise UnsupportedError(f"cannot load {ENCODERS[SCREENING_ENCODER].name}")
        self.is_used = True

    @cached_property
    def _has_screening_encoder(self) -> bool:
        return is_model_available(ENCODERS[SCREENING_ENCODER].name)

    @cached_property
    def confirmation_aligner(self) -> Aligner | None:
        key: str | None = self.config.confirmation_encoder
        if key == "auto":
            key = next((key for key in CONFIRMATION_ENCODERS if is_model_available(ENCODERS[key].name)), None)
        return self.create_aligner(key) if key in CONFIRMATION_ENCODERS else None

    @property
    def has_nli_model(self) -> bool:
        """``NLI_MODEL`` is never a default, since it was trained on XNLI, which is licensed for non-commercial use."""
        return self.config.negation_model == NLI_KEY

    def create_aligner(self, key: str) -> Aligner:
        def encode_texts(texts: list[str]) -> list[TextEncoding]:
            from textattack_nmt.models.encoders import load_encoder
            from textattack_nmt.runtime.device import select_device

            name, layer = ENCODERS[key]
            return load_encoder(name, select_device(self.device)).encode_texts(texts, layer)

        return Aligner(key, encode_texts)

    def compute_contradictions(self, examples: Sequence[TranslationExample]) -> list[float]:
        """Return the probability that each translation contradicts its source."""
        pairs = {
            f"{example.source}\0{example.translation}": (example.source, example.translation) for example in examples
        }

        def classify_pairs(keys: list[str]) -> list[float]:
            from textattack_nmt.models.entailment import load_entailment
            from textattack_nmt.runtime.device import select_device

            model = load_entailment(NLI_MODEL, select_device(self.device))
            return model.compute_probabilities([pairs[key] for key in keys], "contradiction")

        probabilities = get_or_compute(self.contradiction_cache, pairs, classify_pairs)
        return [probabilities[f"{example.source}\0{example.translation}"] for example in examples]

    def get_signature(self) -> dict[str, str]:
        if not self.is_used:
            return {"models": "none"}
        aligner = self.confirmation_aligner
        return {
            "screening_encoder": ENCODERS[SCREENING_ENCODER].name,
            "confirmation_encoder": ENCODERS[aligner.key].name if aligner else "none",
            "negation_model": NLI_MODEL if self.is_nli_used and self.has_nli_model else "none",
            "coefficients": compute_coefficients_version(),
        }


def is_model_available(name: str) -> bool:
    """Fetch the files of the model ``name`` unless they are cached, without loading its weights."""
    from textattack_nmt.runtime import hub

    try:
        directory = hub.resolve_directory(name)
    except ModelError:
        return False
    return any(directory.glob("*.safetensors")) or any(directory.glob("*.bin"))
