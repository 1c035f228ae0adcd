"""CometKiwi and xCOMET as a judge, through the ``unbabel-comet`` library."""

import functools
import hashlib
import logging
from pathlib import Path
from typing import Any

import torch
import transformers

from textattack_nmt.core.errors import MissingExtraError, ModelError, summarize_error
from textattack_nmt.core.records import Span
from textattack_nmt.runtime.pretrained import report_loading_errors, suppress_library_output
from textattack_nmt.wrappers.judges.quality_estimation import Estimate, QualityEstimationModel, TextPair

CHECKPOINT = "checkpoints/model.ckpt"
# The library's own pins, such as numpy<2, have no builds for current Python versions.
INSTALL_HINT = 'run pip install ".[comet]" and pip install --no-deps unbabel-comet==2.2.7'
SEVERITIES = ("minor", "major", "critical")


class CometModel(QualityEstimationModel):
    """The risk is 1 minus the score."""

    default_threshold = 0.3

    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__()
        comet = import_comet()
        with suppress_library_output(), report_loading_errors(name):
            checkpoint = Path(name, CHECKPOINT) if Path(name).is_dir() else Path(comet.download_model(name))
            with checkpoint.open("rb") as file:
                self._weights_hash = hashlib.file_digest(file, "sha256").hexdigest()
            self.model = comet.load_from_checkpoint(checkpoint)
        if self.model.requires_references():
            raise ModelError(f"--judge {name} needs references; name a CometKiwi or xCOMET model")
        self._placement: dict[str, Any] = {"gpus": 0}
        if device.type != "cpu":
            self._placement = {"gpus": 1, "accelerator": device.type, "devices": [device.index or 0]}

    def describe_identity(self) -> list[object]:
        return [self._weights_hash]

    def is_within_limit(self, pair: TextPair) -> bool:
        encoder = self.model.encoder
        return len(encoder.tokenizer.encode(*pair, verbose=False)) <= encoder.max_positions

    def estimate_risks(self, pairs: list[TextPair]) -> list[Estimate]:
        samples = [{"src": source, "mt": translation} for source, translation in pairs]
        with suppress_library_output():
            output = self.model.predict(samples, progress_bar=False, num_workers=0, **self._placement)
        error_spans = output.get("metadata", {}).get("error_spans", [()] * len(pairs))
        return [
            Estimate(1 - score, _select_worst_span(spans, translation))
            for score, spans, (_, translation) in zip(output["scores"], error_spans, pairs, strict=True)
        ]


def _select_worst_span(error_spans: list[dict[str, Any]], translation: str) -> Span | None:
    spans = [span for span in error_spans if translation[span["start"] : span["end"]].strip()]
    if not spans:
        return None
    worst = max(spans, key=lambda span: (SEVERITIES.index(span["severity"]), span["confidence"]))
    text = translation[worst["start"] : worst["end"]]
    start = worst["start"] + len(text) - len(text.lstrip())
    return start, start + len(text.strip())


def import_comet() -> Any:
    if not transformers.__version__.startswith("4."):
        raise MissingExtraError(f"unbabel-comet needs Transformers 4, not {transformers.__version__}; {INSTALL_HINT}")
    root_logger = logging.getLogger()
    handlers, level = root_logger.handlers[:], root_logger.level
    # Release 2.2.7 imports this private type of cache key, which Python 3.14 replaced with a tuple.
    vars(functools).setdefault("_HashedSeq", tuple)
    try:
        import comet
    except ImportError as error:
        raise MissingExtraError(f"cannot import unbabel-comet: {summarize_error(error)}; {INSTALL_HINT}") from error
    finally:  # The import configures the root logger to print every library's INFO messages.
        root_logger.handlers[:] = handlers
        root_logger.setLevel(level)
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    return comet
