"""The error types, and the options of their detectors."""

from dataclasses import dataclass

from textattack_nmt.core.config.base import Config, option

ERROR_TYPES = (
    "number", "placeholder", "name", "negation", "omission", "hallucination", "mistranslation", "repetition",
    "untranslated", "corruption", "glossary", "leaked_noise",
)  # fmt: skip
CRITICAL_TYPES = tuple(error_type for error_type in ERROR_TYPES if error_type != "leaked_noise")


@dataclass(frozen=True, kw_only=True)
class DetectorConfig(Config):
    title = "error detection"

    glossary: str | None = option(
        None, "a two-column table of source terms and their required translations", path="file"
    )
    detector: tuple[str, ...] = option((), "a FILE.py that defines an error detector of your own")
    confirmation_encoder: str = option(
        "auto",
        "the encoder that confirms the errors that models find (default: the first that loads)",
        choices=("auto", "labse", "none"),
    )
    negation_model: str = option(
        "auto",
        "mdeberta confirms negation errors in place of the confirmation encoder; its training data is non-commercial",
        choices=("auto", "mdeberta", "none"),
    )
