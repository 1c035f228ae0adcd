"""BLEU and chrF by sacreBLEU."""

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import TranslationExample
from textattack_nmt.languages.japanese import load_tagger
from textattack_nmt.languages.profile import get_profile
from textattack_nmt.metrics.base import FloatArray


@cache
def _create_bleu(tokenizer: str, *, effective_order: bool) -> BLEU:
    if tokenizer == "ja-mecab":
        load_tagger()
    try:
        return BLEU(tokenize=tokenizer, effective_order=effective_order, force=True)
    except (RuntimeError, ImportError, OSError) as error:
        fix = "pip install 'sacrebleu[ko]'" if tokenizer == "ko-mecab" else "its model download"
        raise InputError(f"BLEU's {tokenizer} tokenizer needs {fix}") from error


@lru_cache(maxsize=1024)
def _preprocess_references(metric: Any, references: tuple[str, ...]) -> Any:
    return metric._cache_references([[reference] for reference in references])[0]


class NgramMetric:
    """A sacreBLEU metric, through its additive statistics."""

    name: str
    corpus_metric: Any
    sentence_metric: Any

    def compute_statistics(self, examples: Sequence[TranslationExample]) -> FloatArray:
        metric = self.sentence_metric
        rows = [
            metric._compute_segment_statistics(
                metric._preprocess_segment(example.translation), _preprocess_references(metric, example.references)
            )
            for example in examples
        ]
        return np.array(rows, dtype=float)

    def compute_score(self, statistics: FloatArray) -> float:
        return self.corpus_metric._compute_score_from_stats(statistics.tolist()).score

    def compute_sentence_score(self, statistics: FloatArray) -> float:
        return self.sentence_metric._compute_score_from_stats(statistics.tolist()).score

    def score_text(self, translation: str, references: Sequence[str]) -> float:
        [statistics] = self.compute_statistics([TranslationExample("", translation, tuple(references))])
        return self.compute_sentence_score(statistics)

    def get_signature(self, reference_count: int) -> str:
        """``reference_count`` is the number of references of each sentence, or -1 if it varies."""
        self.corpus_metric.num_refs = reference_count
        return str(self.corpus_metric.get_signature())


class Bleu(NgramMetric):
    """``language`` selects the tokenizer unless ``tokenizer`` names one. Sentence scores use effective order."""

    name = "bleu"

    def __init__(self, language: str | None, tokenizer: str | None = None) -> None:
        default = get_profile(language).bleu_tokenizer
        self.tokenizer = tokenizer or ("char" if default == "ko-mecab" and not find_spec("mecab_ko") else default)

    # Properties, so that a job that never scores does not load the tokenizer.
    @property
    def corpus_metric(self) -> BLEU:
        return _create_bleu(self.tokenizer, effective_order=False)

    @property
    def sentence_metric(self) -> BLEU:
        return _create_bleu(self.tokenizer, effective_order=True)

    def tokenize_text(self, text: str) -> list[str]:
        return self.sentence_metric._preprocess_segment(text).split()


class Chrf(NgramMetric):
    name = "chrf"
    corpus_metric = sentence_metric = CHRF()


def create_bleu(language: str | None, config: MeasureConfig, device: str | None) -> Bleu:
    return Bleu(language, config.bleu_tokenizer)


def create_chrf(language: str | None, config: MeasureConfig, device: str | None) -> Chrf:
    return Chrf()
