"""This project's error search. It builds on Zeng & Xiong's finding that an early error propagates (section 6)."""

from dataclasses import dataclass

from textattack_nmt.core.config.attack import (
    BeamConfig,
    CandidateConfig,
    GoalConfig,
    RecipeConfig,
    SemanticConfig,
    StoppingConfig,
)
from textattack_nmt.core.config.base import option
from textattack_nmt.core.victim import BaseVictim, Capability
from textattack_nmt.engine.candidates import create_candidate_generator
from textattack_nmt.engine.candidates.word_forms import WordFormGenerator
from textattack_nmt.engine.goals import create_goal, minimizes_edits
from textattack_nmt.engine.searches.cascade import CascadeSearch
from textattack_nmt.engine.searches.ranking import GradientRanker, PositionRanker
from textattack_nmt.engine.spec import AttackSpec
from textattack_nmt.recipes.base import Recipe


@dataclass(frozen=True, kw_only=True)
class CascadeConfig(SemanticConfig, BeamConfig, StoppingConfig, GoalConfig, CandidateConfig, RecipeConfig):
    goal: tuple[str, ...] = ("errors",)
    beam_width: int = 2
    ranking: str | None = option(
        None, "what ranks edits (default: gradient for a white box, else queries)", choices=("gradient", "queries")
    )

    def get_default_candidate_count(self) -> int:
        return 64


class Cascade(Recipe):
    """Gradients or earlier queries rank all edits, and translations of the best ones decide, once for each edit."""

    config_type = CascadeConfig

    def create_spec(self, victim: BaseVictim, config: CascadeConfig) -> AttackSpec:
        goal = create_goal(config, victim)
        uses_gradients = config.ranking == "gradient" if config.ranking else Capability.GRADIENTS in victim.capabilities
        search = CascadeSearch(
            ranker_type=GradientRanker if uses_gradients else PositionRanker,
            beam_width=config.beam_width,
            until=config.until,
            # The gradient estimates the loss of BLEU, which says less about errors.
            uses_feedback=minimizes_edits(goal) or not uses_gradients,
            uses_error_priors=minimizes_edits(goal),
        )
        if config.edit != "lm":
            return AttackSpec(goal=goal, candidates=create_candidate_generator(config), search=search)
        from textattack_nmt.engine.constraints.semantic import SemanticConstraint

        return AttackSpec(
            goal=goal,
            candidates=WordFormGenerator(config.lm, config.candidate_count, show_words=True),
            constraints=[SemanticConstraint(config, config.lm)],
            search=search,
        )


attack = Cascade.build
