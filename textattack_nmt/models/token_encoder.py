"""The token states of a BERT encoder at one layer: in int8 through CTranslate2 on the CPU, through torch on a GPU.

With a cached conversion, the CPU path imports neither torch nor Transformers.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched, groupby
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from textattack_nmt.models.text_encoding import TextEncoding
from textattack_nmt.runtime import hub
from textattack_nmt.runtime.conversions import open_cached_conversion
from textattack_nmt.runtime.model_cache import cache_models

WINDOW_TOKENS = 254
# Padding changes float rounding, which int8 amplifies. A window's padded length therefore depends on it alone.
LENGTH_MULTIPLE = 4
BATCH_TOKENS = {"cpu": 512, "gpu": 16_384}

# Maps ids (batch, tokens) and lengths (batch,) to states (batch, tokens, D).
type ForwardFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]


class TokenEncoder:
    def __init__(self, name: str, layer: int, device: str = "cpu") -> None:
        directory = hub.resolve_directory(name)
        self.tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True
        self.first_id, self.last_id = self.tokenizer.encode("").ids
        self.batch_tokens = BATCH_TOKENS["cpu" if device == "cpu" else "gpu"]
        self.forward = _load_int8(directory, layer) if device == "cpu" else _load_torch(directory, layer, device)

    def encode_texts(self, texts: Sequence[str]) -> list[TextEncoding]:
        encodings = self.tokenizer.encode_batch(list(texts), add_special_tokens=False)
        windows = [list(batched(encoding.ids, WINDOW_TOKENS)) or [()] for encoding in encodings]
        states = self.encode_windows({window for text_windows in windows for window in text_windows})
        return [
            TextEncoding(
                _normalize(sum(states[window].sum(0) for window in text_windows)),
                _normalize(np.concatenate([states[window][1:-1] for window in text_windows])),
                encoding.offsets,
            )
            for encoding, text_windows in zip(encodings, windows, strict=True)
        ]

    def encode_windows(self, windows: set[tuple[int, ...]]) -> dict[tuple[int, ...], np.ndarray]:
        """Return the states of each window, including those of the first and last special token."""
        states = {}
        for width, group in groupby(sorted(windows, key=len), key=_get_padded_length):
            for batch in batched(group, max(1, self.batch_tokens // width)):
                ids = np.zeros((len(batch), width), np.int32)
                lengths = np.array([len(window) + 2 for window in batch], np.int32)
                for row, length, window in zip(ids, lengths, batch, strict=True):
                    row[:length] = self.first_id, *window, self.last_id
                for window, length, row in zip(batch, lengths, self.forward(ids, lengths), strict=True):
                    states[window] = row[:length]
        return states


@cache_models(max_size=4)
def load_token_encoder(name: str, layer: int, device: str | None = None) -> TokenEncoder:
    """``device`` is a torch device. The default is a GPU if there is one."""
    from ctranslate2 import get_cuda_device_count

    if device != "cpu" and (device or get_cuda_device_count()):
        from textattack_nmt.runtime.device import select_device

        device = str(select_device(device))
    return TokenEncoder(name, layer, device or "cpu")


def _get_padded_length(window: tuple[int, ...]) -> int:
    return -(-(len(window) + 2) // LENGTH_MULTIPLE) * LENGTH_MULTIPLE


def _normalize(vectors: Any) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _load_model(directory: Path, layer: int) -> Any:
    from transformers import AutoModel

    model = hub.load_pretrained(AutoModel, str(directory), weights=True, dtype="float32")
    model.encoder.layer, model.config.num_hidden_layers = model.encoder.layer[:layer], layer
    return model.eval().requires_grad_(False)


def _load_torch(directory: Path, layer: int, device: str) -> ForwardFunction:
    import torch

    model = _load_model(directory, layer).to(device)

    def forward(ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        inputs = (torch.from_numpy(array).to(device) for array in (ids, np.arange(ids.shape[1]) < lengths[:, None]))
        return model(*inputs).last_hidden_state.cpu().numpy()

    return forward


def _load_int8(directory: Path, layer: int) -> ForwardFunction:
    from ctranslate2 import Encoder, StorageView

    # A hub snapshot's directory is named after its commit.
    with open_cached_conversion(f"{directory} {layer} int8", partial(_convert_model, directory, layer)) as conversion:
        encoder = Encoder(str(conversion), compute_type="int8")

    def forward(ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        output = encoder.forward_batch(StorageView.from_array(ids), StorageView.from_array(lengths))
        return np.array(output.last_hidden_state)

    return forward


def _convert_model(directory: Path, layer: int, output_directory: Path) -> None:
    from ctranslate2.converters.transformers import _MODEL_LOADERS

    model = _load_model(directory, layer)
    # The XLM-R loader expects a classifier, and the RoBERTa loader converts the same architecture.
    spec = _MODEL_LOADERS[type(model.config).__name__.removeprefix("XLM")].get_model_spec(model)
    spec.register_vocabulary(list(map(str, range(model.config.vocab_size))))
    spec.config.unk_token = spec.config.bos_token = spec.config.eos_token = "0"
    spec.config.layer_norm_epsilon = model.config.layer_norm_eps
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(output_directory))
