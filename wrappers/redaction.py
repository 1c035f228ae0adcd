"""Reads secrets, and removes them from text that a command or a server wrote."""

import os
import re
from collections.abc import Iterable

from textattack_nmt.core.errors import InputError

MASK = "***"
MAX_MESSAGE_LENGTH = 300
# Shorter fragments occur in ordinary words, so they are masked only where they are a whole secret.
MIN_FRAGMENT_LENGTH = 4
WORD = re.compile(r"[^\W_]+")
# Local servers take placeholder keys, such as EMPTY or "anything", which a translation may contain as words.
PLACEHOLDER_SECRET = re.compile(r".{0,5}|[a-z]{,15}")


def read_secret(variable: str) -> str:
    """Return the value of the environment ``variable``, or an empty string; it must be valid in an HTTP header."""
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{variable} contains a control or non-ASCII character")
    return value


def mask_echoed_secrets(reply: str, secrets: Iterable[str], request_text: str) -> str:
    """Mask each of ``secrets`` in ``reply``, unless it is a placeholder or comes from ``request_text``."""
    for secret in sorted(secrets, key=len, reverse=True):
        if not PLACEHOLDER_SECRET.fullmatch(secret) and secret not in request_text:
            reply = reply.replace(secret, MASK)
    return reply


def redact_secrets(text: str, secrets: Iterable[str]) -> str:
    """Return ``text`` on one short line without ``secrets``, even if it echoes them quoted, split or abbreviated."""
    secrets = sorted(filter(str.strip, secrets), key=len, reverse=True)
    fragments = {word for secret in secrets for word in WORD.findall(secret)}
    values = [value for secret in secrets if (value := secret.partition("=")[2].strip())]
    for secret in (*secrets, *values):
        text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", MASK, text)

    def mask_word(match: re.Match[str]) -> str:
        word = match[0]
        is_secret = len(word) >= MIN_FRAGMENT_LENGTH and any(
            word in fragment or (len(fragment) >= 2 * MIN_FRAGMENT_LENGTH and fragment in word)
            for fragment in fragments
        )
        return MASK if is_secret else word

    return " ".join(WORD.sub(mask_word, text).split())[:MAX_MESSAGE_LENGTH]
