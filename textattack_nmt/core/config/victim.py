"""Options that select and configure the victim."""

import re
from dataclasses import dataclass, make_dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self

from textattack_nmt.core.config.base import Config, option
from textattack_nmt.core.config.guard import GuardConfig
from textattack_nmt.core.registry import BACKENDS

SENTENCES_PER_TIMEOUT = 128
SECRET_OPTIONS = {name: path for backend in BACKENDS.values() for name, path in backend.secret_options.items()}
IDENTITY_OPTIONS = {"src_lang", "tgt_lang", *GuardConfig.get_options()}.union(
    *(backend.identity_options for backend in BACKENDS.values())
)
_BACKEND_OPTIONS = [(name, Any, field) for backend in BACKENDS.values() for name, field in backend.options.items()]
BLACK_BOX_OPTIONS = (*(name for name, *_ in _BACKEND_OPTIONS if name != "model"), "timeout", "concurrency")

if TYPE_CHECKING:

    @dataclass(frozen=True, kw_only=True)
    class BackendOptions(Config):
        model: str | None = None

else:
    BackendOptions = make_dataclass("BackendOptions", _BACKEND_OPTIONS, bases=(Config,), frozen=True, kw_only=True)


@dataclass(frozen=True, kw_only=True)
class VictimConfig(GuardConfig, BackendOptions):
    """The options that backends share, after those that ``BACKENDS`` declares."""

    title = "victim"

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
        f"seconds for each {SENTENCES_PER_TIMEOUT} sentences of a command or function, or each HTTP request",
        type=float,
        minimum=0.01,
    )
    concurrency: int = option(8, "concurrent requests to --endpoint or --http", type=int, minimum=1, maximum=1000)
    trust_remote_code: bool = option(False, "let the victim's repository run its own code")

    def get_backend_name(self) -> str | None:
        """Return the key in ``BACKENDS`` that these options select, which is also the name of its option, or None."""
        return next((name for name in reversed(BACKENDS) if getattr(self, name) is not None), None)

    def get_backend_value(self) -> str:
        """Return the value of the option that selects the backend."""
        return getattr(self, str(self.get_backend_name()))

    def remove_secrets(self) -> Self:
        """Return a copy that is safe to store."""
        secrets = {name: value for name in SECRET_OPTIONS if (value := getattr(self, name))}
        return replace(self, **{name: resolve_name(SECRET_OPTIONS[name])(value) for name, value in secrets.items()})


def remove_url_secrets(url: str) -> str:
    """Return ``url`` without its credentials, query and fragment."""
    return re.sub(r"(?<=//)[^/]*@", "", re.split(r"[?#]", url)[0], count=1)
