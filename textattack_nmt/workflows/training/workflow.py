"""``nmt-attack train``: from a corpus to a Hugging Face model directory."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.base import format_flag
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.config.noise import NaturalNoiseConfig
from textattack_nmt.core.config.training import HardeningConfig, TrainConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.corpus.reading import read_corpus
from textattack_nmt.storage.files import read_json
from textattack_nmt.storage.output_directory import MANIFEST
from textattack_nmt.training.attack import configure_training_attack
from textattack_nmt.workflows.options import split_options
from textattack_nmt.workflows.training.adversarial import train_adversarially
from textattack_nmt.workflows.training.distillation import Distillation
from textattack_nmt.workflows.training.evaluation import Evaluation
from textattack_nmt.workflows.training.job import TrainingJob
from textattack_nmt.workflows.training.scratch import train_from_scratch
from textattack_nmt.wrappers.loading import get_languages

# Distillation's searched examples: of ten typos in each word, the gradient selects the most damaging.
DEFAULT_SEARCH = {"recipe": "gradient", "edit": "typo"}
# With references, these options define an attack for the paper's loss, and so select it.
PAPER_OPTIONS = {"recipe", "edit", "side", "target_rate", "lm", "candidates", "layer"}


def train(
    model: str | os.PathLike[str] | None = None,
    pairs: Iterable[Any] | None = None,
    *,
    out: str | os.PathLike[str],
    progress: bool = True,
    **options: Any,
) -> Path:
    """Harden ``model``, or without one train from scratch. Return the directory of the saved model.

    Args:
        model: A Hugging Face name or directory.
        pairs: Sources, ``(source, reference)`` tuples or dataset rows. Or name files with ``source=`` or ``data=``.
        out: A new directory, or that of the same job to resume it. Fine-tuning also writes ``hardening.json`` there.
        progress: Whether to show progress on stderr.
        **options: The options of ``nmt-attack train``, with underscores.
    """
    config_types = (VictimConfig, DataConfig, TrainConfig, HardeningConfig, DetectorConfig, MeasureConfig)
    victim_config, data, training, hardening, detection, measures, attack_options = split_options(
        options | {"model": model}, *config_types
    )
    if not all(languages := get_languages(None, victim_config)):
        raise InputError("name both languages, with --src-lang and --tgt-lang")
    if victim_config.get_backend_name() not in (None, "model") or (model and training.task == "lm"):
        raise InputError("only a --model can be trained, and --task lm takes no --model")
    if victim_config.guard:
        raise InputError("--guard does not apply to train; guard the trained model where you use it")
    if not model and (training.clean or training.lora_rank or hardening.loss or attack_options.keys() - {"seed"}):
        raise InputError("--recipe and its options fine-tune a --model; train one from scratch first, without them")
    if not model and options.get("holdout") is not None:
        raise InputError("--holdout applies to the fine-tuning of a --model")
    job = TrainingJob(victim_config, read_corpus(data, *languages, pairs), training, Path(out), progress)
    evaluation = Evaluation(job, hardening.holdout, detection, measures)
    if model and (hardening.loss or _select_loss(job, hardening, attack_options)) == "distillation":
        noise, search_options = split_options(attack_options, NaturalNoiseConfig)
        defaults = {"side": "source"} if "recipe" in search_options else DEFAULT_SEARCH
        attack = configure_training_attack(search_options, defaults)
        Distillation(job, attack, noise, hardening, evaluation).run_job()
    elif flags := _list_distillation_flags(hardening):
        raise InputError(f"only --loss distillation of a --model takes {', '.join(flags)}")
    elif model:
        train_adversarially(job, configure_training_attack(attack_options), evaluation)
    else:
        train_from_scratch(job, configure_training_attack(attack_options).recipe.config.seed)
    return job.output_directory


def _select_loss(job: TrainingJob, config: HardeningConfig, attack_option_names: Collection[str]) -> str:
    """An existing job keeps its loss. Only the manifests of distillation name one."""
    if not job.corpus.references or _list_distillation_flags(config):
        return "distillation"
    if (path := job.output_directory / MANIFEST).exists():
        return read_json(path).get("job", {}).get("loss") or "paper"
    return "paper" if job.training.clean or PAPER_OPTIONS.intersection(attack_option_names) else "distillation"


def _list_distillation_flags(config: HardeningConfig) -> list[str]:
    options = config.get_options().items()
    return [
        format_flag(name)
        for name, (default, _) in options
        if name not in ("loss", "holdout") and getattr(config, name) != default
    ]
