"""Our searches as TextAttack search methods."""

from textattack_nmt.search_methods.engine_search import (
    AdvGenSearch,
    AlignmentSearch,
    AnchoredSearch,
    AttentionWeightedSearch,
    CascadeSearch,
    EngineSearch,
    FirstOrderBeamSearch,
    GradientWeightedSearch,
    GreedyDecodedSearch,
    RandomNoiseSearch,
    UniformSearch,
)

__all__ = [
    "AdvGenSearch",
    "AlignmentSearch",
    "AnchoredSearch",
    "AttentionWeightedSearch",
    "CascadeSearch",
    "EngineSearch",
    "FirstOrderBeamSearch",
    "GradientWeightedSearch",
    "GreedyDecodedSearch",
    "RandomNoiseSearch",
    "UniformSearch",
]
