"""Our constraints as TextAttack constraints, so that stock searches can be held to them too."""

from textattack_nmt.constraints.edit_budget import EditBudget
from textattack_nmt.constraints.engine_constraint import EngineConstraint, KeepMeaning

__all__ = ["EditBudget", "EngineConstraint", "KeepMeaning"]
