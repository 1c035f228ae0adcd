"""The interface of a judge's backend."""

from collections.abc import Callable, Sequence
from typing import Protocol

from textattack_nmt.core.records import Translation
from textattack_nmt.detectors.judges import prompt
from textattack_nmt.detectors.judges.base import DEFAULT_THRESHOLD, JudgeRequest, Verdict

type ReplyCallback = Callable[[JudgeRequest, Translation], None]


class JudgeModel(Protocol):
    """A reply is text, so that one journal serves every backend. ``location`` says where the texts go."""

    error_types: tuple[str, ...]
    default_threshold: float
    location: str

    def describe_identity(self) -> list[object]:
        """Return JSON values that change whenever the replies may."""

    def request_replies(self, requests: Sequence[JudgeRequest], on_reply: ReplyCallback) -> None:
        """Call ``on_reply`` for each of ``requests`` as soon as its reply exists."""

    def parse_reply(self, request: JudgeRequest, reply: Translation) -> Verdict: ...


class ChatJudgeModel:
    """What the backends that run an LLM share."""

    error_types = tuple(prompt.CATEGORIES.values())
    default_threshold = DEFAULT_THRESHOLD

    def describe_identity(self) -> list[object]:
        return [prompt.get_system_prompt(is_comparison=True), prompt.create_reply_schema(is_comparison=True)]

    def parse_reply(self, request: JudgeRequest, reply: Translation) -> Verdict:
        from textattack_nmt.detectors.judges.replies import parse_reply  # Imports pydantic, which is slow.

        return parse_reply(request, reply)
