"""Selects the detectors' models among those that are available, and loads each on first use."""

from collections.abc import MutableMapping, Sequence
from functools import cached_property
from typing import NamedTuple

from cachetools import LRUCache

from textattack_nmt.core.batching import get_or_compute
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.errors import UnsupportedError
from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.detectors.learned.alignment import Aligner
from textattack_nmt.detectors.learned.calibration import compute_coefficients_version
from textattack_nmt.models.text_encoding import TextEncoding


class EncoderSpec(NamedTuple):
    name: str
    alignment_layer: int
    languages: frozenset[str]


# The languages of MiniLM's parallel training data. LaBSE has more, of which the thresholds are fitted on Icelandic.
_LANGUAGES = frozenset(
    """ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb nl no pl pt
    ro ru sk sl sq sr sv th tr uk ur vi zh""".split()
)
SCREENING_ENCODER, CONFIRMATION_ENCODER = "minilm", "labse"
ENCODERS = {
    SCREENING_ENCODER: EncoderSpec("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 12, _LANGUAGES),
    CONFIRMATION_ENCODER: EncoderSpec("sentence-transformers/LaBSE", 8, _LANGUAGES | {"is"}),
}
WEIGHTS_FILE = "model.safetensors"
NLI_KEY = "mdeberta"
NLI_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"


class ModelSet:
    """The models that the detectors of one suite share. A model is downloaded and loaded when a row first needs it."""

    def __init__(self, config: DetectorConfig, device: str | None = None) -> None:
        self.config, self.device = config, device
        self.aligners = {key: self.create_aligner(key) for key in ENCODERS}
        self.contradiction_cache: MutableMapping[str, float] = LRUCache(4096)
        self.selected_aligners: tuple[Aligner, Aligner | None] | None = None
        self.is_nli_used = False

    def select_aligners(self, languages: LanguagePair) -> tuple[Aligner, Aligner | None]:
        """Return the screening and the confirming aligner for ``languages``, or raise ``UnsupportedError``."""
        keys = self._available_keys
        if not keys:
            raise UnsupportedError(f"cannot load {ENCODERS[SCREENING_ENCODER].name}")
        for language in (languages.source, languages.target):
            if not (keys := [key for key in keys if language in ENCODERS[key].languages]):
                raise UnsupportedError(f"the sentence encoder does not support the language {language}")
        self.selected_aligners = self.aligners[keys[0]], self.aligners[keys[1]] if len(keys) > 1 else None
        return self.selected_aligners

    @cached_property
    def _available_keys(self) -> list[str]:
        choice = self.config.confirmation_encoder
        keys = [SCREENING_ENCODER] if choice == "none" else ENCODERS
        return [key for key in keys if key == choice or is_model_available(ENCODERS[key].name)]

    @property
    def has_nli_model(self) -> bool:
        """``NLI_MODEL`` is never a default, since it was trained on XNLI, which is licensed for non-commercial use."""
        return self.config.negation_model == NLI_KEY

    def create_aligner(self, key: str) -> Aligner:
        def encode_texts(texts: list[str]) -> list[TextEncoding]:
            from textattack_nmt.models.token_encoder import load_token_encoder

            return load_token_encoder(ENCODERS[key].name, ENCODERS[key].alignment_layer, self.device).encode_texts(
                texts
            )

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
        if self.selected_aligners is None:
            return {"models": "none"}
        screening, confirmation = self.selected_aligners
        return {
            "screening_encoder": ENCODERS[screening.key].name,
            "confirmation_encoder": ENCODERS[confirmation.key].name if confirmation else "none",
            "negation_model": NLI_MODEL if self.is_nli_used and self.has_nli_model else "none",
            "coefficients": compute_coefficients_version(),
        }


def is_model_available(name: str) -> bool:
    """Whether the weights of the model ``name`` are cached or the hub serves them. They are not downloaded."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    from textattack_nmt.runtime import hub

    try:
        if not (hub.resolve_directory(name, weights=False) / WEIGHTS_FILE).is_file():
            get_hf_file_metadata(hf_hub_url(name, WEIGHTS_FILE), timeout=hub.REQUEST_TIMEOUT_SECONDS)
    except Exception:  # The exception classes depend on the hub client's HTTP library.
        return False
    return True
