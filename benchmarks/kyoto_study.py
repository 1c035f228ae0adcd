"""The jobs behind docs/reproduction.md, on the models of ``kyoto_pretraining.py``.

    python benchmarks/kyoto_study.py study en-ja|ja-en
    python benchmarks/kyoto_study.py ablation NAME
    python benchmarks/kyoto_study.py oracle
    python benchmarks/kyoto_study.py schedule PAIR_COUNT

The working directory holds those models, kyoto-en-ja/ and tanaka/. Results go to results/.
The environment variables STEPS and EPOCHS apply to an ablation and its control.
"""

import os
import sys
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import torch
from muon import Muon
from prepare_corpora import SUBSET_STRIDE

from textattack_nmt import study, train
from textattack_nmt.core.config.attack import SemanticConfig
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.config.training import TrainConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.records import Edits, LanguagePair, Pair, Row, apply_edits
from textattack_nmt.corpus.reading import Corpus, read_corpus
from textattack_nmt.engine.candidates.word_forms import WordFormGenerator
from textattack_nmt.engine.constraints.base import EditConstraint
from textattack_nmt.engine.constraints.semantic import SemanticConstraint
from textattack_nmt.metrics.accumulator import compute_figures
from textattack_nmt.metrics.bootstrap import average_runs, summarize_samples
from textattack_nmt.metrics.scorer import RowScorer
from textattack_nmt.recipes.zeng_xiong_2021 import AttentionZengXiong2021
from textattack_nmt.storage.files import write_json
from textattack_nmt.training.attack import configure_training_attack
from textattack_nmt.training.checkpoints import is_trained
from textattack_nmt.training.examples import iterate_text_pairs, store_pairs
from textattack_nmt.training.fine_tuning import create_fine_tuning_trainer
from textattack_nmt.training.loop import create_schedule, run_trainer
from textattack_nmt.training.presets import PRESETS
from textattack_nmt.training.scratch import create_victim_model
from textattack_nmt.training.vocabulary import train_vocabulary
from textattack_nmt.workflows.training.evaluation import accumulate_scores, create_engine
from textattack_nmt.wrappers.loading import load_victim

DEFAULT_STEPS, EPOCHS = 160, int(os.environ.get("EPOCHS", 1))
SEEDS, SENTENCES = int(os.environ.get("SEEDS", 3)), int(os.environ.get("SENTENCES", 500))
STEPS, SCHEDULE_STEPS = int(os.environ.get("STEPS", DEFAULT_STEPS)), int(os.environ.get("SCHEDULE_STEPS", 800))
FINE_TUNING = {"steps": STEPS, "batch_size": 32, "learning_rate": 3e-4, "save_steps": 10**6}
EN_JA = {"src_lang": "en", "tgt_lang": "ja"}
TEST, SUBSET = "kyoto-en-ja/test.tsv", "kyoto-en-ja/subset.tsv"
TANAKA_TRAIN = "tanaka/train.tsv"
TANAKA_PRESET = replace(PRESETS["small"], vocabulary_size=3000, hidden_size=96, feed_forward_size=384)
SCORER = RowScorer(LanguagePair("en", "ja"), MeasureConfig(measure=("none",)))

type Figures = dict[str, Any]


class WordMeaningConstraint(SemanticConstraint):
    """Grades each swap, and omits the check of the whole sentence, which would take most of the training time."""

    check_edit_sets = EditConstraint.check_edit_sets


class MeaningFiltered(AttentionZengXiong2021):
    """The paper's attack with the candidates and the word-level meaning constraint of ``cascade``."""

    def create_spec(self, victim: Any, config: Any) -> Any:
        constraint = WordMeaningConstraint(SemanticConfig(entailment="none"), config.lm)
        candidates = WordFormGenerator(config.lm, config.candidate_count, show_words=True)
        return replace(super().create_spec(victim, config), candidates=candidates, constraints=[constraint])


