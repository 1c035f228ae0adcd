"""Decodes a Transformers encoder-decoder with CTranslate2, in fp32."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch

from textattack_nmt.core.errors import ModelError
from textattack_nmt.runtime.ctranslate2_translator import BatchTranslator, get_unavailability_reason
from textattack_nmt.runtime.decoding import DecodingRequest
from textattack_nmt.runtime.kernels import evaluation_mode
from textattack_nmt.wrappers.huggingface.beam_search import PATIENCE, Hypothesis, StoppingRule
from textattack_nmt.wrappers.huggingface.conversion import open_conversion
from textattack_nmt.wrappers.huggingface.generation import Seq2SeqDecoder, get_active_settings
from textattack_nmt.wrappers.huggingface.tokenizer import TranslationTokenizer

SUPPORTED_SETTINGS = {
    "num_beams", "length_penalty", "early_stopping", "renormalize_logits", "bad_words_ids", "suppress_tokens",
    "max_length", "max_new_tokens",
}  # fmt: skip
LOG_PROBABILITY_TOLERANCE = 1e-3


def _format_ids(ids: Iterable[int]) -> list[str]:
    return list(map(str, ids))


def get_incompatibility_reason(model: Any, settings: Any) -> str | None:
    """Return why CTranslate2 cannot reproduce the output of ``model``, or None. Nothing is copied or converted."""
    active_settings = get_active_settings(settings)
    if model.dtype != torch.float32:
        return f"CTranslate2 rounds {str(model.dtype).removeprefix('torch.')} differently"
    if getattr(model, "peft_config", None):
        return "the model has an unmerged PEFT adapter"
    if unsupported := sorted(active_settings.keys() - SUPPORTED_SETTINGS):
        return f"CTranslate2 does not implement the model's {', '.join(unsupported)}"
    if settings.num_beams > 1:
        if settings.early_stopping == "never":
            return "CTranslate2 does not implement early_stopping='never'"
        if not settings.early_stopping and active_settings.get("length_penalty", 1) > 1:
            return "with a length_penalty above 1, Transformers searches for longer than CTranslate2"
        if active_settings.keys() & {"bad_words_ids", "suppress_tokens"} and not settings.renormalize_logits:
            return "CTranslate2 renormalises beam scores after suppressing tokens, and the model does not"
    return get_unavailability_reason(model.device)


class CTranslate2Decoder:
    """``reference`` supplies the model and settings, and decodes the few requests that stay undetermined."""

    name = "ctranslate2"

    def __init__(self, reference: Seq2SeqDecoder, tokenizer: TranslationTokenizer, model_hash: str) -> None:
        model, settings = reference.model, reference.settings
        self.reference, self.tokenizer = reference, tokenizer
        self.target_prefix = _format_ids(tokenizer.template.decoder_prefix[1:])
        length_penalty = 1.0 if settings.length_penalty is None else settings.length_penalty
        self.stopping_rule = StoppingRule(settings.num_beams, length_penalty, settings.early_stopping is True)
        suppressed = [*(settings.bad_words_ids or []), *([token_id] for token_id in settings.suppress_tokens or [])]
        self.suppressed = [_format_ids(ids) for ids in suppressed if ids != [tokenizer.eos_token_id]]
        with open_conversion(model, tokenizer, model_hash) as directory:
            self.translator = BatchTranslator(directory, model.device, "float32", settings.num_beams)
        self._verify_probabilities(model)

    def _score_tokens(self, source: list[str], target: list[str]) -> list[float]:
        """Return the log-probability of each token of ``target``, and then of the end token."""
        return self.translator.translator.score_batch([source], [target], max_input_length=0)[0].log_probs

    def _verify_probabilities(self, model: Any) -> None:
        """A conversion can succeed and still miss a detail of the architecture, so compare it with ``model``."""
        template, vocabulary_size = self.tokenizer.template, model.get_output_embeddings().out_features
        ids = self.tokenizer.source_subwords(["A short test, of 2 parts."])[0].ids[:8]
        source = template.source_prefix + ids + template.source_suffix
        start_id, *target = template.decoder_prefix + [token_id % vocabulary_size for token_id in ids]
        with evaluation_mode(model), torch.no_grad():
            logits = model(
                input_ids=torch.tensor([source], device=model.device),
                decoder_input_ids=torch.tensor([[start_id, *target]], device=model.device),
                use_cache=False,
            ).logits[0]
        expected = logits.log_softmax(-1).cpu()[range(len(target) + 1), [*target, self.tokenizer.eos_token_id]]
        actual = torch.tensor(self._score_tokens(_format_ids(source), _format_ids(target)))
        if not torch.allclose(expected, actual, LOG_PROBABILITY_TOLERANCE, LOG_PROBABILITY_TOLERANCE):
            raise ModelError("the converted model gives different probabilities")

    def decode_batch(self, requests: Sequence[DecodingRequest]) -> list[list[int]]:
        rule = self.stopping_rule
        options: dict[str, Any] = {"suppress_sequences": self.suppressed}
        if rule.beam_count > 1:
            patience = 1 if rule.early_stopping else PATIENCE
            options |= {"patience": patience, "num_hypotheses": patience * rule.beam_count}
            options |= {"length_penalty": rule.length_penalty, "return_scores": True}
        sources = [_format_ids(request.ids) for request in requests]
        limits = [request.max_new_tokens for request in requests]
        results = self.translator.translate_tokens(sources, limits, self.target_prefix, **options)
        outputs = list(map(self._select_output, results, sources, limits))
        undetermined = [request for request, output in zip(requests, outputs, strict=True) if output is None]
        reference_outputs = iter(self.reference.decode_batch(undetermined) if undetermined else ())
        return [next(reference_outputs) if output is None else output for output in outputs]

    def list_hypotheses(self, requests: Sequence[DecodingRequest], count: int) -> list[list[list[int]]]:
        sources, limits = [_format_ids(ids) for ids, _ in requests], [limit for _, limit in requests]
        options = {"suppress_sequences": self.suppressed, "length_penalty": self.stopping_rule.length_penalty}
        results = self.translator.list_hypotheses(sources, limits, self.target_prefix, count, **options)
        start = len(self.target_prefix)
        return [
            [list(map(int, tokens[start : start + limit])) for tokens in hypotheses if len(tokens) > start]
            for hypotheses, limit in zip(results, limits, strict=True)
        ]

    def _select_output(self, result: Any, source: list[str], limit: int) -> list[int] | None:
        tokens, start = result.hypotheses[0], len(self.target_prefix)
        if len(tokens) <= start:  # CTranslate2 does not run the model on an empty source.
            return None
        if self.stopping_rule.beam_count > 1:
            hypotheses = list(map(Hypothesis, result.hypotheses, result.scores))
            # At the limit, Transformers also counts the running beams as finished.
            if any(len(hypothesis.tokens) >= start + limit for hypothesis in hypotheses):
                return None
            selected = self.stopping_rule.select_hypothesis(
                hypotheses, lambda target: [0.0] * start + self._score_tokens(source, target[:-1])[start:]
            )
            if selected is None:
                return None
            tokens = selected.tokens
        return list(map(int, tokens[start : start + limit]))
