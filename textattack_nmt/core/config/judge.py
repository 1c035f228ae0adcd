"""Options that select and configure the judge."""

from dataclasses import dataclass
from typing import Any

from textattack_nmt.core.config.base import Config, option
from textattack_nmt.core.config.victim import remove_url_secrets
from textattack_nmt.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class JudgeConfig(Config):
    title = "judge"

    judge: str | None = option(
        None,
        "a model that judges meaning: a chat model, CometKiwi, xCOMET or MetricX-24, by hub name or directory; "
        "with --judge-endpoint, the server's model name",
    )
    judge_endpoint: str | None = option(
        None, "URL of an OpenAI-compatible server that receives the texts; its key is NMT_ATTACK_JUDGE_API_KEY"
    )
    judge_threshold: float | None = option(
        None, "the risk from which the judge reports an error (default: by model)", type=float, minimum=0.01, maximum=1
    )
    judge_max_requests: int | None = option(
        None, "the most requests that one command sends to the judge; later rows are not judged", type=int, minimum=0
    )
    judge_journal: str | None = option(
        None, "a file of the judge's replies, which jobs may share (default: judge.jsonl in --out)"
    )
    judge_concurrency: int = option(8, "concurrent requests to --judge-endpoint", type=int, minimum=1, maximum=1000)
    judge_timeout: float = option(300.0, "seconds for each --judge-endpoint request", type=float, minimum=0.01)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.judge_endpoint and not self.judge:
            raise InputError("--judge-endpoint needs --judge, the name of a model on that server")
        if self.judge and "://" in self.judge:
            raise InputError("--judge takes the name of a model; pass the URL as --judge-endpoint")

    def get_identity(self) -> dict[str, Any]:
        """Return the options that change a stored row, without secrets. It is empty without a judge."""
        identity = {
            "judge": self.judge,
            "judge_endpoint": self.judge_endpoint and remove_url_secrets(self.judge_endpoint),
            "judge_threshold": self.judge_threshold,
            "judge_max_requests": self.judge_max_requests,
        }
        return identity if self.judge else {}
