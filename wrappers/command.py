"""A victim that is a program: it translates stdin to stdout, line by line."""

import os
import re
import shlex
import shutil
import time
from math import ceil
from queue import Empty

from textattack_nmt.core.config.victim import SENTENCES_PER_TIMEOUT, VictimConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.records import Translation
from textattack_nmt.core.victim import BaseVictim
from textattack_nmt.wrappers.process import MAX_LINE_BYTES, LineProcess
from textattack_nmt.wrappers.redaction import redact_secrets

POLL_INTERVAL = 0.1
# A command that has read its input and prints nothing is taken to wait for end of file after this many seconds:
# the first if it uses no CPU, else the second. Closing stdin is always correct, so a wrong guess only costs a restart.
IDLE_TIMEOUT, BUSY_TIMEOUT = 0.5, 20.0
LINE_BREAK = re.compile(r"([\r\n]+)")
QUOTED_TEXT = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""", re.DOTALL)
# A single & inside a word is allowed, as it is in a URL.
SHELL_OPERATOR = re.compile(r"[|;<>`]+|&&|\$\(|(?<!\S)&|&(?!\S)")


def parse_command(command: str) -> list[str]:
    """Split ``command`` into arguments; raise ``InputError``, without quoting it, if it needs a shell."""
    try:
        arguments = (
            shlex.split(command) if os.name == "posix" else [a.strip('"') for a in shlex.split(command, posix=False)]
        )
    except ValueError as error:
        raise InputError(f"cannot parse --command: {str(error).lower()}") from None
    if not arguments:
        raise InputError("--command is empty")
    if operator := SHELL_OPERATOR.search(QUOTED_TEXT.sub("x", command)):
        raise InputError(
            f"--command runs without a shell, but contains the operator {operator[0]}; "
            "write --command \"sh -c 'a | b'\", or quote the argument if it is text"
        )
    if re.match(r"\w+=", arguments[0]):
        raise InputError('--command starts with a variable assignment; write --command "env NAME=value program"')
    return arguments


def get_program_name(command: str) -> str:
    """Return the name of the program, without the arguments, which may hold keys."""
    first_word = re.match(r"""\s*(?:"([^"]*)"|'([^']*)'|((?:\\ |\S)*))""", command)
    path = "".join(first_word.groups("")) if first_word else ""
    # A quoted word with spaces is a path only if the file exists; otherwise it may include arguments.
    if not os.path.exists(path.replace("\\ ", " ")):
        path = re.split(r"[\s=]", path)[0]
    return os.path.basename(path) or "command"


class CommandVictim(BaseVictim):
    """Runs ``config.command`` without a shell. Sentences reach it on stdin only.

    The command starts at most once per ``translate_uncached`` call. If it replies while stdin is open, it keeps
    running between calls. Its arguments may hold keys, so ``config`` and all messages omit them.
    """

    min_batch_size = 2048

    def __init__(self, config: VictimConfig) -> None:
        self._arguments = parse_command(config.get_backend_value())
        super().__init__(config.remove_secrets())
        if not shutil.which(self._arguments[0]):
            raise ModelError(f"cannot start the command {self.get_name()}: no such executable file")
        self.start_count = 0
        self._process: LineProcess | None = None
        self._is_line_buffered: bool | None = None  # None until the first call has finished.

    def get_name(self) -> str:
        return self.config.get_backend_value()

    def close(self) -> None:
        """Terminate the command and its descendants. This also happens at garbage collection and at exit."""
        if self._process:
            self._process.terminate()
        self._process = None

    def translate_uncached(self, sources: list[str]) -> list[Translation]:
        """Translate a source with line breaks line by line, and keep its line breaks and blank lines."""
        # Each list alternates between lines and line breaks.
        split_sources = [LINE_BREAK.split(source) for source in sources]
        positions = [
            (parts, index)
            for parts in split_sources
            for index in range(0, len(parts), 2)
            if len(parts) == 1 or parts[index].strip()
        ]
        lines = self._translate_lines([parts[index] for parts, index in positions]) if positions else []
        for (parts, index), line in zip(positions, lines, strict=True):
            parts[index] = line
        return [Translation("".join(parts)) for parts in split_sources]

    def _translate_lines(self, sources: list[str]) -> list[str]:
        try:
            lines = self._exchange_lines(self._ensure_process(), sources)
            return [line.decode("utf-8-sig").removesuffix("\n").removesuffix("\r") for line in lines]
        except UnicodeDecodeError:
            self.close()
            raise ModelError(f"the output of the command {self.get_name()} is not UTF-8") from None
        except BaseException:
            self.close()
            raise

    def _ensure_process(self) -> LineProcess:
        if self._process is None or self._process.get_exit_status() is not None:
            self.close()
            try:
                self._process = LineProcess(self._arguments)
            except (OSError, ValueError) as error:
                reason = getattr(error, "strerror", None) or "invalid argument"
                raise ModelError(f"cannot start the command {self.get_name()}: {reason}") from None
            self.start_count += 1
        return self._process

    def _exchange_lines(self, process: LineProcess, sources: list[str]) -> list[bytes]:
        # The output of a command that buffers shows no progress, so its timeout grows with the batch.
        timeout_count = 1 if self._is_line_buffered else ceil(len(sources) / SENTENCES_PER_TIMEOUT)
        reader = OutputReader(process, self.config.timeout, timeout_count, bool(self._is_line_buffered))
        process.write_lines(sources)
        sent_count = len(sources)
        if self._is_line_buffered is not False and reader.read_lines(sent_count):
            # Without end of file, a surplus line would go unnoticed and shift the rest. So repeat two sentences
            # whose replies differ: the same two replies come next only if the lines are aligned.
            lines = reader.lines[:]
            indices = [0, *[index for index, line in enumerate(lines) if line != lines[0]][:1]]
            process.write_lines([sources[index] for index in indices])
            sent_count += len(indices)
            if reader.read_lines(sent_count) and reader.lines[len(lines) :] == [lines[index] for index in indices]:
                self._is_line_buffered = True
                return lines
        self._is_line_buffered = bool(self._is_line_buffered)
        process.close_stdin()
        if status := reader.read_to_end(sent_count):
            stderr = redact_secrets(process.get_last_stderr_line(), self._arguments[1:])
            raise ModelError(f"the command {self.get_name()} exited with status {status}: {stderr or 'no message'}")
        # A command that exits after the batch does not answer the repeated sentences.
        if len(reader.lines) not in (len(sources), sent_count):
            line_count = len(reader.lines) if len(reader.lines) < len(sources) else f"more than {len(sources)}"
            raise ModelError(
                f"the command {self.get_name()} answered {len(sources)} sentences with {line_count} lines; "
                "it must print one line for each input line, and send banners and logs to stderr"
            )
        self.close()
        return reader.lines[: len(sources)]


