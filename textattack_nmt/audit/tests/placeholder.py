"""A placeholder is renamed, or one is added in parentheses."""

import re

from textattack_nmt.audit.tests.base import EditTest, Sentence, find_sentence_end
from textattack_nmt.core.records import Edit
from textattack_nmt.text.protected_spans import find_protected_spans

PLACEHOLDERS = ("{user_name}", "%s", "{0}", "{{count}}", "%1$s", "${total}")
_NAMED_PLACEHOLDER = re.compile(r"\$?\{+ ?([A-Za-z_]\w*) ?\}+")


class PlaceholderTest(EditTest):
    description, is_optional = "placeholders", True

    def create_edit(self, sentence: Sentence) -> Edit:
        for start, end, kind in find_protected_spans(sentence.text):
            if kind == "placeholder" and (match := _NAMED_PLACEHOLDER.fullmatch(sentence.text, start, end)):
                return sentence.create_edit(match.span(1), f"new_{match[1]}")
        placeholder = PLACEHOLDERS[sentence.rank % len(PLACEHOLDERS)]
        return sentence.insert_text(find_sentence_end(sentence.text), f" ({placeholder})")
