"""``nmt-attack augment``: noisy variants of parallel text."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair, apply_edits, replace_line_breaks
from textattack_nmt.core.victim import BaseVictim, NullVictim
from textattack_nmt.corpus.reading import read_corpus
from textattack_nmt.engine.attack import Engine, get_attack_capabilities
from textattack_nmt.engine.direct_noise import perturb_directly
from textattack_nmt.engine.recipe import ConfiguredRecipe, RecipeLike, configure_recipe
from textattack_nmt.storage.files import open_atomic
from textattack_nmt.storage.identity import create_job_identity, hash_path_value
from textattack_nmt.storage.output_directory import initialize_output_directory
from textattack_nmt.storage.shards import ShardedJob, create_shard_layout
from textattack_nmt.workflows.options import split_options
from textattack_nmt.workflows.parallel import select_task_map
from textattack_nmt.wrappers.loading import ModelLike, get_languages, load_victim

NOISE_SHARD_SIZE, MODEL_SHARD_SIZE, SEARCH_SHARD_SIZE = 2048, 256, 32
# Model-free noise is pure Python, so only processes spread it over the cores. They pay off from this many lines.
PARALLEL_LINE_COUNT = 32_768
# Few enough that their objects stay in the processor's cache.
NOISE_BATCH_SIZE = 64


def create_augmentation_engine(model: ModelLike, victim_config: VictimConfig, recipe: ConfiguredRecipe) -> Engine:
    """Load the victim only if ``recipe`` requires one."""
    config = replace(recipe.config, side="source")
    victim: BaseVictim = NullVictim(victim_config)
    if get_attack_capabilities(recipe.create_spec(victim), "source"):
        if not _has_victim(model, victim_config):
            raise InputError(f"{recipe.name} needs a --model; --recipe typos or natural makes noise without one")
        victim = load_victim(model, victim_config)
    return Engine(victim, recipe.create_spec(victim), config)


def _has_victim(model: ModelLike, config: VictimConfig) -> bool:
    return bool(model or config.get_backend_name())


def configure_augmentation(
    recipe: RecipeLike, options: dict[str, Any], model: ModelLike, victim_config: VictimConfig
) -> ConfiguredRecipe:
    """Without a victim, ``recipe`` defaults to ``natural``."""
    if options.get("side") not in (None, "source"):
        raise InputError("augmentation leaves references untouched, so --side can only be source")
    return configure_recipe(recipe or (None if _has_victim(model, victim_config) else "natural"), options)


def create_source_variants(
    engine: Engine, pairs: Sequence[Pair], variant_count: int, first_step: int = 0
) -> list[list[str]]:
    """Return each pair's source under ``variant_count`` independent draws, which share one backward pass."""
    clean_outputs = engine.compute_clean_outputs(pairs) if variant_count > 1 else None
    variants: list[list[str]] = [[] for _ in pairs]
    for step in range(first_step, first_step + variant_count):
        edit_sets = perturb_directly(engine, pairs, step)
        if edit_sets is None:
            edit_sets = [edits for edits, _ in engine.perturb_pairs(pairs, step=step, clean_outputs=clean_outputs)]
        for pair, pair_variants, edits in zip(pairs, variants, edit_sets, strict=True):
            pair_variants.append(apply_edits(pair.source, edits))
    return variants


def _create_records(
    engine: Engine, variant_count: int, reference_count: int, batch_size: int, _: int, pairs: list[Pair]
) -> list[list[str]]:
    """Return, for each batch of ``pairs``, the text that it adds to the source file and to each reference file."""
    records = []
    for batch in batched(pairs, batch_size):
        columns = [[text for variants in create_source_variants(engine, batch, variant_count) for text in variants]]
        for index in range(reference_count):
            texts = [pair.references[index] if index < len(pair.references) else "" for pair in batch]
            columns.append([text for text in texts for _ in range(variant_count)])
        records.append(["\n".join(map(replace_line_breaks, column)) + "\n" for column in columns])
    return records


def _count_pairs(variant_count: int, records: list[list[str]]) -> int:
    return sum(record[0].count("\n") for record in records) // variant_count


def augment_corpus(
    model: ModelLike = None,
    pairs: Iterable[Any] | None = None,
    *,
    out: str | os.PathLike[str],
    recipe: RecipeLike = None,
    variants: int = 1,
    progress: bool = True,
    **options: Any,
) -> int:
    """Write ``source.txt`` and ``reference.txt``, and return their number of lines.

    Args:
        model: The victim, as for ``attack_corpus``, if the recipe needs one.
        pairs: The sentences, as for ``attack_corpus``.
        out: The output directory.
        recipe: A recipe's name, ``FILE.py`` or class. The default is ``attention``, or ``natural`` without a victim.
        variants: The number of lines written for each pair.
        progress: Whether to show progress on stderr.
        **options: The options of ``nmt-attack augment``, with underscores.
    """
    if variants < 1:
        raise InputError(f"--variants must be at least 1, not {variants}")
    victim_config, data, recipe_options = split_options(options, VictimConfig, DataConfig)
    configured = configure_augmentation(recipe, recipe_options, model, victim_config)
    corpus, output_directory = read_corpus(data, *get_languages(model, victim_config), pairs), Path(out)
    engine = create_augmentation_engine(model, victim_config, configured)
    is_model_free = not engine.capabilities and not hasattr(engine.spec.candidates, "models")
    size = NOISE_SHARD_SIZE if is_model_free else SEARCH_SHARD_SIZE if engine.is_iterative else MODEL_SHARD_SIZE
    identity = create_job_identity(
        "augment",
        corpus.text_digest,
        engine.victim,
        engine.config,
        recipe=hash_path_value(configured.name),
        variants=variants,
    )
    manifest = initialize_output_directory(
        output_directory, identity, create_details=partial(create_shard_layout, size)
    )
    job = ShardedJob(
        output_directory=output_directory,
        items=corpus,
        layout=manifest["shards"],
        final_file="source.txt",
        count_items=partial(_count_pairs, variants),
        progress=progress,
        label="augment",
    )
    names = ["source.txt", *(f"reference{n if n > 1 else ''}.txt" for n in range(1, corpus.references + 1))]

    def write_outputs(shards: Iterator[list[list[str]]]) -> None:
        with ExitStack() as stack:  # Closed in reverse order, so that source.txt appears last.
            files = [stack.enter_context(open_atomic(output_directory / name)) for name in names]
            for record in (record for records in shards for record in records):
                for file, text in zip(files, record, strict=True):
                    file.write(text)

    if not job.is_finished:
        engine.fit_corpus(corpus)
        batch_size = NOISE_BATCH_SIZE if is_model_free else size
        # The classes of a user's file cannot be imported in another process.
        has_user_code = any(".py" in name for name in (configured.name, *getattr(engine.config, "noise", ())))
        is_parallel = is_model_free and not has_user_code and len(corpus) * variants > PARALLEL_LINE_COUNT
        job.process_shards(
            partial(_create_records, engine, variants, corpus.references, batch_size), select_task_map(is_parallel)
        )
    job.finalize_job(write_outputs)
    return len(corpus) * variants
