"""A victim that is a Python function from sentences to translations."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from itertools import batched

from textattack_nmt.core.config.victim import SENTENCES_PER_TIMEOUT, VictimConfig
from textattack_nmt.core.errors import ModelError, summarize_error
from textattack_nmt.core.records import Translation
from textattack_nmt.core.victim import BaseVictim

Translate = Callable[[list[str]], Sequence[str | Translation]]


def call_translate(function: Translate, sources: Sequence[str]) -> list[Translation]:
    """Call a user's ``function``; raise ``ModelError`` unless it returns one translation for each of ``sources``."""
    try:
        results = function(list(sources))
    except (Exception, SystemExit) as error:
        raise ModelError(f"the victim raised {type(error).__name__}: {summarize_error(error)}") from error
    if not isinstance(results, list | tuple) or not all(isinstance(item, str | Translation) for item in results):
        raise ModelError("the victim must return a list of strings or of Translation objects")
    if len(results) != len(sources):
        raise ModelError(f"the victim answered {len(sources)} sentences with {len(results)} translations")
    return [item if isinstance(item, Translation) else Translation(str(item)) for item in results]


def run_in_background[T](function: Callable[..., T], *arguments: object) -> Future[T]:
    """Call ``function`` in a daemon thread. A thread pool would block the program's exit if the call hangs."""
    future: Future[T] = Future()

    def set_outcome() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=set_outcome, daemon=True).start()
    return future


class FunctionVictim(BaseVictim):
    """Calls ``function`` with at most ``SENTENCES_PER_TIMEOUT`` sentences, and waits ``config.timeout`` seconds."""

    def __init__(self, function: Translate, config: VictimConfig) -> None:
        super().__init__(config)
        self.function = function

    def get_name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    def translate_uncached(self, sources: list[str]) -> list[Translation]:
        translations: list[Translation] = []
        for batch in batched(sources, SENTENCES_PER_TIMEOUT):
            future = run_in_background(call_translate, self.function, batch)
            if not wait([future], min(self.config.timeout, threading.TIMEOUT_MAX)).done:
                raise ModelError(f"the victim gave no answer within {self.config.timeout:g} seconds; raise --timeout")
            translations += future.result()
        return translations
