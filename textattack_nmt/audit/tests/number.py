"""An integer is changed such that a day of the month stays one, or a number is added in parentheses."""

import re

from textattack_nmt.audit.tests.base import EditTest, Sentence, find_sentence_end
from textattack_nmt.core.records import Edit
from textattack_nmt.text.protected_spans import find_protected_spans

_INTEGER = re.compile(r"(?<![\w.,:/-])[0-9]{1,9}(?![\w:/-]|[.,]\d)|(?<=[\u3040-\u9fff])[0-9]{1,9}(?=[\u3040-\u9fff])")


class NumberTest(EditTest):
    description = "changed or added numbers"
    recommended_fix = "Compare the numbers of each source and translation before use, as `nmt-attack check` does."

    def create_edit(self, sentence: Sentence) -> Edit:
        text, random = sentence.text, sentence.random
        spans = [span for span in find_protected_spans(text) if span.kind != "number"]
        matches = [
            match
            for match in _INTEGER.finditer(text)
            if int(match[0]) > 1 and not any(start <= match.start() < end for start, end, _ in spans)
        ]
        if not matches:
            return sentence.insert_text(find_sentence_end(text), f" ({102 + random.randrange(98_000)})")
        match = random.choice(matches)
        value = int(match[0])
        values = range(2, 10) if value <= 12 else range(13, 29) if value <= 31 else range(value, value + 9)
        return sentence.create_edit(match.span(), str(random.choice([other for other in values if other != value])))
