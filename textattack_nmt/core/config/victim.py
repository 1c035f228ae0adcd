"""Options that select and configure the victim."""

import os
import re
from dataclasses import dataclass, replace
from typing import Self

from textattack_nmt.core.config.base import Config, option

SENTENCES_PER_TIMEOUT = 128


@dataclass(frozen=True, kw_only=True)
class VictimConfig(Config):
    title = "victim"

    model: str | None = option(
        None, "a Hugging Face translator, by name or directory; with --endpoint, the server's model name"
    )
    command: str | None = option(None, "a black-box victim: a command that translates stdin to stdout, line by line")
    endpoint: str | None = option(None, "URL of an OpenAI-compatible server, ending in /v1; --model names its model")
    src_lang: str | None = option(None, "source language, such as en, zh or eng_Latn")
    tgt_lang: str | None = option(None, "target language")
    prefix: str | None = option(None, "text before each source, in place of the one that the languages imply")
    prompt: str | None = option(
        None, "prompt template of a decoder-only model or endpoint, with {source}, {src_lang} and {tgt_lang}"
    )
    revision: str | None = option(None, "branch, tag or commit of a hub model (default: the newest)")
    dtype: str = option("float32", "precision of the victim's weights", choices=("float32", "bfloat16", "float16"))
    beams: int | None = option(None, "beams for decoding (default: the model's own setting)", type=int, minimum=1)
    max_output_tokens: int | None = option(
        None, "longest translation (default: three times the source's tokens, plus 16)", type=int, minimum=1
    )
    decoder: str = option(
        "auto", "auto takes CTranslate2 where it gives the model's own output",
        choices=("auto", "ctranslate2", "transformers"),
    )  # fmt: skip
    device: str | None = option(None, "a torch device (default: a GPU if there is one)")
    timeout: float = option(
        300.0,
        f"seconds for each {SENTENCES_PER_TIMEOUT} sentences of a command or function, or each --endpoint request",
        type=float,
        minimum=0.01,
    )
    concurrency: int = option(8, "concurrent requests to --endpoint", type=int, minimum=1, maximum=1000)
    trust_remote_code: bool = option(False, "let the victim's repository run its own code")

    def remove_secrets(self) -> Self:
        """Return a copy that is safe to store: no arguments in ``command``, no credentials or query in ``endpoint``."""
        command, endpoint = self.command, self.endpoint
        if command:
            command = _get_program_name(command)
        if endpoint:
            endpoint = remove_url_secrets(endpoint)
        return replace(self, command=command, endpoint=endpoint)


def remove_url_secrets(url: str) -> str:
    """Return ``url`` without its credentials, query and fragment."""
    return re.sub(r"(?<=//)[^/]*@", "", re.split(r"[?#]", url)[0], count=1)


def _get_program_name(command: str) -> str:
    first_word = re.match(r"""\s*(?:"([^"]*)"|'([^']*)'|((?:\\ |\S)*))""", command)
    path = "".join(first_word.groups("")) if first_word else ""
    # A quoted word with spaces is a path only if the file exists; otherwise it may include arguments.
    if not os.path.exists(path.replace("\\ ", " ")):
        path = re.split(r"[\s=]", path)[0]
    return os.path.basename(path) or "command"
