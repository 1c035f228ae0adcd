"""For ``textattack attack --dataset-from-file``: the sentences that the NMT_ATTACK_* variables name."""

from textattack_nmt.bridge.dataset import TranslationDataset

dataset = TranslationDataset.from_environment()
