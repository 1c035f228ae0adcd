"""Finds and verifies the checkpoints of a training directory."""

from pathlib import Path
from typing import Any

from safetensors.torch import load_file

from textattack_nmt.core.errors import InputError
from textattack_nmt.storage.files import read_json

CHECKPOINT_DIRECTORY = "checkpoints"
TRAINER_STATE = "trainer_state.json"
# With betas of 0.9 and 0.98, one Adam step changes a weight by less than this multiple of the learning rate.
MAX_ADAM_UPDATE = 2.0


def is_trained(output_directory: Path) -> bool:
    return (output_directory / TRAINER_STATE).exists()


def find_last_checkpoint(output_directory: Path) -> Path | None:
    """Trainer writes its state last, so a checkpoint without one is incomplete."""
    state_paths = (output_directory / CHECKPOINT_DIRECTORY).glob(f"*/{TRAINER_STATE}")
    complete = [path.parent for path in state_paths if path.stat().st_size]
    return max(complete, key=lambda path: int(path.name.rpartition("-")[2]), default=None)


def verify_initial_model(model: Any, output_directory: Path, learning_rate: float) -> None:
    """Raise ``InputError`` unless training at ``learning_rate`` can have turned ``model`` into the stored weights."""
    directory = output_directory if is_trained(output_directory) else find_last_checkpoint(output_directory)
    if directory is None:
        return
    max_change = MAX_ADAM_UPDATE * learning_rate * read_json(directory / TRAINER_STATE)["global_step"]
    initial_weights = model.state_dict()
    for path in directory.glob("model*.safetensors"):
        for name, weight in load_file(path).items():
            initial = initial_weights.get(name)
            if initial is None or initial.shape != weight.shape or (initial.cpu() - weight).abs().max() > max_change:
                raise InputError(
                    f"output directory {output_directory} was created with a different model: weight {name} "
                    "does not derive from --model; pass that model or choose another --out"
                )
