import torch

from tests.conftest import load_seq2seq


def load_weights(directory):
    return torch.cat([weight.detach().flatten() for weight in load_seq2seq(directory).model.parameters()])


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file() and path.name != ".lock"}


def interrupt_training(monkeypatch, trainer_type, step):
    """Raise ``KeyboardInterrupt`` the first time that ``step`` starts. Return the list of all started steps."""
    training_step, started_steps = trainer_type.training_step, []

    def record_step(trainer, *arguments):
        started_steps.append(trainer.state.global_step)
        if len(started_steps) == step + 1:
            raise KeyboardInterrupt
        return training_step(trainer, *arguments)

    monkeypatch.setattr(trainer_type, "training_step", record_step)
    return started_steps
