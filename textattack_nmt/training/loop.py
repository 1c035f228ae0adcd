"""The Trainer settings and the resumable run that all training shares."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from transformers import PrinterCallback, Seq2SeqTrainingArguments, Trainer, TrainingArguments
from transformers.trainer_pt_utils import LengthGroupedSampler

from textattack_nmt.core.config.training import TrainConfig
from textattack_nmt.core.errors import InputError, summarize_error
from textattack_nmt.runtime.device import has_fast_bf16
from textattack_nmt.runtime.pretrained import suppress_library_output
from textattack_nmt.training.callbacks import DivergenceCheck, ProgressDisplay
from textattack_nmt.training.checkpoints import CHECKPOINT_DIRECTORY, TRAINER_STATE, find_last_checkpoint
from textattack_nmt.training.examples import ExampleStore
from textattack_nmt.training.presets import ScheduleDefaults

LENGTH_RESOLUTION = 4096
MAX_LOGGING_STEPS = 100


@dataclass(frozen=True, kw_only=True)
class Schedule:
    steps: int
    batch_size: int
    learning_rate: float
    save_steps: int
    seed: int
    device: torch.device


def create_schedule(config: TrainConfig, defaults: ScheduleDefaults, seed: int, device: torch.device) -> Schedule:
    return Schedule(
        steps=config.steps or defaults.steps,
        batch_size=config.batch_size or defaults.batch_size,
        learning_rate=defaults.learning_rate if config.learning_rate is None else config.learning_rate,
        save_steps=config.save_steps,
        seed=seed,
        device=device,
    )


def create_training_arguments(output_directory: Path, schedule: Schedule, **overrides: Any) -> Seq2SeqTrainingArguments:
    arguments = Seq2SeqTrainingArguments(
        output_dir=str(output_directory / CHECKPOINT_DIRECTORY),
        max_steps=schedule.steps,
        per_device_train_batch_size=schedule.batch_size,
        learning_rate=schedule.learning_rate,
        warmup_steps=min(4000, schedule.steps // 10),
        adam_beta2=0.98,
        optim="adamw_torch_fused",
        seed=schedule.seed,
        use_cpu=schedule.device.type == "cpu",
        bf16=has_fast_bf16(schedule.device),
        save_steps=schedule.save_steps,
        save_total_limit=2,
        logging_steps=min(MAX_LOGGING_STEPS, max(1, schedule.steps // 20)),
        logging_nan_inf_filter=False,  # The filter would replace a NaN loss with the running mean.
        disable_tqdm=True,
        remove_unused_columns=False,
        dataloader_pin_memory=schedule.device.type == "cuda",
        ddp_find_unused_parameters=False,
        report_to=[],
        **overrides,
    )
    use_single_device(arguments, schedule.device)
    return arguments


def use_single_device(arguments: TrainingArguments, device: torch.device) -> None:
    """Make this process train on ``device`` alone.

    Trainer has no argument for this. It takes ``cuda:0``, and on several GPUs it wraps the model in DataParallel,
    whose replicas bypass the hooks that our losses read.
    """
    if device.type != "cuda":
        return
    if arguments.world_size > 1 and arguments.device != device:
        raise InputError(f"--device {device} differs from this process's device, {arguments.device}; omit --device")
    vars(arguments).update(_setup_devices=device, _n_gpu=1)
    torch.cuda.set_device(device)  # Accelerate uses the current device.


class EpochSampler(LengthGroupedSampler):
    """Batches of similar length, in an order that the seed and epoch determine, so that a resumed run repeats it."""

    def __init__(self, batch_size: int, examples: ExampleStore, seed: int) -> None:
        super().__init__(batch_size, lengths=np.rint(LENGTH_RESOLUTION * np.array(examples.lengths)).tolist())
        self.seed, self.epoch = seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        self.generator = torch.Generator().manual_seed(self.seed * 100_003 + self.epoch)
        self.epoch += 1
        return iter(super().__iter__())


def run_trainer(
    trainer: Trainer, output_directory: Path, *, progress: bool = True, save_model: Callable[[], None] | None = None
) -> None:
    """Train from the last complete checkpoint, if there is one, and save the model in ``output_directory``.

    Args:
        trainer: Its ``train_dataset`` is an ``ExampleStore``.
        output_directory: It gets ``trainer_state.json`` last, which marks it as trained.
        progress: Whether to show progress on stderr.
        save_model: Replaces ``trainer.save_model``. Every process calls it.
    """
    sampler = EpochSampler(trainer.args.train_batch_size, trainer.train_dataset, trainer.args.seed)
    trainer._get_train_sampler = lambda *_: sampler
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(DivergenceCheck())
    if progress:
        trainer.add_callback(ProgressDisplay("training"))
    checkpoint = find_last_checkpoint(output_directory)
    try:
        with suppress_library_output():
            trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
            save_model() if save_model else trainer.save_model(str(output_directory))
    except (SafetensorError, RuntimeError) as error:
        # Neither safetensors nor torch reports a failed write as an OSError.
        if not (isinstance(error, SafetensorError) or "inline_container" in str(error)):
            raise
        raise InputError(
            f"cannot save or read a checkpoint in {output_directory}; is the disk full? {summarize_error(error)}"
        ) from error
    trainer.accelerator.wait_for_everyone()
    if trainer.is_world_process_zero():
        trainer.state.save_to_json(str(output_directory / TRAINER_STATE))
        shutil.rmtree(output_directory / CHECKPOINT_DIRECTORY, ignore_errors=True)
    trainer.accelerator.wait_for_everyone()
