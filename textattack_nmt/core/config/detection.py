"""The error types, and the options of their detectors."""

from dataclasses import dataclass

from textattack_nmt.core.config.base import Config, option

ERROR_TYPES = (
    "number", "placeholder", "name", "negation", "omission", "hallucination", "mistranslation", "repetition",
    "untranslated", "glossary", "leaked_noise",
)  # fmt: skip
CRITICAL_TYPES = tuple(error_type for error_type in ERROR_TYPES if error_type != "leaked_noise")


@dataclass(frozen=True, kw_only=True)
class DetectorConfig(Config):
    title = "error detection"

    glossary: str | None = option(None, "a two-column table of source terms and their required translations")
    detector: tuple[str, ...] = option((), "a FILE.py that defines an error detector of your own")
    confirmation_encoder: str = option(
        "auto",
        "the encoder that confirms name, omission and hallucination errors (default: the first that loads)",
        choices=("auto", "labse", "none"),
    )
    negation_model: str = option(
        "auto",
        "the NLI model that confirms negation errors (default: mdeberta if it loads, else the confirmation encoder)",
        choices=("auto", "mdeberta", "none"),
    )
