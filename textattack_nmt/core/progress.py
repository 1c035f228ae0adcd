"""Progress on stderr: a bar on a terminal, and a line at intervals in a redirected log."""

import sys
from typing import Any

from tqdm import tqdm

LOG_INTERVAL_SECONDS = 15


class _LogProgress(tqdm):  # type: ignore[type-arg]
    def display(self, msg: str | None = None, pos: int | None = None) -> Any:
        if msg is None:
            print(self, file=sys.stderr, flush=True)


def create_progress(total: int, *, initial: int = 0, label: str = "", enabled: bool = True) -> Any:
    """Return a ``tqdm`` that counts ``total`` sentences and shows the time left."""
    options: dict[str, Any] = {
        "total": total,
        "initial": initial,
        "desc": label,
        "disable": not enabled,
        "leave": False,
    }
    if sys.stderr.isatty():
        return tqdm(unit=" sentences", delay=1, smoothing=0, **options)
    return _LogProgress(
        bar_format=f"{'{desc}: ' if label else ''}{{n}}/{{total}} sentences, {{elapsed}} elapsed, {{remaining}} left",
        delay=LOG_INTERVAL_SECONDS,
        mininterval=LOG_INTERVAL_SECONDS,
        maxinterval=float("inf"),
        miniters=1,
        smoothing=0,
        **options,
    )
