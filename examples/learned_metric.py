"""A learned metric that reads the source. Pass this file to --measure, to --goal, or to both.

For COMET, load its model in ``__init__``, and return from ``score_examples``:

    model.predict([{"src": e.source, "mt": e.translation, "ref": e.references[0]} for e in examples]).scores
"""

from collections.abc import Sequence

from sentence_transformers import SentenceTransformer

from textattack_nmt.core.records import TranslationExample
from textattack_nmt.metrics.base import MeanMetric


class CrossLingualSimilarity(MeanMetric):
    """The cosine of the source's and the translation's sentence embeddings, times 100."""

    name = "adequacy"

    def __init__(self, model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2") -> None:
        self.model = SentenceTransformer(model)

    def score_examples(self, examples: Sequence[TranslationExample]) -> list[float]:
        sources = self.model.encode([example.source for example in examples])
        translations = self.model.encode([example.translation for example in examples])
        return (100 * self.model.similarity_pairwise(sources, translations)).tolist()
