"""Options of the measures and of ``score``."""

from dataclasses import dataclass

from textattack_nmt.core.config.base import Config, option
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.registry import METRICS, parse_component_name

MEASURES = ("bertscore", "similarity")
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass(frozen=True, kw_only=True)
class MeasureConfig(Config):
    title = "measures"

    measure: tuple[str, ...] = option(
        (), "measures to add: bertscore, similarity or a metric's FILE.py; none also keeps only the rule detectors"
    )
    similarity_model: str = option(ENCODER, "the sentence encoder that judges source similarity", path="model")
    bertscore_model: str = option(
        "google-bert/bert-base-multilingual-cased", "the encoder behind BERTScore", path="model"
    )
    bleu_tokenizer: str | None = option(
        None,
        "sacreBLEU's tokenizer (default: by target language)",
        choices=("13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none", "flores101", "flores200"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.measure:
            if name not in (*METRICS, "similarity", "none") and not parse_component_name(name).is_file:
                raise InputError(f"--measure must be one of {', '.join(MEASURES)}, none or FILE.py, not {name!r}")

    @property
    def uses_models(self) -> bool:
        return "none" not in self.measure


@dataclass(frozen=True, kw_only=True)
class ScoreConfig(Config):
    title = "files"

    source: str | None = option(None, "the clean sources, one a line")
    adversarial_source: str | None = option(None, "the attacked sources")
    translation: str | None = option(None, "translations of the clean sources")
    adversarial_translation: str | None = option(None, "translations of the attacked sources")
    reference: tuple[str, ...] = option((), "reference files (default: the clean translations)")
    src_lang: str | None = option(None, "source language")
    tgt_lang: str | None = option(None, "target language, which picks BLEU's tokenizer")
    encoding: str = option("utf-8", "encoding of the files")
