"""Adversarial training (the paper's sections 4 and 8) as a drop-in ``Seq2SeqTrainer``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
from transformers import Seq2SeqTrainer

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Edits, apply_edits
from textattack_nmt.core.teacher_forcing import TeacherForcingOutput
from textattack_nmt.runtime.compatibility import freeze_sinusoidal_positions
from textattack_nmt.runtime.device import create_padded_inputs
from textattack_nmt.training.attack import TrainingAttack, configure_training_attack
from textattack_nmt.training.loop import use_single_device
from textattack_nmt.training.unpacking import UnpackedRow, unpack_row
from textattack_nmt.wrappers.huggingface import teacher_forcing
from textattack_nmt.wrappers.huggingface.seq2seq import Seq2SeqVictim
from textattack_nmt.wrappers.huggingface.teacher_forcing import CapturedActivations

type Batch = dict[str, Any]


class AdversarialTrainer(Seq2SeqTrainer):
    """Each step adds, to the clean loss, the loss on an attacked source and decoder input with the clean labels.

    The attack reads the clean pass's own gradients and attention, so a step costs two passes and the candidates.
    Each process trains on one GPU; use ``torchrun`` for several.

    Args:
        *args: The arguments of ``Seq2SeqTrainer``.
        attack: ``src_lang``, ``tgt_lang``, and any attack option of ``nmt-attack train``. Its ``recipe`` is a name,
            ``FILE.py`` or a class. A tuple holds the same options, already parsed.
        **kwargs: The keywords of ``Seq2SeqTrainer``, which must include the tokenizer as ``processing_class``.
    """

    def __init__(
        self, *args: Any, attack: Mapping[str, Any] | tuple[VictimConfig, TrainingAttack], **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        if self.processing_class is None:
            raise InputError("AdversarialTrainer needs the tokenizer, as processing_class")
        use_single_device(self.args, self.args.device)
        self._train_batch_size = self.args.train_batch_size
        freeze_sinusoidal_positions(self.model)
        if isinstance(attack, Mapping):
            options = {name: value for name, value in attack.items() if name not in VictimConfig.get_options()}
            attack = VictimConfig.from_mapping(attack), configure_training_attack({"seed": self.args.seed} | options)
        # The weights change at every step, so a CTranslate2 conversion would never be reused.
        config = replace(attack[0], decoder="transformers", device=str(self.args.device))
        self.victim = Seq2SeqVictim(self.model, self.processing_class, config)
        self.engine = attack[1].create_engine(self.victim)
        self.attention_layer = self.victim.resolve_attention_layer(self.engine.spec.attention_layer)

    def training_step(self, model: Any, inputs: Batch, *args: Any, **kwargs: Any) -> torch.Tensor:
        with teacher_forcing.capture_activations(self.victim.model, self.attention_layer) as activations:
            clean_loss = super().training_step(model, dict(inputs), *args, **kwargs)
        return clean_loss + super().training_step(model, self.attack_batch(inputs, activations), *args, **kwargs)

    def attack_batch(self, inputs: Batch, activations: CapturedActivations) -> Batch:
        """Return ``inputs`` with an attacked source and decoder input, and the same labels."""
        tokenizer, decoder_rows = self.victim.translation_tokenizer, activations.token_ids[1].tolist()
        columns = (inputs["input_ids"], inputs["attention_mask"].sum(1), inputs["labels"])
        rows = [
            unpack_row(tokenizer, source_ids[:length], labels, decoder_ids)
            for source_ids, length, labels, decoder_ids in zip(
                *(column.tolist() for column in columns), decoder_rows, strict=True
            )
        ]
        edits = self.engine.perturb_pairs(
            [row.pair for row in rows],
            step=self.state.global_step,
            clean_outputs=self._create_clean_outputs(rows, activations),
        )
        source_edits, target_edits = zip(*edits, strict=True)
        sources = self._encode_sources(rows, source_edits)
        self._edit_decoder_inputs(decoder_rows, rows, target_edits)
        return {
            **inputs,
            **create_padded_inputs(sources, tokenizer.pad_token_id),
            "decoder_input_ids": torch.tensor(decoder_rows),
        }

    def _create_clean_outputs(
        self, rows: list[UnpackedRow], activations: CapturedActivations
    ) -> list[TeacherForcingOutput] | None:
        """Return None if LayerDrop skipped the whole decoder, so that the engine makes its own pass."""
        if activations.attention is None:
            return None
        return teacher_forcing.attach_activations(
            [TeacherForcingOutput(row.encoded.source, row.encoded.target) for row in rows],
            [row.encoded for row in rows],
            activations,
            [embedding.grad for embedding in activations.embeddings],
            include_top_k=self.engine.includes_top_k,
        )

    def _encode_sources(self, rows: list[UnpackedRow], edit_sets: Sequence[Edits]) -> list[list[int]]:
        texts = {index: apply_edits(rows[index].pair.source, edits) for index, edits in enumerate(edit_sets) if edits}
        tokens = dict(zip(texts, self.victim.translation_tokenizer.encode_sources(list(texts.values())), strict=True))
        return [tokens.get(index, row.encoded.source).ids for index, row in enumerate(rows)]

    def _edit_decoder_inputs(
        self, decoder_rows: list[list[int]], rows: list[UnpackedRow], edit_sets: Sequence[Edits]
    ) -> None:
        tokenizer = self.victim.translation_tokenizer
        start = len(tokenizer.template.decoder_prefix)
        texts = [apply_edits(row.pair.references[0], edits) for row, edits in zip(rows, edit_sets, strict=True)]
        for decoder_ids, row, edits, edited in zip(
            decoder_rows, rows, edit_sets, tokenizer.target_subwords(texts), strict=True
        ):
            clean = row.encoded.target
            decoder_ids[start : start + len(clean.ids)] = teacher_forcing.align_decoder_inputs(clean, edited, edits)
