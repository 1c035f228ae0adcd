"""Trains the models of docs/reproduction.md on the Kyoto corpus, each for a fixed time.

    python benchmarks/kyoto_pretraining.py en-ja|ja-en|forward|backward MINUTES

The working directory holds kyoto-en-ja/. Train en-ja first, since the other models start from its weights.
An hour of CPU is about one epoch, so the loop uses no dropout, the Muon optimizer and a sampled softmax.
"""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from muon import Muon

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.corpus.reading import read_corpus
from textattack_nmt.models.language_models import DIRECTIONS
from textattack_nmt.runtime.device import create_padding_mask, pad_sequences, select_device
from textattack_nmt.storage.files import write_json
from textattack_nmt.training.examples import iterate_text_pairs
from textattack_nmt.training.presets import PRESETS
from textattack_nmt.training.scratch import create_language_model, create_victim_model
from textattack_nmt.training.vocabulary import EOS_ID, PAD_ID, train_vocabulary

PRESET = replace(PRESETS["small"], vocabulary_size=8000, dropout=0.0, learning_rate=4e-3)
BATCH_TOKENS, MAX_TOKENS, WARMUP_STEPS = 5000, 100, 60
NEGATIVE_COUNT = 512
# The last part of the time, in which the learning rate falls to zero.
DECAY_SHARE = 0.6

# The token ids of a source and its target, or of one text for a language model.
type Example = tuple[list[int], ...]


def iterate_batches(examples: list[Example]) -> Iterator[list[Example]]:
    """Yield batches of about ``BATCH_TOKENS`` tokens and similar lengths, epoch after epoch."""
    random = np.random.default_rng(0)
    lengths = np.array([list(map(len, example)) for example in examples])
    while True:
        order = np.lexsort((random.random(len(lengths)), lengths[:, -1], lengths[:, 0] // 3))
        order = order[lengths[order].max(1) <= MAX_TOKENS]
        boundaries = np.flatnonzero(np.diff(lengths[order].sum(1).cumsum() // BATCH_TOKENS)) + 1
        batches = np.split(order, boundaries)
        for batch_index in random.permutation(len(batches)):
            yield [examples[index] for index in batches[batch_index]]


def compute_loss(model: Any, batch: list[Example]) -> torch.Tensor:
    """Return the cross-entropy, with the normaliser estimated from the batch's tokens and a sample of the others."""
    device, targets = model.device, [example[-1] for example in batch]
    start_id = PAD_ID if model.config.is_encoder_decoder else EOS_ID
    inputs = {"input_ids": pad_sequences([[start_id, *ids[:-1]] for ids in targets], PAD_ID, device)}
    if model.config.is_encoder_decoder:
        sources = [example[0] for example in batch]
        inputs = {
            "input_ids": pad_sequences(sources, PAD_ID, device),
            "attention_mask": create_padding_mask(sources, device),
            "decoder_input_ids": inputs["input_ids"],
        }
    states = model.base_model(**inputs, use_cache=False).last_hidden_state[create_padding_mask(targets, device).bool()]
    present, labels = torch.tensor(list(chain.from_iterable(targets)), device=device).unique(return_inverse=True)
    embeddings = model.get_output_embeddings().weight
    absent = torch.ones(len(embeddings), device=device).index_fill(0, present, 0)
    columns = torch.cat([present, absent.multinomial(NEGATIVE_COUNT)])
    bias = absent[columns] * (absent.sum() / NEGATIVE_COUNT).log()
    return torch.nn.functional.cross_entropy(torch.nn.functional.linear(states, embeddings[columns], bias), labels)


def train_model(model: Any, examples: list[Example], seconds: float) -> dict[str, Any]:
    optimizer, losses, example_count, start_time = Muon(model.train(), 0), [], 0, time.monotonic()
    for step, batch in enumerate(iterate_batches(examples), 1):
        if (remaining_share := 1 - (time.monotonic() - start_time) / seconds) <= 0:
            break
        loss = compute_loss(model, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for group in optimizer.param_groups:
            group["lr"] = PRESET.learning_rate * min(1, step / WARMUP_STEPS, remaining_share / DECAY_SHARE)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        example_count += len(batch)
        if step % 50 == 0:
            print(f"step {step}, {example_count} examples, {remaining_share:.0%} left: {np.mean(losses[-50:]):.3f}")
    return {"steps": len(losses), "examples": example_count, "loss": float(np.mean(losses[-100:])), "seconds": seconds}


def create_model(name: str, vocabulary_size: int) -> Any:
    """ja-en starts from en-ja. The LMs start from its embeddings."""
    device = select_device()
    model = create_victim_model(vocabulary_size, PRESET, device)
    if name != "en-ja":
        model.load_state_dict(type(model).from_pretrained("en-ja").state_dict())
    if name in DIRECTIONS:
        embeddings, model = model.get_input_embeddings(), create_language_model(vocabulary_size, PRESET, device)
        model.get_input_embeddings().load_state_dict(embeddings.state_dict())
        model.transformer.drop.p = 0
    return model.to(device)


def run_pretraining(name: str, minutes: str) -> None:
    torch.manual_seed(0)
    src_lang, tgt_lang = ("en", "ja") if name in DIRECTIONS else name.split("-")
    pairs = list(iterate_text_pairs(read_corpus(DataConfig(data="kyoto-en-ja/train.tsv"), src_lang, tgt_lang)))
    (vocabulary_directory := Path("vocabulary")).mkdir(exist_ok=True)
    texts = chain.from_iterable(pairs[::8])
    tokenizer = train_vocabulary(texts, PRESET.vocabulary_size, vocabulary_directory, src_lang="en", tgt_lang="ja")
    tokenizer.init_kwargs |= {"source_lang": src_lang, "target_lang": tgt_lang}
    tokenizer.source_lang, tokenizer.target_lang = src_lang, tgt_lang
    directory = Path("lm" if name in DIRECTIONS else name)
    tokenizer.save_pretrained(directory)
    encode = tokenizer.spm_source.encode
    sides = [encode(list(side), add_eos=True, reverse=name == "backward") for side in zip(*pairs, strict=True)]
    examples = list(zip(chain(*sides)) if name in DIRECTIONS else zip(*sides, strict=True))
    model = create_model(name, len(tokenizer))
    summary = train_model(model, examples, 60 * float(minutes))
    model.save_pretrained(directory := directory / name if name in DIRECTIONS else directory)
    write_json(directory / "pretraining.json", summary)


if __name__ == "__main__":
    run_pretraining(*sys.argv[1:])
