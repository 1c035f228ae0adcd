"""The list of components that defines an attack."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from textattack_nmt.core.config.attack import SamplingConfig
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.engine.candidates import CandidateGenerator, create_candidate_generator
from textattack_nmt.engine.constraints.base import EditConstraint
from textattack_nmt.engine.goals import Goal, create_goal
from textattack_nmt.engine.samplers import PositionSampler
from textattack_nmt.engine.samplers.paper import AnchoredSampler, UniformSampler
from textattack_nmt.engine.searches import Search
from textattack_nmt.engine.searches.sampling import BestOfNSearch, SamplingSearch
from textattack_nmt.engine.selectors import GradientSelector, RandomSelector


@dataclass(frozen=True, kw_only=True)
class AttackSpec:
    """The engine adds the options that every recipe has: the budgets, the side and the protected spans.

    Attributes:
        goal: What ``search`` maximises, if it evaluates translations.
        candidates: The replacements for a word, on either side.
        search: Finds the source edits.
        constraints: Limits on the source edits.
        target_search: Finds the edits of the decoder input, under ``--side target`` or ``both``.
        attention_layer: The decoder layer whose attention samplers read; None is the victim's default.
    """

    goal: Goal
    candidates: CandidateGenerator
    search: Search
    constraints: Sequence[EditConstraint] = ()
    target_search: SamplingSearch = field(default_factory=lambda: SamplingSearch(UniformSampler(), GradientSelector()))
    attention_layer: int | None = None


def create_sampling_spec(
    victim: BaseVictim,
    config: SamplingConfig,
    *,
    sampler: PositionSampler,
    target_sampler: PositionSampler,
    attention_layer: int | None = None,
) -> AttackSpec:
    """Build a sampling attack. ``config.anchor`` replaces both samplers, and ``config.select`` names the selector."""
    if config.anchor is not None:
        sampler = target_sampler = AnchoredSampler(config.anchor)
    selector = RandomSelector() if config.select == "random" else GradientSelector()
    return AttackSpec(
        goal=create_goal(config, victim),
        candidates=create_candidate_generator(config),
        search=BestOfNSearch(sampler, config.tries)
        if config.select == "decoded"
        else SamplingSearch(sampler, selector),
        target_search=SamplingSearch(target_sampler, selector),
        attention_layer=attention_layer,
    )