class OutputReader:
    """Collects the output of one batch. It has ``timeout_count * timeout`` seconds, and ``timeout`` after each line."""

    def __init__(self, process: LineProcess, timeout: float, timeout_count: int, is_line_buffered: bool) -> None:
        self.lines: list[bytes] = []
        self._process = process
        self._timeout, self._total_timeout = timeout, timeout * timeout_count
        self._deadline = time.monotonic() + self._total_timeout
        self._busy_timeout = min(BUSY_TIMEOUT, timeout / 2)
        self._idle_timeout = self._busy_timeout if is_line_buffered else IDLE_TIMEOUT
        self._is_at_end = False

    def read_lines(self, line_count: int) -> bool:
        """Read until there are ``line_count`` lines. Return False if the command exits or waits for end of file."""
        last_progress = last_activity = time.monotonic()
        previous_cpu_time = None
        while len(self.lines) < line_count:
            if self._poll_line() or self._process.has_unread_input():
                last_progress = last_activity = time.monotonic()
            else:
                cpu_time, now = self._process.get_idle_cpu_time(), time.monotonic()
                if cpu_time is None or cpu_time != previous_cpu_time:
                    last_activity, previous_cpu_time = now, cpu_time
                if now - last_activity > self._idle_timeout or now - last_progress > self._busy_timeout:
                    self._deadline += now - last_progress  # This delay does not count against the timeout.
                    return False
            if self._is_at_end:
                return False
        return True

    def read_to_end(self, line_count: int) -> int | None:
        """Return the exit status, or None as soon as there are more than ``line_count`` lines."""
        while len(self.lines) <= line_count:
            if self._is_at_end:
                if (status := self._process.get_exit_status(POLL_INTERVAL)) is not None:
                    return status
                self._check_deadline()
            elif not self._poll_line():
                status = self._process.get_exit_status()
                if status or (status == 0 and len(self.lines) == line_count):
                    self._process.terminate()  # A background process holds stdout open.
        return None

    def _poll_line(self) -> bool:
        try:
            line = self._process.output.get(timeout=POLL_INTERVAL)
        except Empty:
            self._check_deadline()
            return False
        if len(line) >= MAX_LINE_BYTES:
            raise ModelError(f"the command printed a line longer than the limit of {MAX_LINE_BYTES:,} bytes")
        self._is_at_end = not line
        self.lines += [line] if line else []
        self._deadline = max(self._deadline, time.monotonic() + self._timeout)
        return True

    def _check_deadline(self) -> None:
        if time.monotonic() > self._deadline:
            raise ModelError(f"the command gave no answer within {self._total_timeout:g} seconds; raise --timeout")
