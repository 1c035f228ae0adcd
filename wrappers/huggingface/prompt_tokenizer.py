"""Converts between text and the token ids of a decoder-only model, whose input is a prompt around the source."""

from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, ModelError, summarize_error
from textattack_nmt.core.records import Tokens
from textattack_nmt.runtime.subwords import FastSubwordTokenizer, SubwordTokenizer, add_leading_space
from textattack_nmt.wrappers.huggingface.tokenizer import EMPTY_SPAN, check_token_count
from textattack_nmt.wrappers.prompt import REASONING_END, REASONING_START, Prompt, list_language_tags, remove_reasoning

DEFAULT_MAX_POSITIONS = 2048
# Private-use characters that mark where a chat template puts the source and the reply.
SOURCE_MARKER, REPLY_MARKER = "\ue000", "\ue001"


def _find_template_language(template: str, code: str | None) -> str:
    """Return the most specific form of ``code`` that the language table of the chat ``template`` has."""
    for tag in list_language_tags(str(code)):
        if f'"{tag}"' in template or f"'{tag}'" in template:
            return tag
    raise InputError(f"the model's chat template does not list the language {code!r}")


class PromptTokenizer:
    """Tokenises each whole prompt as the model's own tokenizer does, and records spans for the source only.

    With a chat template, the prompt is the user message and the reply is the translation. Without one, the prompt is
    the whole input and the translation ends at the first line feed.
    """

    def __init__(self, model: Any, tokenizer: Any, config: VictimConfig) -> None:
        if config.prefix is not None:
            raise InputError("--prefix is for encoder-decoders; a decoder-only model takes --prompt")
        if not tokenizer.is_fast:
            raise ModelError(f"{type(tokenizer).__name__} gives no character offsets; the model needs a tokenizer.json")
        self.tokenizer, self.is_chat = tokenizer, bool(tokenizer.chat_template)
        if not self.is_chat and config.prompt is None:
            raise InputError(
                "the model has no chat template; pass its --prompt, such as $'{src_lang}: {source}\\n{tgt_lang}:'"
            )
        template = str(tokenizer.chat_template or "")
        # TranslateGemma's template writes the instruction itself, from language codes in the message.
        self._language_fields: dict[str, str] = {}
        if "source_lang_code" in template:
            if config.prompt is not None:
                raise InputError("--prompt does not apply: the model's chat template writes the prompt itself")
            codes = {"source_lang_code": config.src_lang, "target_lang_code": config.tgt_lang}
            self._language_fields = {name: _find_template_language(template, code) for name, code in codes.items()}
        self._render_prompt(Prompt("", "") if self._language_fields else Prompt.from_config(config))
        # Some templates use added tokens that are not declared special, such as <think>.
        markup_ids = [
            token_id for text, token_id in tokenizer.get_added_vocab().items() if text[0] in "<[" and text in template
        ]
        self.subwords = FastSubwordTokenizer(tokenizer, markup_ids)
        self.word_subwords = add_leading_space(self.subwords)
        follows_space = not self.is_chat and not self.prompt.suffix[-1:].isspace()
        self.target_subwords: SubwordTokenizer = self.word_subwords if follows_space else self.subwords
        self.eos_token_id, self.stop_token_ids = self._find_stop_tokens(model.generation_config.eos_token_id)
        self.pad_token_id = self.eos_token_id
        self._reasoning_end_id = tokenizer.get_added_vocab().get(REASONING_END)

        [sample] = self._encode_prompts(["a"])
        source_index = sample.spans.index((0, 1))
        # The token before the source can merge with it, so it is not part of the prefix that all prompts share.
        self.shared_prefix = sample.ids[: max(0, source_index - 1)]
        self.prompt_length = len(sample.ids) - 1
        max_positions = getattr(model.config.get_text_config(), "max_position_embeddings", DEFAULT_MAX_POSITIONS)
        self.max_source_tokens = self.max_target_tokens = (max_positions - self.prompt_length - 1) // 2
        if self.max_source_tokens < 1:
            raise InputError(f"--prompt has {self.prompt_length} tokens; the model has {max_positions} positions")

    def _render_chat(self, text: str, reply: str | None = None) -> str:
        """Render a user message and the generation prompt, or a user message and its ``reply``."""
        content = [{"type": "text", "text": text, **self._language_fields}] if self._language_fields else text
        messages = [{"role": "user", "content": content}, {"role": "assistant", "content": reply}][: 2 if reply else 1]
        try:
            # Reasoning models would otherwise spend the output limit before they translate.
            chat: str = self.tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=not reply, enable_thinking=False
            )
        except (TemplateError, ValueError, TypeError) as error:
            raise ModelError(f"the model's chat template rejects a text message: {summarize_error(error)}") from error
        # Some templates ignore ``enable_thinking`` and open the reasoning block, so close it.
        return f"{chat}\n{REASONING_END}\n\n" if chat.rstrip().endswith(REASONING_START) else chat

    def _render_prompt(self, prompt: Prompt) -> None:
        """Set ``self.prompt``, and whether the chat template strips whitespace at either end of the source."""
        self.prompt, self.strips_start, self.strips_end = prompt, False, False
        if not self.is_chat:
            return
        parts = self._render_chat(prompt.format_source(SOURCE_MARKER)).split(SOURCE_MARKER)
        if len(parts) != 2:
            raise ModelError("the model's chat template does not contain the user message exactly once")
        self.prompt = Prompt(*parts)
        before, _, after = self._render_chat(prompt.format_source(f" {SOURCE_MARKER} ")).partition(SOURCE_MARKER)
        self.strips_start, self.strips_end = before == self.prompt.prefix, after == self.prompt.suffix

    def _find_stop_tokens(self, model_eos: int | list[int] | None) -> tuple[int, frozenset[int]]:
        """Return the token that follows a teacher-forced target, and all tokens that end decoding."""
        tokenizer = self.tokenizer
        eos_ids = [tokenizer.eos_token_id, *(model_eos if isinstance(model_eos, list) else [model_eos])]
        if self.is_chat:
            ending = self._render_chat(SOURCE_MARKER, REPLY_MARKER).partition(REPLY_MARKER)[2]
            [tokens] = self.subwords.tokenize_texts([ending])
            ending_ids = [token_id for token_id in tokens.ids if token_id in self.subwords.control_ids][:1]
        else:
            texts = tokenizer.backend_tokenizer.decode_batch([[token_id] for token_id in range(len(tokenizer))])
            ending_ids = [token_id for token_id, text in enumerate(texts) if "\n" in text]
            ending_ids.sort(key=lambda token_id: len(texts[token_id]))
        if not (stop_ids := [token_id for token_id in (*ending_ids, *eos_ids) if token_id is not None]):
            raise ModelError("the model has no end-of-sequence token")
        return stop_ids[0], frozenset(stop_ids)

    def _encode_prompts(self, sources: Sequence[str]) -> list[Tokens]:
        offsets = [len(source) - len(source.lstrip()) if self.strips_start else 0 for source in sources]
        texts = [
            source[offset:].rstrip() if self.strips_end else source[offset:]
            for source, offset in zip(sources, offsets, strict=True)
        ]
        prompts = self.subwords.tokenize_texts(
            [self.prompt.format_source(text) for text in texts], add_special_tokens=not self.is_chat
        )
        return list(map(self._locate_source, prompts, texts, offsets))

    def _locate_source(self, prompt: Tokens, text: str, offset: int) -> Tokens:
        """Make spans relative to the source, and replace any control token inside it by ordinary subwords."""
        result, prefix_length = Tokens([], []), len(self.prompt.prefix)
        for token_id, (prompt_start, prompt_end) in zip(prompt.ids, prompt.spans, strict=True):
            start, end = max(0, prompt_start - prefix_length), min(len(text), prompt_end - prefix_length)
            ids, span = [token_id], (offset + start, offset + end) if start < end else EMPTY_SPAN
            is_control = token_id in self.subwords.control_ids or token_id == self.tokenizer.unk_token_id
            # A control token of the template can absorb the whitespace at the edge of the source.
            if is_control and text[start : max(start, end)].strip():
                ids = self.subwords([text[start:end]])[0].ids
            elif is_control:
                span = EMPTY_SPAN
            result.ids.extend(ids)
            result.spans.extend([span] * len(ids))
        return result

    def encode_sources(self, texts: Sequence[str]) -> list[Tokens]:
        """Return the whole prompt for each of ``texts``."""
        prompts = self._encode_prompts(texts)
        for prompt in prompts:
            check_token_count("source", len(prompt.ids) - self.prompt_length, self.max_source_tokens)
        return prompts

    def count_source_tokens(self, texts: Sequence[str]) -> list[int]:
        return [max(0, len(prompt.ids) - self.prompt_length) for prompt in self._encode_prompts(texts)]

    def get_decoder_prefix(self, source: Tokens) -> list[int]:
        """Return the input that predicts the first target token: the last token of the prompt."""
        return source.ids[-1:]

    def decode_output(self, ids: Sequence[int], source: str) -> str:
        if not self.is_chat:
            return self.tokenizer.decode(ids, skip_special_tokens=True).partition("\n")[0].strip()
        ids = [token_id for token_id in ids if token_id not in self.stop_token_ids]
        # Decoding would skip a closing tag that is a special token.
        if self._reasoning_end_id in ids and REASONING_END not in source:
            ids = ids[ids.index(self._reasoning_end_id) + 1 :]
        return remove_reasoning(self.tokenizer.decode(ids, skip_special_tokens=True), source).strip()
