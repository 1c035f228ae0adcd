"""The base class of configs, and the parser that builds them from keywords."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, ClassVar, Literal, Self

from textattack_nmt.core.errors import InputError

ENVIRONMENT_PREFIX = "NMT_ATTACK_"


@dataclass(frozen=True)
class Option:
    """The help text and valid values of one config field. A job is identified by the content of a ``path``."""

    help: str
    type: Callable[[Any], Any] = str
    choices: Sequence[str] = ()
    minimum: float | None = None
    maximum: float | None = None
    path: Literal["file", "model"] | None = None

    def parse_value(self, name: str, value: Any) -> Any:
        """Convert ``value`` to ``type``; raise ``InputError`` if it is outside ``choices`` or the bounds."""
        flag = format_flag(name)
        try:
            value = self.type(value)
        except (TypeError, ValueError):
            raise InputError(f"{flag} takes a value of type {self.type.__name__}, not {value!r}") from None
        if self.choices and value not in self.choices:
            raise InputError(f"{flag} must be one of {', '.join(self.choices)}, not {value!r}")
        minimum, maximum = self.minimum, self.maximum
        if minimum is not None and not (minimum <= value and (maximum is None or value <= maximum)):
            bounds = f"at least {minimum}" if maximum is None else f"between {minimum} and {maximum}"
            raise InputError(f"{flag} must be {bounds}, not {value}")
        return value


def option(
    default: Any,
    help: str,
    *,
    type: Callable[[Any], Any] = str,
    choices: Sequence[str] = (),
    minimum: float | None = None,
    maximum: float | None = None,
    path: Literal["file", "model"] | None = None,
) -> Any:
    """Declare a config field. A tuple ``default`` makes it take several values, and False makes it a switch."""
    specification = Option(help, bool if default is False else type, choices, minimum, maximum, path)
    return field(default=default, metadata={"option": specification})


def format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Config:
    """A group of options that validates its values. A subclass may redeclare a field to change only its default."""

    title: ClassVar[str] = "options"

    def __post_init__(self) -> None:
        for name, (default, specification) in self.get_options().items():
            value = getattr(self, name)
            if isinstance(default, tuple):
                values = (value,) if isinstance(value, str | int | os.PathLike) else value or ()
                object.__setattr__(self, name, tuple(specification.parse_value(name, item) for item in values))
            elif value is not None:
                object.__setattr__(self, name, specification.parse_value(name, value))

    @classmethod
    @cache
    def get_options(cls) -> dict[str, tuple[Any, Option]]:
        """Map each field name to its default and its ``Option``, which may be inherited."""
        declared = {
            name: item.metadata["option"]
            for base in reversed(cls.__mro__)
            for name, item in vars(base).get("__dataclass_fields__", {}).items()
            if "option" in item.metadata
        }
        return {
            item.name: (item.default, declared.get(item.name) or _infer_option(item.default)) for item in fields(cls)
        }

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        """Build the config from the items of ``values`` that name one of its fields and are not None."""
        return cls(**{name: values[name] for name in cls.get_options() if values.get(name) is not None})

    @classmethod
    def read_environment(cls) -> dict[str, Any]:
        """Read this config's ``NMT_ATTACK_*`` variables. Several values are separated as in ``PATH``."""
        values: dict[str, Any] = {}
        for name, (default, _) in cls.get_options().items():
            text = os.environ.get(ENVIRONMENT_PREFIX + name.upper())
            if text is None:
                continue
            if default is False:
                values[name] = text.lower() in ("1", "true", "yes")
            else:
                values[name] = text.split(os.pathsep) if isinstance(default, tuple) else text
        return values


def _infer_option(default: Any) -> Option:
    return Option("", type(default) if type(default) in (int, float) else lambda value: value)


def parse_configs(values: Mapping[str, Any], *config_types: type[Config]) -> list[Any]:
    """Build one instance of each of ``config_types``; raise ``InputError`` for a key that none of them has."""
    names = {name for config_type in config_types for name in config_type.get_options()}
    if unknown_names := sorted(values.keys() - names):
        raise InputError(f"unknown option: {', '.join(unknown_names)}")
    return [config_type.from_mapping(values) for config_type in config_types]
