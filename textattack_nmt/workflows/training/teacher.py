"""The data of distillation: the teacher's translations that no detector flags."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.training import HardeningConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import get_base_language
from textattack_nmt.core.progress import create_progress
from textattack_nmt.core.records import Detection, Pair, TranslationExample
from textattack_nmt.corpus.reading import Corpus
from textattack_nmt.detectors.suite import DetectorSuite
from textattack_nmt.metrics.scorer import has_critical_error, select_errors
from textattack_nmt.storage.files import encode_json_line, open_atomic
from textattack_nmt.training.examples import ExampleStore
from textattack_nmt.training.perturbation import DistillationExample
from textattack_nmt.workflows.training.held_out import HeldOutPairs, hash_text, iterate_valid_pairs
from textattack_nmt.wrappers.huggingface.base import TransformersVictim
from textattack_nmt.wrappers.huggingface.seq2seq import Seq2SeqVictim
from textattack_nmt.wrappers.huggingface.tokenizer import describe_model

SHARD_SIZE = 1024
# The examples of all preserved directions together, relative to those of the hardened one.
PRESERVED_SHARE = 0.15

type Victim = TransformersVictim[Any]


def create_directions(victim: Victim, config: HardeningConfig) -> list[Victim]:
    """Return ``victim``, and then the same model for each other target language that training must preserve."""
    languages = [language for language in config.keep_languages if language != "none"]
    if not config.keep_languages and isinstance(victim, Seq2SeqVictim) and victim.config.prefix is None:
        directions = (name.partition("-") for name in describe_model(victim.model, victim.tokenizer).task_prefixes)
        languages = [target for source, _, target in directions if source == victim.languages.source]
    return [victim] + [
        type(victim)(victim.model, victim.tokenizer, replace(victim.config, tgt_lang=language, prefix=None))  # type: ignore[call-arg]
        for language in languages
        if get_base_language(language) != victim.languages.target
    ]


def is_usable_translation(example: TranslationExample, detections: dict[str, Detection]) -> bool:
    is_complete = bool(example.translation.strip()) and not example.is_truncated
    return is_complete and not has_critical_error(select_errors(detections))


@dataclass(frozen=True)
class Teacher:
    """Translates in each of ``directions``. ``detectors`` has a suite for each of them."""

    directions: Sequence[Victim]
    detectors: Sequence[DetectorSuite]

    def create_examples(self, sources: Sequence[str], *, keep_flagged: bool = False) -> list[DistillationExample]:
        """Translate all ``sources`` in the first direction, and a share of them in each other one."""
        share = PRESERVED_SHARE / max(1, len(self.directions) - 1)
        examples = []
        for index, victim in enumerate(self.directions):
            texts = [source for source in sources if not index or hash_text(f"{index}\0{source}") < share]
            translations = victim.translate_batch(texts)
            ratios = victim.compute_length_ratios([item.text for item in translations], target=True)
            candidates = [
                TranslationExample(text, translation.text, is_truncated=translation.is_truncated)
                for text, translation, ratio in zip(texts, translations, ratios, strict=True)
                if ratio <= 1
            ]
            if not keep_flagged:
                detections = self.detectors[index].detect_errors(candidates)
                candidates = [
                    item for item, row in zip(candidates, detections, strict=True) if is_usable_translation(item, row)
                ]
            examples += [DistillationExample(item.source, item.translation, index) for item in candidates]
        return examples

    def store_examples(
        self, corpus: Corpus, held_out: HeldOutPairs, directory: Path, *, max_count: int, progress: bool
    ) -> tuple[ExampleStore, int]:
        """Return the training examples, and the number of sources that were translated.

        A corpus of more than ``max_count`` sources is sampled. ``directory`` keeps finished shards.
        """
        excluded = {pair.source for pair in (*held_out.development, *held_out.test)}
        share = max(max_count, SHARD_SIZE) / len(corpus)

        def sample_pairs() -> Iterator[Pair]:
            for pair in corpus:
                if pair.source not in excluded and hash_text(f"sample\0{pair.source}") < share:
                    yield Pair(pair.source)

        paths, source_count = [], 0
        directory.mkdir(parents=True, exist_ok=True)
        with create_progress(sum(1 for _ in sample_pairs()), label="teacher", enabled=progress) as progress_bar:
            for index, batch in enumerate(batched(sample_pairs(), SHARD_SIZE)):
                sources = [pair.source for pair in iterate_valid_pairs(batch, self.directions[0])]
                paths.append(path := directory / f"{index}.jsonl")
                if not path.exists():
                    with open_atomic(path) as file:
                        file.writelines(map(encode_json_line, self.create_examples(sources)))
                source_count += len(sources)
                progress_bar.update(len(batch))
        store = ExampleStore(item for path in paths for item in self._read_shard(path))
        if not store:
            raise InputError(
                f"the detectors flag all {source_count} translations of --model, so there is nothing to learn from; "
                "check the languages with `nmt-attack check`"
            )
        return store, source_count

    def _read_shard(self, path: Path) -> Iterator[tuple[list[Any], float]]:
        rows = [json.loads(line) for line in path.read_bytes().splitlines()]
        return zip(rows, self.directions[0].compute_length_ratios([row[1] for row in rows], target=True), strict=True)
