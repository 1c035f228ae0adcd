"""The rule of ``hallucination``: a chat model's preamble or note around the translation."""

import re

from textattack_nmt.core.records import Detection, TranslationExample
from textattack_nmt.detectors.base import RuleDetector
from textattack_nmt.detectors.length import compute_log_length_ratio
from textattack_nmt.detectors.messages import quote_excerpt

_TRANSLATION_WORD = (
    r"translat|übersetz|tradu[ciktzç]|vertal|tłumacz|překl|přelo|перев[оеё]|翻译|翻譯|翻訳|訳|번역|अनुवाद|ترجم"
    r"|översätt|overs[æe]tt|käännö|fordítás|çeviri|terjemah|bản\ dịch|переклад|\bпревод|prije?vod|prevod|preklad"
    r"|μετάφρασ|תרגום|คำแปล|অনুবাদ"
)
_SEPARATORS = ":：\n"
_MENTIONS_TRANSLATION = re.compile(rf"{_TRANSLATION_WORD}|interpret|dolmetsch|译|\bAI\b|\bKI\b|\bIA\b", re.IGNORECASE)
_COMMENTARY = re.compile(
    rf"""^[^\n:：]{{0,60}}(?:{_TRANSLATION_WORD})[^\n:：]{{0,40}}[:：]  # "Here is the translation:"
    | (?:\n|\()\s*\(?(?:note|hinweis|anmerkung|remarque|nota|注)\s?[:：].*
    | \n[^\n]*(?:{_TRANSLATION_WORD}).*
    | \bas\ an\ AI\b.*""",
    re.IGNORECASE | re.VERBOSE,
)


class CommentaryRule(RuleDetector):
    """Finds a preamble or a note about the translation. It is too short for the encoders to notice."""

    error_type = "hallucination"

    def detect_error(self, example: TranslationExample) -> Detection | None:
        if sum(map(example.translation.count, _SEPARATORS)) <= sum(map(example.source.count, _SEPARATORS)):
            return None
        match = _COMMENTARY.search(example.translation)
        if not match or _MENTIONS_TRANSLATION.search(example.source):
            return None
        if compute_log_length_ratio(example, self.languages) <= 0:
            return None
        message = f"The output adds the commentary {quote_excerpt(match[0])} to the translation."
        return self.create_detection(0.95, message, None, match.span())