PAPER = {"recipe": "attention", "lm": "lm", "protect": "none"}
MEANING = PAPER | {"recipe": MeaningFiltered}
FLIPS = {"recipe": "attention", "edit": "char", "protect": "none"}
NOISE_ATTACKS = {"flips": FLIPS, "typos": {"recipe": "typos"}, "natural": {"recipe": "natural"}}
# Name: (options of training, the attacks that evaluate it).
ABLATIONS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "paper": (PAPER, {"lm-pair": PAPER}),
    "meaning": (MEANING | {"side": "source", "rate": 0.15}, {"meaning": MEANING}),
    "flips": (FLIPS | {"side": "source"}, NOISE_ATTACKS),
}
# Name: (dropout, the attack of each half of training).
SCHEDULES = {
    "control": (0.0, (None, None)),
    "fine-tuned": (0.0, (None, PAPER)),
    "from-start": (0.0, (PAPER, PAPER)),
    "dropout": (0.1, (None, None)),
}


def run_study(name: str) -> None:
    src_lang, tgt_lang = name.split("-")
    table2 = {"train_data": SUBSET, "measure": "none", **FINE_TUNING} if name == "en-ja" else {}
    options = {"src_lang": src_lang, "tgt_lang": tgt_lang, "lm": "lm", "seeds": SEEDS, "limit": SENTENCES}
    write_result(f"study-{name}", study(name, data=TEST, out=f"study-{name}", **options, **table2))


def read_test_pairs(path: str = TEST) -> list[Pair]:
    return list(read_corpus(DataConfig(data=path, limit=SENTENCES), "en", "ja"))


def attack_model(model: str, pairs: list[Pair], attack: dict[str, Any]) -> list[list[Row]]:
    """Return the rows of each seed."""
    victim, runs, outputs = load_victim(model, VictimConfig(**EN_JA)), [], None
    for seed in range(SEEDS):
        engine = create_engine(victim, attack | {"seed": seed}, SCORER)
        outputs = outputs or engine.compute_clean_outputs(pairs)
        runs.append(engine.attack_pairs(pairs, clean_outputs=outputs))
    return runs


def score_runs(runs: list[list[Row]]) -> Figures:
    bootstraps = [accumulate_scores(rows, SCORER).bootstrap for rows in runs]
    return compute_figures(average_runs(bootstraps).totals, SCORER.metrics)


def measure_model(model: str, attack: dict[str, Any], data: str = TEST) -> Figures:
    return score_runs(attack_model(model, read_test_pairs(data), attack))


def translate_runs(model: str, runs: list[list[Row]], edit_sets: list[list[Edits]]) -> Figures:
    """Score ``model`` on the sources of ``runs``, with ``edit_sets`` in place of their edits."""
    victim, new_runs = load_victim(model, VictimConfig(**EN_JA)), []
    clean = victim.translate_batch([row.source for row in runs[0]])
    for rows, edits in zip(runs, edit_sets, strict=True):
        texts = [" ".join(apply_edits(row.source, items).split()) for row, items in zip(rows, edits, strict=True)]
        translations = zip(rows, clean, victim.translate_batch(texts), strict=True)
        new_runs.append([row.add_translations(*pair) for row, *pair in translations])
    return score_runs(new_runs)


def compare_figures(trained: dict[str, Any], control: dict[str, Any]) -> dict[str, Any]:
    gain = trained["adversarial.bleu"] - control["adversarial.bleu"]
    return {
        **{
            name: {key: summarize_samples(samples) for key, samples in figures.items()}
            for name, figures in (("trained", trained), ("control", control))
        },
        "gain": summarize_samples(gain),
        "clean_change": summarize_samples(trained["clean.bleu"] - control["clean.bleu"]),
        "share_won_back": summarize_samples(100 * gain / (control["clean.bleu"] - control["adversarial.bleu"])),
    }


