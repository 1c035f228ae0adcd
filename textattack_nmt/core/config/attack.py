"""One config for each attack component. A recipe's config inherits from those of the components that it uses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from textattack_nmt.core.config.base import Config, option
from textattack_nmt.core.config.measure import ENCODER
from textattack_nmt.core.config.noise import NaturalNoiseConfig
from textattack_nmt.core.registry import EDIT_KINDS


@dataclass(frozen=True, kw_only=True)
class RecipeConfig(Config):
    """The options of every recipe."""

    title = "attack"

    rate: float = option(0.15, "share of source words to edit", type=float, minimum=0.001, maximum=1)
    max_edits: int | None = option(None, "most edits in a sentence, whatever --rate allows", type=int, minimum=1)
    side: str = option("source", "edit the source, the decoder input or both", choices=("source", "target", "both"))
    target_rate: float = option(
        0.5, "share of target words to edit; --rate sets it too", type=float, minimum=0.001, maximum=1
    )
    seed: int = option(0, "seed of every random draw", type=int, minimum=0, maximum=2**32 - 1)
    query_budget: int | None = option(None, "most victim passes for a sentence", type=int, minimum=2)
    protect: tuple[str, ...] = option(
        (), "a regular expression whose matches are never edited; no-KIND unprotects one kind of span, and none all"
    )

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        return super().from_mapping({**values, "target_rate": values.get("target_rate") or values.get("rate")})


@dataclass(frozen=True, kw_only=True)
class CandidateConfig(NaturalNoiseConfig):
    edit: str = option("lm", "what replaces a word", choices=tuple(EDIT_KINDS))
    lm: str | None = option(
        None, "a masked LM, or a directory from `train --task lm` (default: by language)", path="model"
    )
    candidates: int | None = option(
        None, "candidates for each word (default: 10; char 24; cascade 64)", type=int, minimum=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "candidates", self.candidate_count)

    @property
    def candidate_count(self) -> int:
        return self.candidates or self.get_default_candidate_count()

    def get_default_candidate_count(self) -> int:
        return 24 if self.edit == "char" else 10


@dataclass(frozen=True, kw_only=True)
class GoalConfig(Config):
    goal: tuple[str, ...] = option(
        ("bleu",), "what a search seeks: errors, some error types, or a drop in bleu, chrf or a metric's FILE.py"
    )


@dataclass(frozen=True, kw_only=True)
class StoppingConfig(Config):
    until: str | None = option(
        None,
        "whether a search stops at its goal or spends its edits (default: success for errors, budget for a metric)",
        choices=("success", "budget"),
    )


@dataclass(frozen=True, kw_only=True)
class AnchorConfig(Config):
    anchor: int | None = option(
        None, "sample positions around this tenth of the sentence", type=int, minimum=0, maximum=9
    )


@dataclass(frozen=True, kw_only=True)
class AttentionConfig(Config):
    layer: int | None = option(
        None, "decoder layer whose attention is read, from 0; -1 is the last (default: 1)", type=int
    )


@dataclass(frozen=True, kw_only=True)
class BeamConfig(Config):
    beam_width: int = option(1, "edit sets that a beam search keeps", type=int, minimum=1)


@dataclass(frozen=True, kw_only=True)
class SemanticConfig(Config):
    min_similarity: float = option(0.88, "least source similarity after LM swaps", type=float, minimum=0, maximum=1)
    swaps: str = option("loose", "whether loose LM swaps are tried where close ones fail", choices=("close", "loose"))
    encoder: str = option(ENCODER, "the sentence encoder behind --min-similarity", path="model")
    entailment: str | None = option(
        None, "an NLI model that checks LM swaps, or none (default: one for English, else none)", path="model"
    )


@dataclass(frozen=True, kw_only=True)
class SamplingConfig(GoalConfig, AnchorConfig, CandidateConfig, RecipeConfig):
    """The options of a recipe that samples positions and selects one candidate for each."""

    select: str = option("gradient", "how a candidate is selected", choices=("gradient", "random", "decoded"))
    tries: int = option(2, "edit sets that `--select decoded` translates", type=int, minimum=1)

    def get_default_candidate_count(self) -> int:
        # A random choice among random noise needs only one draw.
        if self.edit not in ("lm", "inflection") and self.select != "gradient":
            return 1
        return super().get_default_candidate_count()
