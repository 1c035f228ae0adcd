"""Our recipes as a ``textattack.Augmenter``."""

from textattack_nmt.augmentation.augmenter import TranslationAugmenter

__all__ = ["TranslationAugmenter"]