def run_ablation(name: str) -> None:
    options, attacks = ABLATIONS[name]
    # For the default STEPS and EPOCHS, these are the pairs of SUBSET.
    corpus = read_corpus(DataConfig(data="kyoto-en-ja/train.tsv"), "en", "ja")
    stride, suffix = max(1, SUBSET_STRIDE * DEFAULT_STEPS * EPOCHS // STEPS), f"{STEPS}x{EPOCHS}"
    pairs = list(islice(iterate_text_pairs(corpus), 0, None, stride))
    common = {"loss": "paper", "holdout": 1, "measure": "none", **EN_JA, **FINE_TUNING}
    train("en-ja", pairs, out=(control := f"control-{suffix}"), clean=True, **common)
    train("en-ja", pairs, out=(model := f"ablation-{name}-{suffix}"), **common | options)
    figures = {key: [measure_model(item, attack) for item in (model, control)] for key, attack in attacks.items()}
    write_result(model, {key: compare_figures(*pair) for key, pair in figures.items()})


def run_oracle() -> None:
    """Measure what no training is needed for: knowing the swapped words, and facing another model's examples."""
    runs = attack_model("en-ja", read_test_pairs(), PAPER)
    edit_sets = [[row.edits for row in rows] for rows in runs]
    deletions = [[tuple(edit._replace(new="") for edit in row.edits) for row in rows] for rows in runs]
    victim = score_runs(runs)
    results = {"deletion": compare_figures(translate_runs("en-ja", runs, deletions), victim)}
    for name in ("control", "train-attention"):
        results[f"transfer-{name}"] = compare_figures(
            translate_runs(f"study-en-ja/models/{name}", runs, edit_sets), victim
        )
    write_result("oracle", results)


def train_stage(corpus: Corpus, initial: str, name: str, attack: dict[str, Any] | None, seed: int) -> str:
    """Train ``initial`` on ``corpus`` for half of ``SCHEDULE_STEPS``. AdamW alone needs far more steps."""
    if not is_trained(directory := Path(name)):
        victim = load_victim(initial, VictimConfig(decoder="transformers", **EN_JA)).backend
        pairs = store_pairs(corpus, victim.compute_length_ratios, partial(victim.compute_length_ratios, target=True))
        config = TrainConfig(steps=SCHEDULE_STEPS // 2, batch_size=64, learning_rate=4e-3, save_steps=10**6)
        schedule = create_schedule(config, TANAKA_PRESET, seed, victim.model.device)
        training_attack = configure_training_attack(attack | {"seed": seed}) if attack else None
        trainer = create_fine_tuning_trainer(victim, victim.model, pairs, training_attack, schedule, directory)
        trainer.optimizer = Muon(victim.model, schedule.learning_rate)
        run_trainer(trainer, directory)
    return name


def create_tanaka_model(directory: Path, dropout: float) -> None:
    texts = chain.from_iterable(iterate_text_pairs(read_corpus(DataConfig(data=TANAKA_TRAIN), "en", "ja")))
    directory.mkdir(exist_ok=True)
    tokenizer = train_vocabulary(texts, TANAKA_PRESET.vocabulary_size, directory, **EN_JA)
    torch.manual_seed(0)
    model = create_victim_model(len(tokenizer), replace(TANAKA_PRESET, dropout=dropout), torch.device("cpu"))
    model.save_pretrained(directory)


def run_schedule(pair_count: str) -> None:
    """Train a small model on the first ``pair_count`` pairs of Tanaka, with each of ``SCHEDULES``."""
    corpus, figures = read_corpus(DataConfig(data=TANAKA_TRAIN, limit=int(pair_count)), "en", "ja"), {}
    initial_models = {dropout: f"tanaka-{pair_count}-{dropout}" for dropout, _ in SCHEDULES.values()}
    for dropout, model in initial_models.items():
        create_tanaka_model(Path(model), dropout)
    for name, (dropout, attacks) in SCHEDULES.items():
        model = initial_models[dropout]
        for seed, attack in enumerate(attacks):
            model = train_stage(corpus, model, f"{model}-{'adversarial' if attack else 'clean'}", attack, seed)
        figures[name] = measure_model(model, PAPER, "tanaka/test.tsv")
    control = figures.pop("control")
    write_result(f"schedule-{pair_count}", {name: compare_figures(item, control) for name, item in figures.items()})


def write_result(name: str, result: Any) -> None:
    Path("results").mkdir(exist_ok=True)
    write_json(Path("results", f"{name}.json"), result)


if __name__ == "__main__":
    jobs = {"study": run_study, "ablation": run_ablation, "oracle": run_oracle, "schedule": run_schedule}
    jobs[sys.argv[1]](*sys.argv[2:])
