"""The on-disk cache of models converted for CTranslate2."""

import copy
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs
import torch
import xxhash
from filelock import FileLock

from textattack_nmt.runtime.files import hash_files
from textattack_nmt.wrappers.huggingface.tokenizer import TranslationTokenizer

MAX_CACHED_CONVERSIONS = 8
CHECKSUM_FILE = "checksum"
# Model type: (loader, layer norm before each block, layer norm on the embeddings). CTranslate2's Marian loader
# assumes that the start token's embedding is zero, which is false after training in Transformers.
LOADERS = {
    "t5": ("T5Loader", True, False),
    "mt5": ("MT5Loader", True, False),
    "marian": ("BartLoader", False, False),
    "mbart": ("BartLoader", True, True),
    "m2m_100": ("M2M100Loader", True, False),
}


def get_cache_directory() -> Path:
    return Path(os.environ.get("NMT_ATTACK_CACHE") or platformdirs.user_cache_dir("textattack-nmt")) / "ctranslate2"


@contextmanager
def open_conversion(model: Any, tokenizer: TranslationTokenizer, model_hash: str) -> Iterator[Path]:
    """Yield the directory of the converted ``model``, locked. A missing or damaged conversion is built first."""
    import ctranslate2

    root = get_cache_directory()
    root.mkdir(parents=True, exist_ok=True)
    key = f"{model_hash} {tokenizer.template.decoder_prefix[0]} {tokenizer.eos_token_id} {ctranslate2.__version__}"
    directory, temporary_directory = root / xxhash.xxh3_128_hexdigest(key.encode()), root / "temporary"
    with FileLock(root / ".lock"):
        shutil.rmtree(temporary_directory, ignore_errors=True)
        if not _is_intact(directory):
            shutil.rmtree(directory, ignore_errors=True)
            temporary_directory.mkdir()
            convert_model(model, tokenizer, temporary_directory)
            (temporary_directory / CHECKSUM_FILE).write_bytes(_compute_checksum(temporary_directory))
            temporary_directory.rename(directory)
        os.utime(directory)
        newest_first = sorted(filter(Path.is_dir, root.iterdir()), key=lambda path: -path.stat().st_mtime_ns)
        for expired in newest_first[MAX_CACHED_CONVERSIONS:]:
            shutil.rmtree(expired)
        yield directory


def _compute_checksum(directory: Path) -> bytes:
    return hash_files(*sorted(path for path in directory.iterdir() if path.name != CHECKSUM_FILE)).encode()


def _is_intact(directory: Path) -> bool:
    checksum_path = directory / CHECKSUM_FILE
    return checksum_path.is_file() and checksum_path.read_bytes() == _compute_checksum(directory)


def _copy_to_cpu(model: Any) -> Any:
    """Return a model with its own configuration and CPU weights, without allocating on ``model``'s device."""
    if model.device.type == "cpu":
        model = copy.copy(model)
        model.config = copy.deepcopy(model.config)
        return model
    memo: dict[int, Any] = {id(buffer): buffer.cpu() for buffer in model.buffers()}
    memo |= {id(weight): torch.nn.Parameter(weight.detach().cpu()) for weight in model.parameters()}
    return copy.deepcopy(model, memo)


def convert_model(model: Any, tokenizer: TranslationTokenizer, directory: Path) -> None:
    """Write ``model`` to ``directory`` in fp32. Each token's name is its id, so no vocabulary needs converting."""
    from ctranslate2.converters import transformers as loaders

    loader_name, pre_norm, embedding_norm = LOADERS[model.config.model_type]
    model = _copy_to_cpu(model)
    model.config.normalize_before, model.config.normalize_embedding = pre_norm, embedding_norm
    with torch.no_grad():
        spec = getattr(loaders, loader_name)().get_model_spec(model)
        spec.register_source_vocabulary([str(i) for i in range(model.get_encoder().embed_tokens.num_embeddings)])
        spec.register_target_vocabulary([str(i) for i in range(model.get_output_embeddings().out_features)])
        spec.config.bos_token = spec.config.decoder_start_token = str(tokenizer.template.decoder_prefix[0])
        spec.config.eos_token = str(tokenizer.eos_token_id)
        spec.config.unk_token = str(tokenizer.tokenizer.unk_token_id)
        spec.config.layer_norm_epsilon = getattr(model.config, "layer_norm_epsilon", 1e-5)
        spec.validate()
        spec.optimize(quantization="float32")
        spec.save(str(directory))
