"""Our goals as TextAttack goal functions."""

from textattack_nmt.goal_functions.base import TranslationGoal
from textattack_nmt.goal_functions.new_error import FindNewError
from textattack_nmt.goal_functions.score_reduction import HalveBleu, HalveChrf, HalveWordAccuracy, create_goal_function

__all__ = ["FindNewError", "HalveBleu", "HalveChrf", "HalveWordAccuracy", "TranslationGoal", "create_goal_function"]
