"""``nmt-attack train`` with the paper's loss."""

import logging
from functools import partial

from textattack_nmt.core.errors import InputError
from textattack_nmt.storage.files import read_json
from textattack_nmt.storage.identity import create_job_identity, hash_path_value, serialize_settings
from textattack_nmt.storage.output_directory import MANIFEST, initialize_output_directory
from textattack_nmt.training.attack import TrainingAttack
from textattack_nmt.training.checkpoints import is_trained, verify_initial_model
from textattack_nmt.training.examples import store_pairs
from textattack_nmt.training.fine_tuning import create_fine_tuning_trainer
from textattack_nmt.training.loop import create_schedule, run_trainer
from textattack_nmt.training.lora import add_adapters, save_merged_model
from textattack_nmt.training.presets import FINE_TUNING
from textattack_nmt.workflows.training.evaluation import Evaluation
from textattack_nmt.workflows.training.held_out import select_held_out_pairs
from textattack_nmt.workflows.training.job import TrainingJob
from textattack_nmt.wrappers.huggingface.seq2seq import Seq2SeqVictim
from textattack_nmt.wrappers.loading import load_victim

logger = logging.getLogger(__name__)
HELD_OUT_KEY = "holds_out_sentences"


def train_adversarially(job: TrainingJob, attack: TrainingAttack, evaluation: Evaluation | None = None) -> None:
    """Fine-tune on the references of ``job.corpus``, and save the model. An ``evaluation`` holds out its sentences."""
    victim, config, directory = load_victim(None, job.victim_config).backend, job.training, job.output_directory
    if not isinstance(victim, Seq2SeqVictim):
        raise InputError("--loss paper trains a Transformers encoder-decoder; a decoder-only model takes distillation")
    recipe = attack.recipe
    schedule = create_schedule(config, FINE_TUNING, recipe.config.seed, victim.model.device)

    # Invalid options must fail before the directory is created.
    victim.resolve_attention_layer(attack.layer)
    if not config.clean:
        attack.create_engine(victim)
    # Releases up to 0.2.0 trained on every sentence, so their jobs resume without an evaluation.
    if evaluation and (directory / MANIFEST).exists() and not read_json(directory / MANIFEST).get(HELD_OUT_KEY):
        logger.warning("the job in %s holds out no sentences, so the model will not be evaluated", directory)
        evaluation = None
    test_pairs = select_held_out_pairs(job.corpus, victim, evaluation.holdout).test if evaluation else []
    excluded = {pair.source for pair in test_pairs}
    pairs = (pair for pair in job.corpus if pair.source not in excluded)
    examples = store_pairs(pairs, victim.compute_length_ratios, partial(victim.compute_length_ratios, target=True))
    scorer = evaluation and evaluation.create_scorer(victim.languages)
    values = {
        "recipe": hash_path_value(recipe.name),
        "layer": attack.layer,
        "holdout": evaluation and evaluation.holdout,
    }
    initialize_output_directory(
        directory,
        create_job_identity("train", job.corpus.text_digest, victim, recipe.config, config, **values),
        create_details=lambda: {HELD_OUT_KEY: bool(evaluation)},
        verify_victim=lambda _: verify_initial_model(victim.model, directory, schedule.learning_rate),
    )
    if not is_trained(directory):
        model = add_adapters(victim.model, config.lora_rank, schedule.seed)
        trainer = create_fine_tuning_trainer(
            victim, model, examples, None if config.clean else attack, schedule, directory
        )
        run_trainer(
            trainer, directory, progress=job.progress, save_model=partial(save_merged_model, trainer, directory)
        )
    if evaluation and scorer:
        settings = {"recipe": recipe.name, **serialize_settings(recipe.config, config), "holdout": evaluation.holdout}
        evaluation.write_report(test_pairs, scorer, settings | {"loss": "paper"}, {"training_sentences": len(examples)})
