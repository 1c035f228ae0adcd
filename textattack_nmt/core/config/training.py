"""Options of ``train`` and ``study``."""

from dataclasses import dataclass

from textattack_nmt.core.config.base import Config, option
from textattack_nmt.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class TrainConfig(Config):
    title = "training"

    task: str = option(
        "victim", "without --model: train a translator, or the paper's LM pair", choices=("victim", "lm")
    )
    preset: str = option("small", "size of a model trained from scratch", choices=("base", "small", "tiny"))
    steps: int | None = option(
        None, "optimiser steps (default: the preset's; distillation 1300; paper's loss 1000)", type=int, minimum=1
    )
    batch_size: int | None = option(
        None,
        "sentences a step and process (default: the preset's; distillation 8; paper's loss 32)",
        type=int,
        minimum=1,
    )
    learning_rate: float | None = option(
        None,
        "peak learning rate (default: the preset's; distillation 0.002 of each tensor's scale; paper's loss 1e-4)",
        type=float,
        minimum=0,
    )
    save_steps: int = option(500, "steps between checkpoints", type=int, minimum=1)
    clean: bool = option(False, "fine-tune on clean data only, as a control")
    lora_rank: int | None = option(
        None, "train LoRA adapters of this rank, and merge them into the saved model", type=int, minimum=1
    )


@dataclass(frozen=True, kw_only=True)
class HardeningConfig(Config):
    title = "hardening"

    loss: str | None = option(
        None,
        "how --model is trained (default: distillation; paper with references and --clean or a named attack)",
        choices=("distillation", "paper"),
    )
    from_audit: str | None = option(None, "an audit's directory; the noise is weighted by the errors that it found")
    clean_share: float = option(0.15, "share of sources that stay clean", type=float, minimum=0, maximum=1)
    search_share: float = option(0.1, "share of sources that --recipe attacks", type=float, minimum=0, maximum=1)
    typo_share: float = option(
        0.75, "share of the sources with natural noise that also get random typos", type=float, minimum=0, maximum=1
    )
    keep_tokenizer: bool = option(False, "do not add the rule that reads passages in capitals as lower case")
    keep_languages: tuple[str, ...] = option(
        (), "other target languages to preserve, or none (default: those that a T5 configuration lists)"
    )
    freeze: str = option("decoder", "part of an encoder-decoder that is not trained", choices=("decoder", "none"))
    update_scale: float = option(
        0.6, "share of the trained change of the weights that is saved", type=float, minimum=0, maximum=1
    )
    holdout: int = option(
        100,
        "sentences held out for the final table; distillation holds out as many to select its checkpoint",
        type=int,
        minimum=1,
    )
    max_clean_loss: float = option(
        0.1, "highest KL divergence from the original on clean text, in nats a token", type=float, minimum=0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clean_share + self.search_share > 1:
            raise InputError(f"--clean-share {self.clean_share} and --search-share {self.search_share} exceed 1 in sum")


@dataclass(frozen=True, kw_only=True)
class StudyConfig(Config):
    title = "study"

    seeds: int = option(3, "seeds for each cell, counted up from --seed", type=int, minimum=1)
    train_source: str | None = option(None, "training sources; with training data, Table 2 is made too")
    train_reference: str | None = option(None, "their references")
    train_data: str | None = option(None, "training pairs as a table, read like --data")
