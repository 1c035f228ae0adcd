"""Hashes of models and tokenizers that do not depend on the version of Transformers, and weight change detection."""

import json
import re
from typing import Any

import torch
import xxhash

from textattack_nmt.runtime.files import hash_json

# Entries that do not change a loaded model's inference, or that the fingerprint covers in another form.
IGNORED_CONFIG_KEYS = re.compile(
    r"_.*|transformers_version|architectures|(torch_)?dtype|use_cache|is_(encoder_)?decoder|tie_word_embeddings"
    r"|task_specific_params|.*_token_id|.*(dropout|layerdrop|pdrop).*|id2label|label2id|num_hidden_layers"
    r"|add_cross_attention|gradient_checkpointing|rope_.*|scale_decoder_outputs|head_dim|tokenizer_class"
    # Transformers 4 kept generation settings here.
    r"|(max|min)_length|num_beams|bad_words_ids|early_stopping|length_penalty|no_repeat_ngram_size"
)
# Tokenised for the fingerprint, to cover the normaliser and the pre-tokeniser.
PROBE_TEXT = "The Café's 1,250.50 (ﬁve) items: naïve ＡＢＣ, Привет, 明日!"
SAMPLES_PER_WEIGHT = 32


def get_architecture(config: Any) -> dict[str, Any]:
    """Return the entries of ``config`` that affect inference, under the names that Transformers 5 uses."""
    entries = config.to_diff_dict()
    architecture = {key: value for key, value in entries.items() if not IGNORED_CONFIG_KEYS.fullmatch(key)}
    if config.model_type == "t5":
        architecture["scale_decoder_outputs"] = getattr(config, "scale_decoder_outputs", config.tie_word_embeddings)
    rope = {"rope_theta": entries.get("rope_theta")} | (
        entries.get("rope_parameters") or entries.get("rope_scaling") or {}
    )
    if rope["rope_theta"]:
        rope["rope_theta"] = float(rope["rope_theta"])
    architecture |= {key: value for key, value in rope.items() if value != "default"}
    return {key: value for key, value in architecture.items() if value is not None}


def hash_model(model: Any) -> str:
    """Hash the architecture, the weights and any unmerged adapter's settings."""
    digest_by_address: dict[tuple[int, int], str] = {}
    digests = {}
    for name, tensor in model.state_dict().items():
        if (address := (tensor.data_ptr(), tensor.numel())) not in digest_by_address:  # Tied weights are read once.
            digest_by_address[address] = xxhash.xxh3_128_hexdigest(tensor.cpu().reshape(-1).view(torch.uint8).numpy())
        digests[name] = digest_by_address[address]
    adapter_scales = {
        name: [module.scaling, module.active_adapters, module.disable_adapters]
        for name, module in model.named_modules()
        if hasattr(module, "lora_A")
    }
    return hash_json([get_architecture(model.config), digests, adapter_scales])


def hash_tokenizer(tokenizer: Any) -> str:
    """Hash the vocabulary and the segmentation model."""
    if tokenizer.is_fast:
        subword_model = json.loads(tokenizer.backend_tokenizer.to_str())["model"]
        vocabulary = subword_model["vocab"]
        if subword_model["type"] == "Unigram":
            # SentencePiece's scores are fp32, and each round trip through JSON can change their last fp64 digit.
            pieces, scores = zip(*vocabulary, strict=True)
            vocabulary = [pieces, xxhash.xxh3_128_hexdigest(torch.tensor(scores, dtype=torch.float32).numpy())]
        segmentation = [vocabulary, subword_model.get("merges")]
    else:
        processors = [getattr(tokenizer, name, None) for name in ("spm_source", "spm_target", "sp_model")]
        segmentation = [
            xxhash.xxh3_128_hexdigest(processor.serialized_model_proto()) for processor in processors if processor
        ]
        segmentation += [tokenizer.get_vocab(), getattr(tokenizer, "target_encoder", None)]
    added_tokens = {
        token: token_id for token, token_id in tokenizer.get_added_vocab().items() if token_id >= tokenizer.vocab_size
    }
    return hash_json([segmentation, added_tokens, bool(tokenizer.clean_up_tokenization_spaces)])


class WeightMonitor:
    """Detects in-process changes to a model's weights.

    Fused optimisers and writes through ``.data`` do not increment a tensor's version, so values are sampled too.
    Sampling would synchronise an accelerator, so there it starts once the model has run in training mode.
    """

    def __init__(self, model: Any) -> None:
        self.was_trained = False
        self._versions: object = None
        self._sample: object = None
        model.register_forward_pre_hook(self._record_mode)

    def _record_mode(self, model: Any, _: Any) -> None:
        self.was_trained |= model.training

    def has_changed(self, model: Any) -> bool:
        """Return whether the weights differ from those of the previous call."""
        weights = list(model.parameters())
        versions = [(weight._version, weight.data_ptr()) for weight in weights]
        if versions == self._versions and model.device.type != "cpu" and not self.was_trained:
            return False
        vectors = (weight.detach().reshape(-1) for weight in weights)
        samples = [vector[:: len(vector) // SAMPLES_PER_WEIGHT + 1].to(model.device) for vector in vectors]
        sample = torch.cat(samples).float().cpu().numpy().tobytes()
        has_changed = (versions, sample) != (self._versions, self._sample)
        self._versions, self._sample = versions, sample
        return has_changed
