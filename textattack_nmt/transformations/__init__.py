"""Our candidate generators as TextAttack word swaps."""

from textattack_nmt.transformations.swaps import CharacterFlip, EngineSwap, Inflection, Typo, WordSwapLM

__all__ = ["CharacterFlip", "EngineSwap", "Inflection", "Typo", "WordSwapLM"]
