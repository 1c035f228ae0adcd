"""Converts an LLM's reply to a verdict. A reply that cannot be verified is "not judged", never "no error"."""

import json
import re
import unicodedata
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from textattack_nmt.core.records import Span, Translation, escape_control_characters
from textattack_nmt.detectors.judges.base import Annotation, JudgeRequest, Verdict
from textattack_nmt.detectors.judges.prompt import CATEGORIES

MAX_MESSAGE_LENGTH = 400
# A reply with a lower quality and no verifiable error contradicts itself.
MIN_UNEXPLAINED_QUALITY = 50
UNREADABLE_REPLY = "the judge's reply was unreadable"
TRUNCATED_REPLY = "the judge's reply was cut off, or the text exceeds its context"
UNKNOWN_SPAN = "the judge quoted words that the text does not have"
_REPLY_START = re.compile(r'\{\s*"(?:errors|quality)"')
_QUOTES = "'\"‘’‚“”„«»"

type Percentage = Annotated[float, Field(ge=0, le=100)]


def _normalize_label(value: Any) -> Any:
    """Accept MQM's own spelling, such as ``Accuracy/Mistranslation``."""
    return value.rpartition("/")[2].strip().lower() if isinstance(value, str) else value


class ReportedError(BaseModel):
    source_span: str | None = None
    translation_span: str | None = None
    explanation: str
    category: Annotated[str, BeforeValidator(_normalize_label)]
    severity: Annotated[Literal["critical", "major", "minor"], BeforeValidator(_normalize_label)]
    confidence: Percentage
    is_in_baseline: bool | None = None


class Reply(BaseModel):
    errors: list[ReportedError]
    quality: Percentage


def parse_reply(request: JudgeRequest, reply: Translation) -> Verdict:
    parsed = _decode_reply(request, reply.text)
    if parsed is None:
        return Verdict(unjudged_reason=TRUNCATED_REPLY if reply.is_truncated else UNREADABLE_REPLY)
    annotations = [_create_annotation(request, error) for error in parsed.errors]
    has_unknown_span = any(
        annotation is None and error.severity != "minor"
        for error, annotation in zip(parsed.errors, annotations, strict=True)
    )
    if has_unknown_span or (parsed.quality < MIN_UNEXPLAINED_QUALITY and not any(annotations)):
        return Verdict(tuple(filter(None, annotations)), UNKNOWN_SPAN if annotations else UNREADABLE_REPLY)
    return Verdict(tuple(filter(None, annotations)))


def _decode_reply(request: JudgeRequest, text: str) -> Reply | None:
    """Return the only reply object in ``text``, which may have a code fence or prose around it."""
    match = _REPLY_START.search(text)
    if not match:
        return None
    try:
        value, end = json.JSONDecoder(strict=False).raw_decode(text, match.start())
        reply = Reply.model_validate(value)
    except (ValueError, ValidationError, RecursionError):
        return None
    # A judge that repeats an object of the judged texts has obeyed them.
    is_echo = any(text[match.start() : end] in judged for judged in (request.source, request.translation))
    is_incomplete = request.is_comparison and any(error.is_in_baseline is None for error in reply.errors)
    # A confidence on a scale from 0 to 1 would read as no error.
    has_wrong_scale = any(error.severity != "minor" and error.confidence <= 1 for error in reply.errors)
    return None if is_echo or is_incomplete or has_wrong_scale or _REPLY_START.search(text, end) else reply


def _create_annotation(request: JudgeRequest, error: ReportedError) -> Annotation | None:
    """Return None unless ``error`` quotes at least one text, and each of its quotes occurs."""
    quotes = [(error.source_span or "").strip(), (error.translation_span or "").strip()]
    spans = [find_span(quote, text) for quote, text in zip(quotes, (request.source, request.translation), strict=True)]
    if not any(spans) or any(quote and not span for quote, span in zip(quotes, spans, strict=True)):
        return None
    message = " ".join(error.explanation.encode(errors="replace").decode().split())
    return Annotation(
        CATEGORIES.get(error.category, "mistranslation"),
        error.confidence / 100,
        escape_control_characters(message[:MAX_MESSAGE_LENGTH]) or "The judge gave no explanation.",
        spans[0],
        spans[1],
        is_new=not error.is_in_baseline if request.is_comparison else None,
    )


def find_span(quote: str, text: str) -> Span | None:
    """Locate ``quote``, as whole words if possible. Case, spacing, quote marks and Unicode form may differ."""
    if not quote or len(quote) > 2 * len(text):
        return None
    forms = dict.fromkeys(unicodedata.normalize(form, quote) for form in ("NFC", "NFD"))
    loose = "|".join(r"\s+".join("".join(map(_escape_character, word)) for word in form.split()) for form in forms)
    exact = re.escape(quote)
    for pattern in (rf"(?<!\w){exact}(?!\w)", exact, f"(?i:{loose})"):
        if match := re.search(pattern, text):
            return match.span()
    return None


def _escape_character(character: str) -> str:
    return f"[{_QUOTES}]" if character in _QUOTES else re.escape(character)
