"""What the three ways to train share."""

from dataclasses import dataclass
from pathlib import Path

from textattack_nmt.core.config.training import TrainConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.corpus.reading import Corpus


@dataclass(frozen=True)
class TrainingJob:
    victim_config: VictimConfig
    corpus: Corpus
    training: TrainConfig
    output_directory: Path
    progress: bool
