"""A victim, or the paper's left-to-right and right-to-left LMs, trained from a parallel corpus."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import sentencepiece
import torch
from transformers import (
    GPT2Config,
    GPT2LMHeadModel,
    MarianConfig,
    MarianMTModel,
    MarianTokenizer,
    Trainer,
    set_seed,
)

from textattack_nmt.runtime.device import create_padded_inputs, pad_sequences
from textattack_nmt.training.examples import ExampleStore
from textattack_nmt.training.loop import Schedule, create_training_arguments
from textattack_nmt.training.presets import Preset
from textattack_nmt.training.vocabulary import EOS_ID, PAD_ID, sample_subwords
from textattack_nmt.wrappers.huggingface.teacher_forcing import IGNORE_INDEX

MAX_POSITIONS = 512
LABEL_SMOOTHING = 0.1
WEIGHT_DECAY = 0.05

type Batch = dict[str, torch.Tensor]


def select_attention_kernel(device: torch.device) -> str:
    """On a CPU, the fused kernel's backward pass is far slower than plain attention on short sentences."""
    return "eager" if device.type == "cpu" else "sdpa"


def compute_smoothed_loss(outputs: Any, labels: torch.Tensor, num_items_in_batch: Any = None) -> torch.Tensor:
    logits = outputs.logits.flatten(0, 1).float()
    return torch.nn.functional.cross_entropy(logits, labels.flatten(), label_smoothing=LABEL_SMOOTHING)


def create_victim_model(vocabulary_size: int, preset: Preset, device: torch.device) -> MarianMTModel:
    sizes = {"layers": preset.layer_count, "attention_heads": preset.head_count, "ffn_dim": preset.feed_forward_size}
    config = MarianConfig(
        vocab_size=vocabulary_size,
        d_model=preset.hidden_size,
        dropout=preset.dropout,
        activation_function="relu",
        scale_embedding=True,
        init_std=0.5 * preset.hidden_size**-0.5,
        max_position_embeddings=MAX_POSITIONS,
        pad_token_id=PAD_ID,
        decoder_start_token_id=PAD_ID,
        eos_token_id=EOS_ID,
        forced_eos_token_id=None,
        attn_implementation=select_attention_kernel(device),
        **{f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()},
    )
    model = MarianMTModel(config)
    model.generation_config.max_length = MAX_POSITIONS  # Transformers would stop at 20 tokens.
    return model


def create_language_model(vocabulary_size: int, preset: Preset, device: torch.device) -> GPT2LMHeadModel:
    config = GPT2Config(
        vocab_size=vocabulary_size,
        n_positions=MAX_POSITIONS,
        n_embd=preset.hidden_size,
        n_layer=preset.layer_count,
        n_head=preset.head_count,
        n_inner=preset.feed_forward_size,
        activation_function="relu",
        resid_pdrop=preset.dropout,
        attn_pdrop=0.0,
        attn_implementation=select_attention_kernel(device),
        bos_token_id=EOS_ID,
        eos_token_id=EOS_ID,
        pad_token_id=PAD_ID,
    )
    model = GPT2LMHeadModel(config)
    model.loss_type = "ForCausalLM"
    return model


def create_victim_trainer(
    pairs: ExampleStore, tokenizer: MarianTokenizer, preset: Preset, schedule: Schedule, output_directory: Path
) -> Trainer:
    def collate_examples(batch: list[list[str]]) -> Batch:
        sources, targets = (
            [[*ids, EOS_ID] for ids in sample_subwords(tokenizer, list(side), MAX_POSITIONS - 1)]
            for side in zip(*batch, strict=True)
        )
        return {
            **create_padded_inputs(sources, PAD_ID),
            "decoder_input_ids": pad_sequences([[PAD_ID, *ids[:-1]] for ids in targets], PAD_ID),
            "labels": pad_sequences(targets, IGNORE_INDEX),
        }

    set_seed(schedule.seed)
    sentencepiece.set_random_generator_seed(schedule.seed)
    return Trainer(
        create_victim_model(len(tokenizer), preset, schedule.device),
        create_training_arguments(output_directory, schedule, weight_decay=WEIGHT_DECAY),
        data_collator=collate_examples,
        train_dataset=pairs,
        compute_loss_func=compute_smoothed_loss,
    )


def create_lm_trainer(
    texts: ExampleStore,
    tokenizer: MarianTokenizer,
    preset: Preset,
    schedule: Schedule,
    output_directory: Path,
    *,
    reverse: bool,
) -> Trainer:
    """Train one direction of the LM pair. ``texts`` are in both languages, so that it serves either side."""
    encode: Callable[[str], list[int]] = tokenizer.spm_source.encode

    def collate_examples(batch: list[str]) -> Batch:
        rows = [[EOS_ID, *encode(text)[:: -1 if reverse else 1], EOS_ID] for text in batch]
        return create_padded_inputs(rows, PAD_ID) | {"labels": pad_sequences(rows, IGNORE_INDEX)}

    set_seed(schedule.seed)
    return Trainer(
        create_language_model(len(tokenizer), preset, schedule.device),
        create_training_arguments(output_directory, schedule, weight_decay=WEIGHT_DECAY),
        data_collator=collate_examples,
        train_dataset=texts,
    )
