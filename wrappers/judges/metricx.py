"""MetricX-24 (Juraska et al., 2024) as a judge."""

from pathlib import Path

import torch
from transformers import AutoTokenizer, MT5ForConditionalGeneration

from textattack_nmt.runtime.device import create_padding_mask, get_batch_tokens, pad_sequences, run_batched
from textattack_nmt.runtime.hub import load_pretrained
from textattack_nmt.runtime.pretrained import load_directory
from textattack_nmt.wrappers.huggingface.fingerprint import hash_model
from textattack_nmt.wrappers.judges.quality_estimation import Estimate, QualityEstimationModel, TextPair

# The published checkpoints have no tokenizer, and every size of mT5 has this one.
TOKENIZER = "google/mt5-xl"
SCORE_TOKEN_ID = 250_089
MAX_PENALTY, MAJOR_ERROR_PENALTY = 25, 5
MAX_TOKENS = 1536


class MetricXModel(QualityEstimationModel):
    """MetricX's class is mT5, whose logit of one token at the first decoder step is an MQM penalty."""

    default_threshold = MAJOR_ERROR_PENALTY / MAX_PENALTY

    def __init__(self, name: str, directory: Path, device: torch.device) -> None:
        super().__init__()
        has_tokenizer = (directory / "tokenizer_config.json").is_file()
        self.tokenizer = load_pretrained(AutoTokenizer, str(directory) if has_tokenizer else TOKENIZER)
        dtype = torch.float32 if device.type == "cpu" else "auto"
        self.model = load_directory(MT5ForConditionalGeneration, directory, name=name, weights=True, dtype=dtype)
        self._weights_hash = hash_model(self.model)
        self.model.to(device)

    def describe_identity(self) -> list[object]:
        return [self._weights_hash]

    def is_within_limit(self, pair: TextPair) -> bool:
        return len(self._encode_pair(pair)) < MAX_TOKENS

    def estimate_risks(self, pairs: list[TextPair]) -> list[Estimate]:
        rows = list(map(self._encode_pair, pairs))
        penalties = run_batched(
            self._predict_penalties, rows, list(map(len, rows)), get_batch_tokens(self.model.device)
        )
        return [Estimate(penalty / MAX_PENALTY) for penalty in penalties]

    def _encode_pair(self, pair: TextPair) -> list[int]:
        """MetricX was trained without the end-of-sequence token."""
        text = f"source: {pair[0]} candidate: {pair[1]}"
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True, verbose=False)

    @torch.inference_mode()
    def _predict_penalties(self, rows: list[list[int]]) -> list[float]:
        device = self.model.device
        logits = self.model(
            input_ids=pad_sequences(rows, 0, device),
            attention_mask=create_padding_mask(rows, device),
            decoder_input_ids=torch.zeros(len(rows), 1, dtype=torch.long, device=device),
            use_cache=False,
        ).logits
        return logits[:, 0, SCORE_TOKEN_ID].float().clamp(0, MAX_PENALTY).tolist()
