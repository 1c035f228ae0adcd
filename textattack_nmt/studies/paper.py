"""``nmt-attack study``: Zeng & Xiong's study, on any model and data."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.config.training import StudyConfig, TrainConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.victim import Capability
from textattack_nmt.corpus.reading import Corpus, read_corpus
from textattack_nmt.engine.recipe import configure_recipe
from textattack_nmt.metrics.scorer import RowScorer
from textattack_nmt.report.study import write_study_report
from textattack_nmt.storage.files import write_json
from textattack_nmt.storage.identity import create_job_identity, serialize_settings
from textattack_nmt.storage.output_directory import create_summary_header, initialize_output_directory
from textattack_nmt.studies.cells import ModelEvaluator
from textattack_nmt.studies.positions import POSITION_CELLS, summarize_positions
from textattack_nmt.studies.table2 import ATTACKS, Table2
from textattack_nmt.studies.tasks import run_shared_tasks
from textattack_nmt.training.attack import configure_training_attack
from textattack_nmt.workflows.options import split_options
from textattack_nmt.workflows.training.job import TrainingJob
from textattack_nmt.wrappers.huggingface.seq2seq import Seq2SeqVictim
from textattack_nmt.wrappers.loading import get_languages, load_victim

# The study sets these itself.
FIXED_OPTIONS = ("recipe", "side", "anchor", "target_rate", "query_budget", "protect", "clean", "task", "preset")


def study(
    model: str | os.PathLike[str],
    pairs: Iterable[Any] | None = None,
    *,
    out: str | os.PathLike[str],
    progress: bool = True,
    **options: Any,
) -> dict[str, Any]:
    """Measure the paper's tables and figures on ``model``, and return the contents of ``study.json``.

    Args:
        model: A Hugging Face encoder-decoder or decoder-only model, by name or directory.
        pairs: ``(source, reference)`` tuples or dataset rows. Or name files with ``source=`` or ``data=``.
        out: The output directory. Processes that run the same study share it and its work.
        progress: Whether to show progress on stderr.
        **options: The options of ``nmt-attack study``, with underscores.
    """
    if fixed_names := [name for name in FIXED_OPTIONS if options.get(name) not in (None, False)]:
        raise InputError(f"the study sets {', '.join(fixed_names)} itself")
    victim_config, data, measures, config, training, attack_options = split_options(
        options | {"model": model}, VictimConfig, DataConfig, MeasureConfig, StudyConfig, TrainConfig
    )
    if victim_config.guard:
        raise InputError("--guard does not apply to study, which reads the model's gradients")
    languages, output_directory = get_languages(None, victim_config), Path(out)
    corpus, training_corpus = read_corpus(data, *languages, pairs), _read_training_corpus(config, data, languages)
    if not model or not any(pair.usable_references and not pair.validation_error for pair in corpus):
        raise InputError("the study needs a --model, and sentences with references")
    attack_options["protect"] = "none"  # The paper's swaps are unrestricted.
    attack_config = configure_recipe("attention", attack_options).config
    attack_config = replace(attack_config, target_rate=attack_config.rate)
    victim = load_victim(None, victim_config)
    if Capability.GRADIENTS not in victim.capabilities:
        raise InputError("the study reads gradients and attention, so it needs a Transformers --model")
    if training_corpus and not isinstance(victim.backend, Seq2SeqVictim):
        raise InputError("Table 2 trains an encoder-decoder; omit the training data for a decoder-only model")
    evaluator = ModelEvaluator(
        load_victim=lambda: victim,
        pairs=list(corpus),
        options=serialize_settings(attack_config),
        seeds=range(attack_config.seed, attack_config.seed + config.seeds),
        scorer=RowScorer(victim.languages, MeasureConfig(bleu_tokenizer=measures.bleu_tokenizer)),
        directory=output_directory / "cells" / "victim",
    )
    identity = create_job_identity(
        "study", corpus.text_digest, victim, attack_config, bleu_tokenizer=measures.bleu_tokenizer
    )
    initialize_output_directory(output_directory, identity)
    tasks: dict[str, Callable[[], None]] = {
        f"{cell.name}-{seed}": partial(evaluator.measure_cell, cell, seed)
        for cell in POSITION_CELLS
        for seed in evaluator.seeds
    }
    table2 = None
    if training_corpus:
        measures = replace(measures, measure=measures.measure or ("bertscore",))
        scorer = RowScorer(victim.languages, measures, device=victim_config.device)
        directory = output_directory / "cells" / "table2"
        identity = create_job_identity("study", training_corpus.text_digest, None, measures, training)
        initialize_output_directory(directory, identity)
        table2 = Table2(
            evaluator=replace(evaluator, scorer=scorer, directory=directory),
            job=TrainingJob(victim_config, training_corpus, training, output_directory / "models", progress),
            # Training uses Cheng et al.'s rates, whatever the rate of the evaluation.
            attacks={
                name: configure_training_attack(attack_options | {"recipe": name, "rate": None}) for name in ATTACKS
            },
        )
        tasks = table2.create_tasks() | tasks
    run_shared_tasks(tasks, output_directory / ".locks", sentence_count=len(corpus), progress=progress)
    summary: dict[str, Any] = {
        **create_summary_header(serialize_settings(attack_config, data, config, victim=victim)),
        "signature": evaluator.scorer.get_signatures(corpus.references)["bleu"],
        "sentences": len(corpus),
        **summarize_positions(evaluator),
    }
    if table2:
        summary["table2"], claims = table2.summarize_table()
        summary["claims"] += claims
        summary["settings"] |= serialize_settings(training, measures)
    write_study_report(output_directory, f"study: {victim.describe_victim()}", summary)
    write_json(output_directory / "study.json", summary)
    return summary


def _read_training_corpus(
    config: StudyConfig, data: DataConfig, languages: tuple[str | None, str | None]
) -> Corpus | None:
    if not (config.train_source or config.train_reference or config.train_data):
        return None
    layout = {key: getattr(data, key) for key in ("encoding", "source_column", "reference_column", "header", "format")}
    files = {"source": config.train_source, "reference": config.train_reference, "data": config.train_data}
    corpus = read_corpus(DataConfig.from_mapping(layout | files), *languages)
    if not corpus.references:
        raise InputError("the training data needs references (--train-reference)")
    return corpus
