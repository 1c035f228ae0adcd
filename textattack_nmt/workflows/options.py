"""Splits the keywords of a workflow between its configs and its recipe."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from textattack_nmt.core.config.base import Config
from textattack_nmt.core.config.check import CheckConfig
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.corpus.reading import read_declared_languages


def split_options(options: Mapping[str, Any], *config_types: type[Config]) -> list[Any]:
    """Return an instance of each of ``config_types``, and then a dict of the other options that are not None."""
    names = {name for config_type in config_types for name in config_type.get_options()}
    remaining = {name: value for name, value in options.items() if name not in names and value is not None}
    return [*(config_type.from_mapping(options) for config_type in config_types), remaining]


def add_declared_languages[T: (CheckConfig, VictimConfig)](config: T, data: DataConfig) -> T:
    """Return ``config`` with the languages that the files of ``data`` declare, where it names none."""
    if config.src_lang and config.tgt_lang:
        return config
    src_lang, tgt_lang = read_declared_languages(data)
    return replace(config, src_lang=config.src_lang or src_lang, tgt_lang=config.tgt_lang or tgt_lang)


def resolve_output_directory(out: str | os.PathLike[str] | None) -> tuple[Path, object]:
    """Return ``out`` as a path. For None, return a temporary directory and the object that keeps it alive."""
    if out:
        return Path(out), None
    temporary_directory = TemporaryDirectory()
    return Path(temporary_directory.name), temporary_directory
