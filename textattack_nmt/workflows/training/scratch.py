"""``nmt-attack train`` without ``--model``: a victim, or the paper's LM pair."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from transformers import MarianTokenizer

from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import get_base_language
from textattack_nmt.corpus.reading import Corpus
from textattack_nmt.models.language_models import DIRECTIONS
from textattack_nmt.runtime.device import select_device
from textattack_nmt.runtime.pretrained import suppress_library_output
from textattack_nmt.storage.identity import create_job_identity
from textattack_nmt.storage.output_directory import initialize_output_directory, lock_directory
from textattack_nmt.training.checkpoints import is_trained
from textattack_nmt.training.examples import ExampleStore, iterate_text_pairs, store_pairs
from textattack_nmt.training.loop import create_schedule, run_trainer
from textattack_nmt.training.presets import PRESETS
from textattack_nmt.training.scratch import MAX_POSITIONS, create_lm_trainer, create_victim_trainer
from textattack_nmt.training.vocabulary import train_vocabulary
from textattack_nmt.workflows.training.job import TrainingJob


def train_from_scratch(job: TrainingJob, seed: int) -> None:
    corpus, config, output_directory = job.corpus, job.training, job.output_directory
    if not any(iterate_text_pairs(corpus)):
        raise InputError("training from scratch needs pairs with both a source and a reference")
    preset = PRESETS[config.preset]
    defaults = replace(preset, steps=preset.lm_steps) if config.task == "lm" else preset
    schedule = create_schedule(config, defaults, seed, select_device(job.victim_config.device))
    languages = {key: str(get_base_language(getattr(job.victim_config, key))) for key in ("src_lang", "tgt_lang")}
    identity = create_job_identity("train", corpus.text_digest, None, config, seed=seed, **languages)
    initialize_output_directory(output_directory, identity)
    with lock_directory(output_directory):
        texts = chain.from_iterable(iterate_text_pairs(corpus))
        tokenizer = train_vocabulary(texts, preset.vocabulary_size, output_directory, **languages)
    examples = _store_examples(corpus, tokenizer, config.task)
    with suppress_library_output():
        if config.task == "lm":
            for index, directory in enumerate(output_directory / direction for direction in DIRECTIONS):
                if not is_trained(directory):
                    trainer = create_lm_trainer(examples, tokenizer, preset, schedule, directory, reverse=bool(index))
                    run_trainer(trainer, directory, progress=job.progress)
        elif not is_trained(output_directory):
            trainer = create_victim_trainer(examples, tokenizer, preset, schedule, output_directory)
            run_trainer(trainer, output_directory, progress=job.progress)


def _store_examples(corpus: Corpus, tokenizer: MarianTokenizer, task: str) -> ExampleStore:
    """Store the pairs of ``corpus``, or for the task ``lm`` the texts of both sides."""

    def compute_length_ratios(texts: Sequence[str]) -> list[float]:
        return [len(ids) / (MAX_POSITIONS - 2) for ids in tokenizer.spm_source.encode(list(texts))]

    pairs = store_pairs(corpus, compute_length_ratios, compute_length_ratios)
    if task != "lm":
        return pairs
    return ExampleStore((text, length) for pair, length in zip(pairs, pairs.lengths, strict=True) for text in pair)
