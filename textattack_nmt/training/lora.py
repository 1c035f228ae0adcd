"""LoRA adapters, which are trained in place of the weights and merged into the saved model."""

from pathlib import Path
from typing import Any

from transformers import Trainer, set_seed

from textattack_nmt.runtime.pretrained import suppress_library_output


def add_adapters(model: Any, rank: int | None, seed: int) -> Any:
    """Return a PEFT wrapper with adapters of ``rank`` in every linear layer of ``model``; for None, ``model``."""
    if rank is None:
        return model
    from peft import LoraConfig, get_peft_model

    set_seed(seed)
    config = LoraConfig(
        r=rank,
        lora_alpha=rank,
        target_modules="all-linear",
        task_type="SEQ_2_SEQ_LM" if model.config.is_encoder_decoder else "CAUSAL_LM",
    )
    with suppress_library_output():
        return get_peft_model(model, config)


def save_merged_model(trainer: Trainer, output_directory: Path) -> None:
    """Save ``trainer``'s model as an ordinary checkpoint, with any adapters merged."""
    if trainer.is_world_process_zero():
        model = trainer.model
        if hasattr(model, "merge_and_unload"):
            model = model.merge_and_unload(safe_merge=True)  # It copies the weights, which a teacher may share.
        vars(model).pop("peft_config", None)
        model.save_pretrained(output_directory)
        trainer.processing_class.save_pretrained(output_directory)
