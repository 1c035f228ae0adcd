"""The CPU time of each kind of training step, against a clean fine-tuning step of the whole model.

    python benchmarks/training_step.py MODEL SRC_LANG TGT_LANG SOURCE REFERENCE [KIND...]

Every kind runs on the same batches of median length, optimiser included. The first batch is not timed.
"""

import sys
import tempfile
import time
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.config.noise import NaturalNoiseConfig
from textattack_nmt.core.config.training import HardeningConfig, TrainConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.corpus.reading import Corpus, read_corpus
from textattack_nmt.training.attack import configure_training_attack
from textattack_nmt.training.examples import iterate_text_pairs
from textattack_nmt.training.fine_tuning import create_fine_tuning_trainer
from textattack_nmt.training.loop import create_schedule
from textattack_nmt.training.presets import FINE_TUNING
from textattack_nmt.workflows.training.distillation import Distillation
from textattack_nmt.workflows.training.evaluation import Evaluation
from textattack_nmt.workflows.training.job import TrainingJob
from textattack_nmt.workflows.training.workflow import DEFAULT_SEARCH
from textattack_nmt.wrappers.loading import load_victim

BATCH_SIZE, BATCH_COUNT = 32, 4
ATTACKS = {"lm": {}, "char": {"edit": "char"}, "typos": {"recipe": "typos"}}


def create_trainer(kind: str, config: VictimConfig, corpus: Corpus, directory: Path) -> Any:
    if kind == "distillation":
        job = TrainingJob(config, corpus, TrainConfig(), directory, progress=False)
        configs = (NaturalNoiseConfig(), HardeningConfig(), Evaluation(job, 1, DetectorConfig(), MeasureConfig()))
        return Distillation(job, configure_training_attack({}, DEFAULT_SEARCH), *configs).create_trainer([])
    victim: Any = load_victim(None, config).backend
    schedule = create_schedule(TrainConfig(), FINE_TUNING, 0, victim.model.device)
    attack = None if kind == "clean" else configure_training_attack(ATTACKS[kind])
    return create_fine_tuning_trainer(victim, victim.model, [], attack, schedule, directory)


def time_step(trainer: Any, batch: Any) -> float:
    start_time = time.process_time()
    trainer.training_step(trainer.model, trainer.data_collator(list(batch)))
    trainer.accelerator.clip_grad_norm_(trainer.model.parameters(), trainer.args.max_grad_norm)
    trainer.optimizer.step()
    trainer.optimizer.zero_grad()
    return time.process_time() - start_time


def run_benchmark(model: str, src_lang: str, tgt_lang: str, source: str, reference: str, *kinds: str) -> None:
    config = VictimConfig(model=model, src_lang=src_lang, tgt_lang=tgt_lang)
    corpus = read_corpus(DataConfig(source=source, reference=(reference,), limit=2000), src_lang, tgt_lang)
    pairs = sorted(iterate_text_pairs(corpus), key=lambda pair: len(pair[0]) + len(pair[1]))
    batches = list(batched(pairs[len(pairs) // 2 :], BATCH_SIZE))[: 1 + BATCH_COUNT]
    seconds = {}
    for kind in ("clean", *(kinds or ("distillation", "lm", "char", "typos"))):
        with tempfile.TemporaryDirectory() as directory:
            trainer = create_trainer(kind, config, corpus, Path(directory))
            # Trainer does these three things only inside train().
            trainer.create_optimizer()
            trainer.accelerator.prepare_model(trainer.model)
            trainer.current_gradient_accumulation_steps = 1
            seconds[kind] = sum(list(map(partial(time_step, trainer), batches))[1:]) / BATCH_COUNT
        print(f"{kind}: {seconds[kind]:.2f} s, {seconds[kind] / seconds['clean']:.2f} x a clean step", flush=True)


if __name__ == "__main__":
    run_benchmark(*sys.argv[1:])
