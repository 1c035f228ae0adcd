"""Options of ``check``."""

from dataclasses import dataclass

from textattack_nmt.core.config.base import Config, option


@dataclass(frozen=True, kw_only=True)
class CheckConfig(Config):
    title = "translations"

    translation: str | None = option(None, "the translations, aligned with --source by line or by key")
    translation_column: str | None = option(None, "name of the translation column of --data, or its number from 1")
    src_lang: str | None = option(None, "source language, such as en, zh or eng_Latn")
    tgt_lang: str | None = option(None, "target language")
    device: str | None = option(None, "a torch device for the detectors' models (default: a GPU if there is one)")
