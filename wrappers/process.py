"""A child process that exchanges lines, and that ends with its descendants when this process does."""

import os
import signal
import struct
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import IO, Any

import psutil

MAX_LINE_BYTES = 4_000_000
STDERR_LINE_BYTES = 65_536
TERMINATION_TIMEOUT = 1.0
# Leads the child's process group. Its stdin closes when this process dies, even of SIGKILL, and it kills the group.
WATCHDOG_SCRIPT = "trap '' HUP INT TERM TSTP TTIN TTOU; read line; kill -s TERM 0; sleep 1; kill -s KILL 0"


class LineProcess:
    """Runs ``arguments``. Threads serve its pipes, so that no call blocks on a full one.

    ``output`` receives each line of stdout, cut at ``MAX_LINE_BYTES``, and then ``b""`` at end of file.
    """

    def __init__(self, arguments: Sequence[str]) -> None:
        pipe, null = subprocess.PIPE, subprocess.DEVNULL
        processes: list[subprocess.Popen[bytes]] = []
        self._input: SimpleQueue[bytes] = SimpleQueue()
        self._pending_writes: deque[bytes] = deque()
        self._stderr_lines: deque[bytes] = deque(maxlen=1)
        self.output: SimpleQueue[bytes] = SimpleQueue()
        # The number of lines to read next, or 0 to stop. It bounds the memory that endless output can take.
        self._line_counts: SimpleQueue[int] = SimpleQueue()
        self._line_counts.put(1)  # For end of file, or the first surplus line.
        self.terminate = weakref.finalize(
            self, _terminate_processes, os.getpid(), processes, self._input, self._line_counts
        )
        options: dict[str, Any] = {}
        if sys.platform != "win32":
            watchdog_arguments = ["/bin/sh", "-c", WATCHDOG_SCRIPT]
            processes.append(
                subprocess.Popen(watchdog_arguments, stdin=pipe, stdout=null, stderr=null, process_group=0)
            )
            options["process_group"] = processes[0].pid
        try:
            self._process = subprocess.Popen(arguments, stdin=pipe, stdout=pipe, stderr=pipe, **options)
        except BaseException:
            self.terminate()
            raise
        processes.append(self._process)
        _start_thread(_write_input, self._process.stdin, self._input, self._pending_writes)
        _start_thread(_read_output, self._process.stdout, self.output, self._line_counts)
        self._stderr_thread = _start_thread(_read_stderr, self._process.stderr, self._stderr_lines)

    def write_lines(self, lines: Sequence[str]) -> None:
        data = "".join(line + "\n" for line in lines).encode()
        self._line_counts.put(len(lines))
        self._pending_writes.append(data)
        self._input.put(data)

    def close_stdin(self) -> None:
        self._input.put(b"")

    def get_exit_status(self, timeout: float = 0) -> int | None:
        """Return the exit status, or None if the process is still running after ``timeout`` seconds."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(timeout)
        return None

    def get_last_stderr_line(self) -> str:
        self._stderr_thread.join(TERMINATION_TIMEOUT)
        return b"".join(self._stderr_lines).decode(errors="replace").strip()

    def has_unread_input(self) -> bool:
        """Return whether the process has yet to read some input, as while it loads a model."""
        if self._pending_writes:
            return True
        if sys.platform != "win32" and self._process.stdin:
            import fcntl
            import termios

            with suppress(OSError, ValueError):
                return bool(struct.unpack("i", fcntl.ioctl(self._process.stdin, termios.FIONREAD, bytes(4)))[0])
        return False

    def get_idle_cpu_time(self) -> float | None:
        """Return the CPU seconds used by the process and its descendants, or None if one of them is active."""
        cpu_time = 0.0
        for process in _list_process_tree(self._process):
            with suppress(psutil.Error):
                if process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP):
                    return None
                cpu_time += sum(process.cpu_times()[:2])
        return cpu_time


def _start_thread(function: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _write_input(stdin: IO[bytes], queue: SimpleQueue[bytes], pending_writes: deque[bytes]) -> None:
    with suppress(OSError), stdin:  # A broken pipe is reported through the exit status or the line count.
        for data in iter(queue.get, b""):
            stdin.write(data)
            stdin.flush()
            pending_writes.popleft()
    pending_writes.clear()


def _read_output(stdout: IO[bytes], queue: SimpleQueue[bytes], line_counts: SimpleQueue[int]) -> None:
    with stdout:
        for line_count in iter(line_counts.get, 0):
            for _ in range(line_count):
                queue.put(line := stdout.readline(MAX_LINE_BYTES))
                if not line:
                    return


def _read_stderr(stderr: IO[bytes], lines: deque[bytes]) -> None:
    with stderr:
        lines.extend(filter(bytes.strip, iter(partial(stderr.readline, STDERR_LINE_BYTES), b"")))


def _list_process_tree(process: subprocess.Popen[bytes]) -> list[psutil.Process]:
    with suppress(psutil.Error):
        if process.poll() is None:
            root = psutil.Process(process.pid)
            return [root, *root.children(recursive=True)]
    return []


def _terminate_processes(
    owner_pid: int,
    processes: list[subprocess.Popen[bytes]],
    input_queue: SimpleQueue[bytes],
    line_counts: SimpleQueue[int],
) -> None:
    """Send SIGTERM and then SIGKILL to the process group, and to descendants that have left it."""
    if os.getpid() != owner_pid or not processes:
        return
    leader, child = processes[0], processes[-1]
    tree = _list_process_tree(child)
    input_queue.put(b"")
    line_counts.put(0)
    try:
        for process in tree:
            with suppress(psutil.Error):
                process.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(TERMINATION_TIMEOUT if tree and child is not leader else 0)
    finally:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(leader.pid, signal.SIGKILL)
            if leader.stdin:
                leader.stdin.close()
        for process in tree:
            with suppress(psutil.Error):
                process.kill()
        child.wait()
        leader.wait()
