"""``placeholder``: the translation loses or breaks a placeholder, markup, code or the syntax of its message."""

import re

from textattack_nmt.core.records import Detection, TranslationExample
from textattack_nmt.detectors.base import RuleDetector, create_detection
from textattack_nmt.detectors.rules.syntax.choices import check_choices
from textattack_nmt.detectors.rules.syntax.items import check_items
from textattack_nmt.detectors.rules.syntax.layout import check_accelerator, check_length, check_line_breaks
from textattack_nmt.detectors.rules.syntax.markdown import check_camel_case, check_code, check_markdown
from textattack_nmt.detectors.rules.syntax.printf import check_directives

# The message and the spans of an error are those of the first check that fails.
CHECKS = (
    check_choices,
    check_directives,
    check_markdown,
    check_items,
    check_code,
    check_camel_case,
    check_accelerator,
    check_line_breaks,
    check_length,
)
# Every syntax that the checks know has one of these. The leading character class is the fastest scan.
_SYNTAX = re.compile(
    r"[%{<&`*_~\[\\/@$#\n(.:A-Z-](?:(?<![(.:A-Z-])|(?<=\()\)|(?<=\.)(?:[A-Za-z]{2}|\d+\.\d)"
    r"|(?<=[:-])(?<!\w.)[-A-Za-z]|(?<=[a-z][A-Z]))"
)


class PlaceholderDetector(RuleDetector):
    error_type = "placeholder"

    def detect_error(self, example: TranslationExample) -> Detection | None:
        if not (example.metadata or _SYNTAX.search(example.source) or _SYNTAX.search(example.translation)):
            return None
        if not (faults := [fault for check in CHECKS for fault in check(example, self.languages)]):
            return None
        missing = tuple(item for fault in faults for item in fault.missing)
        added = tuple(item for fault in faults for item in fault.added)
        description = faults[0]._replace(missing=missing, added=added)
        return create_detection(self.error_type, 1 - 0.1 / max(len(missing + added), 1), description)
