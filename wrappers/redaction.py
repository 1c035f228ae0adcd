"""Removes secrets from text that a command or a server wrote, before it enters an error message."""

import re
from collections.abc import Iterable

MASK = "***"
MAX_MESSAGE_LENGTH = 300
# Shorter fragments occur in ordinary words, so they are masked only where they are a whole secret.
MIN_FRAGMENT_LENGTH = 4
WORD = re.compile(r"[^\W_]+")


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
