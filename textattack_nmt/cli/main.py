"""The entry point: one line for every error, and an exit status that a script can rely on."""

import gc
import io
import logging
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from typing import Any, NoReturn

from textattack_nmt.cli.parser import build_parser
from textattack_nmt.core.errors import NMTAttackError, summarize_error
from textattack_nmt.core.records import escape_control_characters, replace_line_breaks

# Status 1 is reserved for a failed gate.
ERROR_STATUS = 2
DEBUG_VARIABLE = "NMT_ATTACK_DEBUG"


class TerminationRequest(KeyboardInterrupt):
    """Raised on SIGTERM, so that victims are stopped and locks released as on Ctrl-C."""


def _raise_termination(*_: object) -> NoReturn:
    raise TerminationRequest


class _Pipe(io.FileIO):
    """Discards output once the reader has exited, as ``head`` does, so that the job and its status are unaffected."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def launch() -> int:
    """Run ``main`` as the process's own program."""
    # Rows create many containers and few cycles. At the default threshold, collection takes 6% of a check.
    gc.set_threshold(50_000)
    signal.signal(signal.SIGTERM, _raise_termination)
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) and not stream.isatty():
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True))
    return main(sys.argv[1:])


def main(arguments: Sequence[str]) -> int:
    try:
        return _dispatch_command(list(arguments))
    except KeyboardInterrupt as error:
        _print_error("interrupted; finished work is kept; run the same command to resume")
        return 128 + (signal.SIGTERM if isinstance(error, TerminationRequest) else signal.SIGINT)
    except Exception as error:
        if os.environ.get(DEBUG_VARIABLE):
            traceback.print_exc()
        _print_error(_describe_error(error))
        return ERROR_STATUS


def _describe_error(error: Exception) -> str:
    if isinstance(error, NMTAttackError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'cannot continue'}: {error.strerror or summarize_error(error)}"
    if isinstance(error, MemoryError):
        return "out of memory; finished work is kept; resume with a lower --concurrent-sentences"
    return f"unexpected {type(error).__name__}: {summarize_error(error)} ({DEBUG_VARIABLE}=1 prints the traceback)"


def _print_error(message: str) -> None:
    print(f"nmt-attack: {escape_control_characters(replace_line_breaks(message))}", file=sys.stderr)


def _dispatch_command(arguments: list[str]) -> int:
    configure_logging()
    if arguments[:1] == ["textattack"]:
        from textattack_nmt.cli.textattack_command import run_textattack

        return run_textattack(arguments[1:])
    parser = build_parser(arguments[:1])
    options = vars(parser.parse_args(arguments))
    if options.pop("version"):
        from importlib.metadata import version

        print(version("textattack-nmt"))
        return 0
    if not (action := options.pop("action")):
        parser.print_help()
        return ERROR_STATUS
    from textattack_nmt.cli import commands

    return getattr(commands, f"execute_{action}")(**{key: value for key, value in options.items() if value is not None})


def configure_logging() -> None:
    """Set the defaults that suit the command, and that the library must not impose on a user's program."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    logging.getLogger("sacrebleu").setLevel(logging.ERROR)
