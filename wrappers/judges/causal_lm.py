"""A chat model as a judge, in this process."""

from collections.abc import Sequence
from pathlib import Path

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, AutoTokenizer

from textattack_nmt.core.errors import ModelError
from textattack_nmt.core.records import Translation
from textattack_nmt.detectors.judges.base import JudgeRequest
from textattack_nmt.detectors.judges.prompt import compute_token_limit, create_messages
from textattack_nmt.runtime.batch_runner import BatchRunner
from textattack_nmt.runtime.pretrained import load_directory, suppress_library_output
from textattack_nmt.wrappers.huggingface.fingerprint import hash_model
from textattack_nmt.wrappers.judges.base import ChatJudgeModel, ReplyCallback

# The reply starts with this text, which takes the place of a server's structured output.
REPLY_PREFIX = '{"errors":'
BATCH_TOKENS = 16_384


class CausalLMJudgeModel(ChatJudgeModel):
    """Decodes greedily. A request that does not fit the model's context gets an empty, truncated reply."""

    location = "in this process"

    def __init__(self, name: str, directory: Path, device: torch.device) -> None:
        self.tokenizer = load_directory(AutoTokenizer, directory, name=name, padding_side="left")
        if not self.tokenizer.chat_template:
            raise ModelError(f"--judge {name} has no chat template; name an instruction-tuned model")
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        dtype = torch.float32 if device.type == "cpu" else "auto"
        self.model = load_directory(AutoModelForCausalLM, directory, name=name, weights=True, dtype=dtype)
        self._weights_hash = hash_model(self.model)
        self.model.to(device)
        self._context_length = getattr(self.model.config.get_text_config(), "max_position_embeddings", float("inf"))
        self._batch_runner = BatchRunner(BATCH_TOKENS)

    def describe_identity(self) -> list[object]:
        return [*super().describe_identity(), self._weights_hash, self.tokenizer.chat_template]

    def request_replies(self, requests: Sequence[JudgeRequest], on_reply: ReplyCallback) -> None:
        prompts, lengths = {}, []
        for request in requests:
            prompt = self._encode_prompt(request)
            if (length := len(prompt) + compute_token_limit(request)) > self._context_length:
                on_reply(request, Translation("", is_truncated=True))
            else:
                prompts[request] = prompt
                lengths.append(length)

        def run_batch(batch: list[JudgeRequest]) -> list[None]:
            replies = self._generate_replies([prompts[item] for item in batch], max(map(compute_token_limit, batch)))
            return list(map(on_reply, batch, replies))

        self._batch_runner.run_batches(run_batch, list(prompts), lengths)

    def _encode_prompt(self, request: JudgeRequest) -> list[int]:
        messages = create_messages(request)
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        try:
            text = self.tokenizer.apply_chat_template(messages, **options)
        except TemplateError:  # Some templates, such as Gemma 2's, reject the system role.
            merged = {"role": "user", "content": "\n\n".join(message["content"] for message in messages)}
            text = self.tokenizer.apply_chat_template([merged], **options)
        return self.tokenizer.encode(text + REPLY_PREFIX, add_special_tokens=False, verbose=False)

    def _generate_replies(self, prompts: list[list[int]], token_limit: int) -> list[Translation]:
        with suppress_library_output():
            inputs = self.tokenizer.pad({"input_ids": prompts}, return_tensors="pt").to(self.model.device)
            outputs = self.model.generate(
                **inputs,
                max_new_tokens=token_limit,
                do_sample=False,
                num_beams=1,
                repetition_penalty=1.0,  # A reply must be free to copy its spans.
                pad_token_id=self.tokenizer.pad_token_id,
            )
        return [
            Translation(
                REPLY_PREFIX + self.tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False),
                is_truncated=len(ids) == token_limit and ids[-1] not in self.tokenizer.all_special_ids,
            )
            for ids in outputs[:, inputs["input_ids"].shape[1] :].tolist()
        ]
