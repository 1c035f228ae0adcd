"""Shares a list of idempotent tasks between the processes that run the same study."""

from collections.abc import Callable, Mapping
from pathlib import Path

from filelock import FileLock, Timeout

from textattack_nmt.core.progress import create_progress


def run_shared_tasks(
    tasks: Mapping[str, Callable[[], None]], lock_directory: Path, *, sentence_count: int, progress: bool
) -> None:
    """Run each task under its own file lock. A task that another process holds is retried, blocking, at the end."""
    lock_directory.mkdir(parents=True, exist_ok=True)
    pending = list(tasks)
    with create_progress(len(tasks) * sentence_count, label="study", enabled=progress) as progress_bar:
        for timeout in (0, -1):
            for name in list(pending):
                try:
                    lock = FileLock(lock_directory / name).acquire(timeout)
                except Timeout:
                    continue
                with lock:
                    tasks[name]()
                pending.remove(name)
                progress_bar.update(sentence_count)
