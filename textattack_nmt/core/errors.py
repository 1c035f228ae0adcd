"""Errors that a user can act on. The command line prints each as one line."""


class NMTAttackError(Exception):
    """Base of every error that names its own cause and fix."""


class InputError(NMTAttackError, ValueError):
    """A file, option or output directory cannot be used as given."""


class MissingExtraError(NMTAttackError, ImportError):
    """An optional dependency is not installed."""


class ModelError(NMTAttackError):
    """A model cannot be loaded, or a victim failed to translate."""


class UnsupportedError(NMTAttackError):
    """Raised by a detector's constructor if it cannot judge its type. The message is the reason."""


def summarize_error(error: BaseException) -> str:
    """Return the first line of ``error``'s message, or its class name."""
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__
