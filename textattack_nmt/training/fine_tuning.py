"""Fine-tuning on references: with the paper's loss, or on the clean pairs alone as a control."""

from pathlib import Path
from typing import Any

import torch
from transformers import Seq2SeqTrainer

from textattack_nmt.core.teacher_forcing import TeacherForcingRequest
from textattack_nmt.runtime.pretrained import suppress_library_output
from textattack_nmt.training.adversarial import AdversarialTrainer
from textattack_nmt.training.attack import TrainingAttack
from textattack_nmt.training.examples import ExampleStore
from textattack_nmt.training.loop import Schedule, create_training_arguments
from textattack_nmt.wrappers.huggingface.seq2seq import Seq2SeqVictim
from textattack_nmt.wrappers.huggingface.teacher_forcing import collate_batch, encode_requests


def create_fine_tuning_trainer(
    victim: Seq2SeqVictim,
    model: Any,
    pairs: ExampleStore,
    attack: TrainingAttack | None,
    schedule: Schedule,
    output_directory: Path,
) -> Seq2SeqTrainer:
    """``model`` is ``victim.model`` or its PEFT wrapper. With None as ``attack``, training is clean."""
    tokenizer = victim.translation_tokenizer

    def collate_pairs(batch: list[list[str]]) -> dict[str, torch.Tensor]:
        requests = [TeacherForcingRequest(source, target) for source, target in batch]
        return collate_batch(tokenizer, encode_requests(tokenizer, requests))

    arguments: dict[str, Any] = {
        "model": model,
        "args": create_training_arguments(output_directory, schedule),
        "data_collator": collate_pairs,
        "train_dataset": pairs,
        "processing_class": victim.tokenizer,
    }
    with suppress_library_output():
        if attack is None:
            return Seq2SeqTrainer(**arguments)
        return AdversarialTrainer(**arguments, attack=(victim.config, attack))
