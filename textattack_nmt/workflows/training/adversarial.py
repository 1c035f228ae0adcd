"""``nmt-attack train`` with the paper's loss."""

from functools import partial

from textattack_nmt.core.errors import InputError
from textattack_nmt.storage.identity import create_job_identity, hash_path_value
from textattack_nmt.storage.output_directory import initialize_output_directory
from textattack_nmt.training.attack import TrainingAttack
from textattack_nmt.training.checkpoints import is_trained, verify_initial_model
from textattack_nmt.training.examples import store_pairs
from textattack_nmt.training.fine_tuning import create_fine_tuning_trainer
from textattack_nmt.training.loop import create_schedule, run_trainer
from textattack_nmt.training.lora import add_adapters, save_merged_model
from textattack_nmt.training.presets import FINE_TUNING
from textattack_nmt.workflows.training.job import TrainingJob
from textattack_nmt.wrappers.huggingface.seq2seq import Seq2SeqVictim
from textattack_nmt.wrappers.loading import load_victim


def train_adversarially(job: TrainingJob, attack: TrainingAttack) -> None:
    """Fine-tune on the references of ``job.corpus``, and save the model."""
    victim, config, output_directory = load_victim(None, job.victim_config).backend, job.training, job.output_directory
    if not isinstance(victim, Seq2SeqVictim):
        raise InputError("--loss paper trains a Transformers encoder-decoder; a decoder-only model takes distillation")
    recipe = attack.recipe
    schedule = create_schedule(config, FINE_TUNING, recipe.config.seed, victim.model.device)
    pairs = store_pairs(job.corpus, victim.compute_length_ratios, partial(victim.compute_length_ratios, target=True))
    # Invalid options must fail before the directory is created.
    victim.resolve_attention_layer(attack.layer)
    if not config.clean:
        attack.create_engine(victim)
    identity = create_job_identity(
        "train",
        job.corpus.digest,
        victim,
        recipe.config,
        config,
        recipe=hash_path_value(recipe.name),
        layer=attack.layer,
    )
    initialize_output_directory(
        output_directory,
        identity,
        verify_victim=lambda _: verify_initial_model(victim.model, output_directory, schedule.learning_rate),
    )
    if not is_trained(output_directory):
        model = add_adapters(victim.model, config.lora_rank, schedule.seed)
        trainer = create_fine_tuning_trainer(
            victim, model, pairs, None if config.clean else attack, schedule, output_directory
        )
        save_model = partial(save_merged_model, trainer, output_directory)
        run_trainer(trainer, output_directory, progress=job.progress, save_model=save_model)
