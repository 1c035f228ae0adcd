"""The rule of ``hallucination``: a chat model's preamble or note around the translation."""

import re

from babel import Locale

from textattack_nmt.core.records import Detection, TranslationExample
from textattack_nmt.detectors.base import RuleDetector
from textattack_nmt.detectors.length import compute_log_length_ratio
from textattack_nmt.detectors.messages import quote_excerpt
from textattack_nmt.languages.profile import get_profile

_TRANSLATION_WORD = (
    r"translat|übersetz|tradu[ciktzç]|vertal|tłumacz|překl|přelo|翻译|翻譯|翻訳|訳|번역|अनुवाद|ترجم"
    r"|перев(?!едення|од\w*\ (?:строк|страниц))[оеё]"  # These also name a line feed.
    r"|översätt|overs[æe]tt|käännö|fordítás|çeviri|terjemah|bản\ dịch|переклад|\bпревод|prije?vod|prevod|preklad"
    r"|μετάφρασ|תרגום|คำแปล|অনুবাদ|vertim|tõlg|tõlk|tulkoj|þýðing|tərcümə|tarjima|tafsiri|pagsasalin|аударма"
)
MAX_STEM_LENGTH = 5
_SEPARATORS = ":：\n"
_MENTIONS_TRANSLATION = re.compile(rf"{_TRANSLATION_WORD}|interpret|dolmetsch|译|\bAI\b|\bKI\b|\bIA\b", re.IGNORECASE)
_COMMENTARY = re.compile(
    rf"""^[^\n:：]{{0,60}}(?:{_TRANSLATION_WORD})[^\n:：]{{0,40}}[:：]  # "Here is the translation:"
    | (?:\n|\()\s*\(?(?:note|hinweis|anmerkung|remarque|nota|注)\s?[:：].*
    | \n(?![\ \t]{2})[^\n]*(?:{_TRANSLATION_WORD}).*
    | \bas\ an\ AI\b.*""",
    re.IGNORECASE | re.VERBOSE,
)


class CommentaryRule(RuleDetector):
    """Finds a preamble or a note about the translation. It is too short for the encoders to notice."""

    error_type = "hallucination"

    def detect_error(self, example: TranslationExample) -> Detection | None:
        if sum(map(example.translation.count, _SEPARATORS)) <= sum(map(example.source.count, _SEPARATORS)):
            return None
        match = _COMMENTARY.search(example.translation) or self._match_language_label(example)
        # Translators add their address to a program's line on bug reports.
        if not match or "@" in match[0] or _MENTIONS_TRANSLATION.search(example.source):
            return None
        if compute_log_length_ratio(example, self.languages) <= 0:
            return None
        message = f"The output adds the commentary {quote_excerpt(match[0])} to the translation."
        return self.create_detection(0.95, message, None, match.span())

    def _match_language_label(self, example: TranslationExample) -> re.Match[str] | None:
        """Match a preamble that ends in the target language's name, such as "In German:", unless the source has it."""
        locales = Locale("en"), get_profile(self.languages.target_tag).locale, get_profile(self.languages.source).locale
        names = {name.lower() for locale in locales if locale and (name := locale.languages.get(self.languages.target))}
        if not names or any(name[:MAX_STEM_LENGTH] in example.source.lower() for name in names):
            return None
        return re.match(rf"(?i)[^\n:：]{{0,60}}\b(?:{'|'.join(map(re.escape, names))}) ?[:：]", example.translation)
