"""BERTScore (Zhang et al. 2020)."""

from collections.abc import Sequence

from textattack_nmt.core.batching import split_like
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.records import TranslationExample
from textattack_nmt.metrics.base import MeanMetric
from textattack_nmt.models.encoders import load_encoder
from textattack_nmt.runtime.device import select_device


class BertScore(MeanMetric):
    """The F1 against the best reference, times 100."""

    name = "bertscore"

    def __init__(self, model_name: str, device: str | None = None) -> None:
        self.encoder = load_encoder(model_name, select_device(device))

    def score_examples(self, examples: Sequence[TranslationExample]) -> list[float]:
        pairs = [(example.translation, reference) for example in examples for reference in example.references]
        scores = split_like(self.encoder.compute_bertscores(pairs), [example.references for example in examples])
        return [100 * max(0.0, *reference_scores) for reference_scores in scores]

    def get_signature(self, reference_count: int) -> str:
        return self.encoder.name


def create_bertscore(language: str | None, config: MeasureConfig, device: str | None) -> BertScore:
    return BertScore(config.bertscore_model, device)
