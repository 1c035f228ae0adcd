"""A guard step of your own, which keeps the speaker label of a chat line out of the translation.

nmt-attack translate --model google-t5/t5-small --src-lang en --tgt-lang de --guard examples/guard_step.py
"""

import re
from collections.abc import Sequence

from textattack_nmt import Rewrite

LABEL = re.compile(r"\[\d\d:\d\d\] \w+: ")


class SpeakerLabelStep:
    def rewrite_sources(self, sources: Sequence[str]) -> list[Rewrite]:
        return [self.remove_label(source) for source in sources]

    def remove_label(self, source: str) -> Rewrite:
        label = match[0] if (match := LABEL.match(source)) else ""
        return Rewrite([source.removeprefix(label)], lambda translations: label + translations[0])
