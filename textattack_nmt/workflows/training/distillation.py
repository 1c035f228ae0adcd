"""``nmt-attack train`` with the distillation loss, which needs no references."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from torch.nn import Parameter

from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.config.noise import NaturalNoiseConfig
from textattack_nmt.core.config.training import HardeningConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.engine.candidates import swaps_words
from textattack_nmt.runtime.pretrained import suppress_library_output
from textattack_nmt.storage.files import read_json, write_json
from textattack_nmt.storage.identity import (
    create_job_identity,
    hash_path_value,
    serialize_settings,
)
from textattack_nmt.storage.output_directory import initialize_output_directory, lock_directory
from textattack_nmt.storage.shards import get_worker_rank
from textattack_nmt.text.noise.loading import create_noise_generator
from textattack_nmt.text.protection import Protection
from textattack_nmt.training.attack import TrainingAttack, configure_training_attack
from textattack_nmt.training.case_folding import add_case_folding, has_case_folding, supports_case_folding
from textattack_nmt.training.checkpoints import CHECKPOINT_DIRECTORY, is_trained
from textattack_nmt.training.distillation import DistillationTrainer
from textattack_nmt.training.loop import create_schedule, create_training_arguments, run_trainer
from textattack_nmt.training.lora import add_adapters, save_merged_model
from textattack_nmt.training.noise_mix import create_training_mix
from textattack_nmt.training.optimizer import create_relative_optimizer, freeze_decoder, scale_update
from textattack_nmt.training.perturbation import SourcePerturber
from textattack_nmt.training.presets import DISTILLATION
from textattack_nmt.training.selection import CheckpointSelector
from textattack_nmt.workflows.detectors import load_detectors
from textattack_nmt.workflows.training.evaluation import Evaluation
from textattack_nmt.workflows.training.held_out import HeldOutPairs, select_held_out_pairs
from textattack_nmt.workflows.training.job import TrainingJob
from textattack_nmt.workflows.training.teacher import (
    Teacher,
    Victim,
    create_directions,
)
from textattack_nmt.wrappers.huggingface.base import TransformersVictim
from textattack_nmt.wrappers.huggingface.loading import wrap_loaded_model
from textattack_nmt.wrappers.loading import load_victim

TRAINING_RECORD = "distillation.json"
# Translating and checking a source costs a third of training on it once, so each is reused with other noise.
EPOCH_COUNT = 2
# The case folding rule takes its common words from this many sources.
MAX_CASE_SAMPLE = 100_000


@dataclass(frozen=True)
class Distillation:
    """Distils, selects a checkpoint, saves it, and compares it with the original. Each stage resumes."""

    job: TrainingJob
    attack: TrainingAttack
    noise_config: NaturalNoiseConfig
    config: HardeningConfig
    evaluation: Evaluation

    @cached_property
    def original(self) -> Victim:
        victim = load_victim(None, self.job.victim_config).backend
        if not isinstance(victim, TransformersVictim):
            raise InputError("a CTranslate2 model cannot be trained; pass the Transformers model as --model")
        return victim

    def _validate_attack(self) -> None:
        recipe = self.attack.recipe
        if recipe.config.side != "source":
            raise InputError("distillation edits the source only; --side target and both need --loss paper")
        # The teacher's translation would be wrong for the new word.
        if swaps_words(recipe.create_spec(self.original).candidates):
            raise InputError(
                f"recipe {recipe.name} swaps words, which changes the meaning; distillation needs --edit typo, "
                "char or natural, or pass references for --loss paper"
            )

    @cached_property
    def tokenizer(self) -> Any:
        """The student's tokenizer, which is saved with it."""
        model, tokenizer = self.original.model, self.original.tokenizer
        if self.config.keep_tokenizer or self.job.training.clean or not supports_case_folding(model, tokenizer):
            return tokenizer
        return add_case_folding(tokenizer, (pair.source for pair in islice(self.job.corpus, MAX_CASE_SAMPLE)))

    @cached_property
    def noise(self) -> NaturalNoiseConfig:
        language, folds_case = self.original.languages.source, has_case_folding(self.tokenizer)
        return create_training_mix(self.noise_config, language, self.config.from_audit, folds_case=folds_case)

    @cached_property
    def directions(self) -> list[Victim]:
        return create_directions(self.original, self.config)

    @cached_property
    def teacher(self) -> Teacher:
        """Its detectors use rules only, since their models would cost three times as much as the translations."""
        rules, detection = MeasureConfig(measure=("none",)), self.evaluation.detection
        detectors = [
            load_detectors(victim.languages, replace(detection, glossary=None) if index else detection, rules)
            for index, victim in enumerate(self.directions)
        ]
        return Teacher(self.directions, detectors)

    @cached_property
    def held_out(self) -> HeldOutPairs:
        return select_held_out_pairs(self.job.corpus, self.original, self.config.holdout)

    def run_job(self) -> None:
        # Everything that can reject an option runs before the directory is created.
        self._validate_attack()
        job, recipe, evaluation = self.job, self.attack.recipe, self.evaluation
        self.create_perturber(self.directions[0])
        scorer, test_pairs = evaluation.create_scorer(self.original.languages), self.held_out.test
        configs = (recipe.config, self.noise, job.training, self.config, evaluation.detection, evaluation.measures)
        identity = create_job_identity(
            "train",
            job.corpus.text_digest,
            self.original,
            *configs,
            recipe=hash_path_value(recipe.name),
            loss="distillation",
        )
        initialize_output_directory(job.output_directory, identity)
        if not is_trained(job.output_directory):
            self._train_student()
        settings = {"recipe": recipe.name, **serialize_settings(*configs), "loss": "distillation"}
        record = read_json(job.output_directory / TRAINING_RECORD)
        evaluation.write_report(test_pairs, scorer, settings, record, self.original)

    def create_perturber(self, student: Victim) -> SourcePerturber:
        config = self.attack.recipe.config
        protection = Protection.from_values(config.protect)
        typo_options = {name: getattr(config, name) for name in ("seed", "protect", "max_edits")}
        typos = configure_training_attack(typo_options, {"recipe": "typos", "rate": config.rate})
        return SourcePerturber(
            engine=self.attack.create_engine(student),
            typo_engine=typos.create_engine(student),
            noise=create_noise_generator(self.noise, student.languages.source, protection),
            clean_share=1.0 if self.job.training.clean else self.config.clean_share,
            search_share=self.config.search_share,
            typo_share=self.config.typo_share,
        )

    def create_trainer(self, examples: Any) -> DistillationTrainer:
        original, seed = self.original, self.attack.recipe.config.seed
        schedule = create_schedule(self.job.training, DISTILLATION, seed, original.model.device)
        # Under LoRA the frozen weights are shared with the teacher, and keep their precision.
        rank = self.job.training.lora_rank
        shared_weights = {
            id(weight): Parameter(weight.detach(), False) for weight in original.model.parameters() if rank
        }
        student = copy.deepcopy(original.model, shared_weights)
        model = add_adapters(student, rank, seed) if rank else student.float()
        if self.config.freeze == "decoder":
            freeze_decoder(student)
        victim = wrap_loaded_model(model, self.tokenizer, replace(original.config, decoder="transformers"))
        # Processes differ in their number of forward passes, so a buffer broadcast at each would deadlock.
        with suppress_library_output():
            return DistillationTrainer(
                model=model,
                args=create_training_arguments(self.job.output_directory, schedule, ddp_broadcast_buffers=False),
                train_dataset=examples,
                processing_class=self.tokenizer,
                optimizers=(create_relative_optimizer(model, schedule.learning_rate), None),
                teacher=original.model,
                tokenizers=[direction.translation_tokenizer for direction in create_directions(victim, self.config)],
                perturber=self.create_perturber(victim),
            )

    def _train_student(self) -> None:
        directory, training = self.job.output_directory, self.job.training
        example_count = (training.steps or DISTILLATION.steps) * (training.batch_size or DISTILLATION.batch_size)
        with lock_directory(directory):
            examples, source_count = self.teacher.store_examples(
                self.job.corpus,
                self.held_out,
                directory / CHECKPOINT_DIRECTORY / "teacher",
                max_count=example_count * get_worker_rank()[1] // EPOCH_COUNT,
                progress=self.job.progress,
            )
        development = self.teacher.create_examples(
            [pair.source for pair in self.held_out.development], keep_flagged=True
        )
        trainer = self.create_trainer(examples)
        selector = CheckpointSelector(trainer, development, self.config.max_clean_loss)
        trainer.add_callback(selector)

        def save_best_model() -> None:
            if trainer.is_world_process_zero():
                record = {
                    "training_sentences": source_count,
                    "flagged_sentences": source_count - sum(not direction for *_, direction in examples),
                    "preserved_languages": [victim.languages.target for victim in self.directions[1:]],
                    "folds_case": has_case_folding(self.tokenizer),
                    "history": selector.history,
                    "selected_step": selector.get_best_evaluation()["step"],
                }
                write_json(directory / TRAINING_RECORD, record)
                selector.restore_best_weights()
                scale_update(trainer.model, self.original.model, self.config.update_scale)
                save_merged_model(trainer, directory)

        run_trainer(trainer, directory, progress=self.job.progress, save_model=save_best_model)
