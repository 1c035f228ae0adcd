"""The TOML file that describes a JSON translation API, and the templates in it."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import jmespath
from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from textattack_nmt.core.errors import InputError, summarize_error
from textattack_nmt.wrappers.prompt import SOURCE_FIELD, list_language_tags
from textattack_nmt.wrappers.redaction import read_secret

MAX_FILE_BYTES = 100_000
# ``${NAME}``, ``${NAME:-default}`` or a field. One pass replaces them all, so inserted text is never expanded.
TEMPLATE_FIELD = re.compile(
    r"\$\{(?P<variable>\w+)(?::-(?P<default>[^{}]*))?\}|\{(?P<field>source|src_lang|tgt_lang)\}"
)


class ServiceFile(BaseModel):
    """``reply`` is the JMESPath of the translations. The language tables map BCP 47 tags to the service's codes."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    url: str
    body: dict[str, JsonValue] | list[JsonValue]
    reply: str
    headers: dict[str, str] = {}
    batch_size: int = Field(1, ge=1)
    batch_bytes: int = Field(30_000, ge=1)
    languages: dict[str, str] = {}
    source_languages: dict[str, str] = {}
    target_languages: dict[str, str] = {}
    send_regions: bool = True

    @model_validator(mode="after")
    def _check_templates(self) -> Self:
        if any(SOURCE_FIELD in text for text in (self.url, *self.headers.values())):
            raise ValueError(f"only body may contain {SOURCE_FIELD}")
        if (field_count := _count_source_fields(self.body)) != 1:
            raise ValueError(f"body must contain {SOURCE_FIELD} exactly once; got {field_count} occurrences")
        if self.batch_size > 1 and render_body(self.body, ["a"], {}) == render_body(self.body, ["a", "b"], {}):
            raise ValueError(f'batch_size={self.batch_size} needs a list of one item in body, as in ["{SOURCE_FIELD}"]')
        if not all((name + value).isascii() and (name + value).isprintable() for name, value in self.headers.items()):
            raise ValueError("headers contain a control or non-ASCII character")
        try:
            jmespath.compile(self.reply)
        except ValueError:
            raise ValueError(f"reply must be a JMESPath, such as translations[*].text; got {self.reply!r}") from None
        return self

    @classmethod
    def read_file(cls, path: str) -> Self:
        """Raise ``InputError`` for an invalid file. Messages do not quote headers or the body, which may hold keys."""
        try:
            with Path(path).open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
            if len(data) > MAX_FILE_BYTES:
                raise ValueError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
            return cls.model_validate(tomllib.loads(data.decode("utf-8-sig")))
        except ValidationError as error:
            reason = "; ".join(
                ": ".join([*map(str, item["loc"][:1]), item["msg"].removeprefix("Value error, ")])
                for item in error.errors()[:3]
            )
        except (OSError, ValueError, RecursionError) as error:
            reason = summarize_error(error)
        raise InputError(f"cannot use --http {path}, which must be a TOML file in UTF-8: {reason}")

    def get_language_code(self, code: str, *, target: bool) -> str:
        """Return the service's code for the language ``code``."""
        table = self.languages | (self.target_languages if target else self.source_languages)
        table = {tag.lower().replace("_", "-"): value for tag, value in table.items()}
        tags = list_language_tags(code)
        keys = [tag.lower().replace("_", "-") for tag in (code, *tags)]
        return next((table[key] for key in keys if key in table), code if self.send_regions else tags[-1])

    def read_variables(self) -> dict[str, str]:
        """Return the value of each ``${NAME}`` that is set; raise ``InputError`` for an unset one without a default."""
        values = {}
        for _, text in list_strings([self.url, self.headers, self.body]):
            for match in TEMPLATE_FIELD.finditer(text):
                if (name := match["variable"]) and (value := read_secret(name)):
                    values[f"${name}"] = value
                elif name and match["default"] is None:
                    raise InputError(f"the --http file needs the environment variable {name}")
        return values


def list_strings(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield each string in the JSON ``value``, after the nearest key above it."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for item_key, item in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from list_strings(item, item_key)


def _count_source_fields(value: Any) -> int:
    return sum(match["field"] == "source" for _, text in list_strings(value) for match in TEMPLATE_FIELD.finditer(text))


def render_text(template: str, values: Mapping[str, str], escape: Callable[[str], str] = str) -> str:
    """Substitute ``values``, in which a variable's key is ``$NAME``. A field without a value is left as it is."""

    def substitute_field(match: re.Match[str]) -> str:
        value = values.get(match["field"] or f"${match['variable']}", match["default"])
        return match[0] if value is None else escape(value)

    return TEMPLATE_FIELD.sub(substitute_field, template)


def render_body(template: Any, sources: Sequence[str], values: Mapping[str, str]) -> Any:
    """Return the JSON value for ``sources``. The outermost one-item list around ``{source}`` gets an item for each."""
    if isinstance(template, str):
        return render_text(template, {**values, "source": sources[0]})
    if isinstance(template, dict):
        return {key: render_body(item, sources, values) for key, item in template.items()}
    if not isinstance(template, list):
        return template
    if len(template) == 1 and _count_source_fields(template):
        return [render_body(template[0], [source], values) for source in sources]
    return [render_body(item, sources, values) for item in template]
