"""Runs a CTranslate2 model on batches of tokens. The library is imported on first use."""

import ctypes
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch

from textattack_nmt.runtime.batch_runner import BatchRunner
from textattack_nmt.runtime.device import get_batch_tokens

# CTranslate2's wheels load this on first use of a GPU. Recent torch wheels ship only cuBLAS 13.
CUBLAS_LIBRARY = "cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12"
# Decoding holds one position of each row at a time, so its batches are larger than those of a forward pass.
BATCH_TOKENS_FACTOR = 10


def get_unavailability_reason(device: torch.device) -> str | None:
    """Return why CTranslate2 cannot run on ``device``, or None. No model is needed to tell."""
    if find_spec("ctranslate2") is None:
        return "ctranslate2 is not installed"
    if device.type == "cpu":
        return None
    import ctranslate2

    if device.type != "cuda" or not ctranslate2.get_cuda_device_count():
        return f"CTranslate2 cannot use the device {device}"
    try:
        ctypes.CDLL(CUBLAS_LIBRARY)
    except OSError:
        return f"CTranslate2 needs {CUBLAS_LIBRARY}, which is not on the library path"
    return None


class BatchTranslator:
    """A ``ctranslate2.Translator`` with one single-threaded worker for each of torch's threads."""

    def __init__(self, directory: Path, device: torch.device, compute_type: str, beam_count: int) -> None:
        import ctranslate2

        thread_count = torch.get_num_threads()
        self.beam_count, self.worker_count = beam_count, thread_count if device.type == "cpu" else 1
        self.runner = BatchRunner(BATCH_TOKENS_FACTOR * get_batch_tokens(device) * self.worker_count // beam_count)
        try:
            self.translator = ctranslate2.Translator(
                str(directory),
                device=device.type,
                device_index=device.index or 0,
                compute_type=compute_type,
                inter_threads=self.worker_count,
                intra_threads=1,
                max_queued_batches=-1,
            )
        finally:
            torch.set_num_threads(thread_count)  # CTranslate2 has set OpenMP, which torch shares, to one thread.

    def translate_tokens(
        self, sources: Sequence[list[str]], limits: Sequence[int], target_prefix: list[str], **options: Any
    ) -> list[Any]:
        """Return a ``TranslationResult`` for each of ``sources``, with ``target_prefix`` and the end token.

        A batch runs to the largest of its ``limits``, so a hypothesis can exceed its own limit.
        """

        def submit_batch(indices: list[int]) -> Any:
            return self.translator.translate_batch(
                [sources[index] for index in indices],
                [target_prefix] * len(indices) if target_prefix else None,
                asynchronous=True,
                max_input_length=0,
                min_decoding_length=0,
                max_decoding_length=len(target_prefix) + max(limits[index] for index in indices),
                return_end_token=True,
                **{"beam_size": self.beam_count} | options,
            )

        def translate_batch(indices: list[int]) -> list[Any]:
            # Each worker gets both long and short sources, so that all finish at about the same time.
            futures: list[Any] = [None] * len(indices)
            for start in range(min(self.worker_count, len(indices))):
                futures[start :: self.worker_count] = submit_batch(indices[start :: self.worker_count])
            return [future.result() for future in futures]

        return self.runner.run_batches(translate_batch, range(len(sources)), [len(source) for source in sources])

    def list_hypotheses(
        self, sources: Sequence[list[str]], limits: Sequence[int], target_prefix: list[str], count: int, **options: Any
    ) -> list[list[list[str]]]:
        """Return the ``count`` best hypotheses for each of ``sources``, from a search with at least that many beams."""
        options |= {"beam_size": max(count, self.beam_count), "num_hypotheses": count}
        return [result.hypotheses for result in self.translate_tokens(sources, limits, target_prefix, **options)]
