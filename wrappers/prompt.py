"""The translation prompt of decoder-only models and endpoints."""

import re
from dataclasses import dataclass
from typing import Self

import langcodes

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import get_base_language, get_english_name

DEFAULT_PROMPT = "Translate this text from {src_lang} to {tgt_lang}. Reply with the translation only.\n\n{source}"
SOURCE_FIELD = "{source}"
LANGUAGE_FIELD = re.compile(r"\{(src_lang|tgt_lang)\}")
REASONING_START, REASONING_END = "<think>", "</think>"


@dataclass(frozen=True)
class Prompt:
    """A template with its languages substituted: the text before and after the source."""

    prefix: str
    suffix: str

    @classmethod
    def from_config(cls, config: VictimConfig) -> Self:
        """Build the prompt from ``config.prompt``, or from ``DEFAULT_PROMPT`` if that is None.

        Only ``{source}``, ``{src_lang}`` and ``{tgt_lang}`` are fields; all other braces are text.
        Raise ``InputError`` unless the template contains ``{source}`` exactly once.
        """
        template = DEFAULT_PROMPT if config.prompt is None else config.prompt
        if (field_count := template.count(SOURCE_FIELD)) != 1:
            raise InputError(f"--prompt must contain {SOURCE_FIELD} exactly once; got {field_count} occurrences")
        prefix, suffix = (
            LANGUAGE_FIELD.sub(lambda match: get_language_name(getattr(config, match[1])), text)
            for text in template.split(SOURCE_FIELD)
        )
        return cls(prefix, suffix)

    def format_source(self, source: str) -> str:
        """Return the full prompt. ``source`` is inserted verbatim, at offset ``len(prefix)``."""
        return self.prefix + source + self.suffix


def get_language_name(code: str | None) -> str:
    """Return the English name of ``code``, with a script or region that matters: ``Chinese (Traditional)``."""
    if code is None or get_base_language(code) is None:
        raise InputError("name both languages, with --src-lang and --tgt-lang")
    from babel import Locale

    language, english = langcodes.Language.get(code.removesuffix("_XX")).simplify_script(), Locale("en")
    details = ", ".join(
        filter(None, (english.scripts.get(language.script), english.territories.get(language.territory)))
    )
    return get_english_name(code) + (f" ({details})" if details else "")


def remove_reasoning(reply: str, source: str) -> str:
    """Return ``reply`` without its leading reasoning block. Tags that are copied from ``source`` are kept.

    A block has no opening tag if the chat template wrote it, and no closing tag if it was cut off.
    """
    if (tag_count := reply.count(REASONING_END) - source.count(REASONING_END)) > 0:
        return reply.split(REASONING_END, tag_count)[-1]
    is_unclosed = reply.lstrip().startswith(REASONING_START) and REASONING_START not in source
    return reply.partition(REASONING_END)[2] if is_unclosed else reply


def list_language_tags(code: str) -> list[str]:
    """Return the BCP 47 tags that may stand for ``code``, most specific first. None of them changes its script."""
    language = langcodes.Language.get(code.removesuffix("_XX")).simplify_script()
    base, script = str(get_base_language(code)), language.maximize().script
    tags = [language.to_tag(), f"{base}-{script}"] if language.script or language.territory else []
    return [*tags, base] if script == langcodes.Language.get(base).maximize().script else tags
