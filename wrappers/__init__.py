"""Victim backends, one in each file. The TextAttack model wrappers around them are imported on first use."""

from typing import Any

from textattack_nmt.core.registry import resolve_export

_EXPORTS = {
    name: f"textattack_nmt.bridge.model_wrappers:{name}"
    for name in ("BlackBoxWrapper", "Seq2SeqWrapper", "TranslatorWrapper", "as_wrapper")
}


def __getattr__(name: str) -> Any:
    return resolve_export(__name__, name, _EXPORTS)
