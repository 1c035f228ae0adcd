"""A judge behind an OpenAI-compatible server."""

from collections.abc import Sequence

from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.records import Translation
from textattack_nmt.detectors.judges.base import JudgeRequest
from textattack_nmt.detectors.judges.prompt import compute_token_limit, create_messages, create_reply_schema
from textattack_nmt.wrappers.chat_client import ChatClient
from textattack_nmt.wrappers.judges.base import ChatJudgeModel, ReplyCallback

API_KEY_VARIABLE = "NMT_ATTACK_JUDGE_API_KEY"


class EndpointJudgeModel(ChatJudgeModel):
    """Sends one chat request for each translation, ``config.judge_concurrency`` at a time."""

    def __init__(self, config: JudgeConfig) -> None:
        self._model_name = str(config.judge)
        self._client = ChatClient(
            str(config.judge_endpoint),
            self._model_name,
            key_variable=API_KEY_VARIABLE,
            timeout=config.judge_timeout,
            concurrency=config.judge_concurrency,
            option_prefix="--judge-",
            model_flag="--judge",
        )
        self.location = f"at {self._client.base_url}"

    def describe_identity(self) -> list[object]:
        return [*super().describe_identity(), self._client.base_url, self._model_name]

    def request_replies(self, requests: Sequence[JudgeRequest], on_reply: ReplyCallback) -> None:
        for request, reply in self._client.http.run_requests(self._request_reply, requests):
            on_reply(request, reply)

    def _request_reply(self, request: JudgeRequest) -> Translation:
        schema = {"name": "review", "strict": True, "schema": create_reply_schema(request.is_comparison)}
        response_format = {"type": "json_schema", "json_schema": schema}
        return self._client.request_completion(create_messages(request), compute_token_limit(request), response_format)
