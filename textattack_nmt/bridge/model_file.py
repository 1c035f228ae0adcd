"""For ``textattack attack --model-from-file``: the victim that the NMT_ATTACK_* variables name."""

from textattack_nmt.bridge.model_wrappers import TranslatorWrapper
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.wrappers.loading import load_victim

model = TranslatorWrapper(load_victim(None, VictimConfig(**VictimConfig.read_environment())))
