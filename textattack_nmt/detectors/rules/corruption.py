"""``corruption``: the translation has artifacts of an encoding, a tokenizer or a chat model that the source lacks."""

import re
from contextlib import suppress

from textattack_nmt.core.records import AttackExample, Detection, Span, TranslationExample
from textattack_nmt.detectors.base import RuleDetector, create_detection
from textattack_nmt.detectors.messages import Description, quote_excerpt

_SPECIAL_TOKEN = (
    r"</?s>|< unk >|\bUNK\b|-[LR][RS]B-|</?think>"
    r"|<(?i:unk|pad|mask|eos|bos|sos|sep|extra_id_\d+|0x[0-9A-F]{2}|(?:start|end)_of_turn)>"
    r"|<[|｜][\w▁]{1,40}[|｜]>|\[(?:UNK|PAD|CLS|SEP|EOS|BOS|MASK|/?INST)\]|⁇"
)
_SCRIPTS = (
    "Latn|Cyrl|Arab|Deva|Han[stg]|Jpan|Grek|Hebr|Thai|Beng|Taml|Telu|Ethi|Armn|Geor|Khmr|Mymr|Gujr|Guru|Knda|Mlym"
)
# The tags of OPUS-MT, MADLAD, M2M-100, NLLB and mBART.
_LANGUAGE_TAG = (
    r">>[a-z]{2,3}(?:_[A-Za-z]{2,4})?<<|<2[a-z]{2,3}(?:[_-][A-Za-z]{2,4})?>|__[a-z]{2,3}__"
    rf"|(?<![A-Za-z_])[a-z]{{3}}_(?:{_SCRIPTS})(?![a-z])|\b[a-z]{{2}}_XX\b|\A\s*\[?[a-z]{{2}}_[A-Z]{{2}}\b"
)
# The noun that names an artifact in a message, and its pattern.
ARTIFACTS = {
    "replacement character": re.compile("\ufffd+"),
    "control character": re.compile(r"[\x00-\x06\x0e-\x1a\x80-\x84\x86-\x9f]"),
    "escape sequence": re.compile(r"\\u[0-9a-fA-F]{4}|(?:\\x[89a-fA-F][0-9a-fA-F]){2}"),
    "subword marker": re.compile(r"(?<=[^\s@])@@(?![!-~])|@-@|▁|￭|</w>|(?:(?<=\S )|(?<=[a-z]))##(?=[^\W\d_])"),
    "byte-level subword marker": re.compile(r"(?<=[a-z.,])[ĠĊ]|(?<!\S)Ġ\w+ Ġ\w+ Ġ"),
    "special token": re.compile(_SPECIAL_TOKEN),
    "language tag": re.compile(_LANGUAGE_TAG),
    "code fence": re.compile(r"```|(?m:^~~~\w*$)"),
}
# Every artifact has one of these characters, which are faster to search for.
_ARTIFACT_HINT = re.compile(
    r"[\ufffd\x00-\x06\x0e-\x1a\x80-\x9f\\@▁￭<#ĠĊ\[⁇_`~KB](?:(?<![KB])|(?<=UNK)|(?<=[LR][RS]B))"
)
# The Dutch for [PATH] is [PAD].
_METAVARIABLE = re.compile(r"\[[A-Z]+\]|<(?i:pa(?:d|th))>")
# UTF-8 that is decoded with a single-byte encoding has non-ASCII characters side by side.
_MOJIBAKE_HINT = re.compile(r"[\x80-\u05ff\u2010-\u25ff](?:[\x80-\u05ff\u2010-\u25ff]|(?<=Ã) )")
# ftfy accepts a capital before punctuation, but no word has one between small letters.
_LATIN_MOJIBAKE = re.compile(r"[ÃÄÅ](?<=[a-z].)[\x80-\xbf\u2013-\u2122](?=[a-z ])")
# The legacy encodings with which UTF-8 is mistaken, and that ftfy does not undo.
_MULTIBYTE_ENCODINGS = {"zh": "gbk", "ja": "cp932"}
MIN_MULTIBYTE_LENGTH = 4


class CorruptionDetector(RuleDetector):
    error_type = "corruption"

    def detect_error(self, example: TranslationExample) -> Detection | None:
        # An artifact that the victim received is preserved, not made.
        source = example.adversarial_source if isinstance(example, AttackExample) else example.source
        translation = example.translation
        if (span := self._find_mojibake(translation)) and not self._find_mojibake(source):
            return self._report_artifact("mojibake", translation, span)
        if _ARTIFACT_HINT.search(translation):
            for noun, pattern in ARTIFACTS.items():
                # One special token in the source does not excuse another.
                is_itemized = noun in ("special token", "language tag")
                for match in pattern.finditer(translation):
                    if _METAVARIABLE.fullmatch(match[0]) and _METAVARIABLE.search(source):
                        continue
                    if not (match[0].strip() in source if is_itemized else pattern.search(source)):
                        return self._report_artifact(noun, translation, match.span())
                    if not is_itemized:
                        break
        return None

    def _find_mojibake(self, text: str) -> Span | None:
        if text.isascii():
            return None
        if match := _LATIN_MOJIBAKE.search(text):
            return match.span()
        if _MOJIBAKE_HINT.search(text):
            from ftfy import badness, fix_encoding  # Slow to import.

            if (match := badness.BADNESS_RE.search(text)) and fix_encoding(text) != text:
                return match.span()
        if encoding := _MULTIBYTE_ENCODINGS.get(self.languages.target or ""):
            with suppress(UnicodeError):
                decoded = text.encode(encoding).decode()
                if sum(character >= "\u3000" for character in decoded) >= MIN_MULTIBYTE_LENGTH:
                    return 0, len(text)
        return None

    def _report_artifact(self, noun: str, translation: str, span: Span) -> Detection:
        text = translation[slice(*span)]
        excerpt = quote_excerpt(text if text.isprintable() else ascii(text)[1:-1])
        message = f"The translation has the {noun} {excerpt}, which the source does not have."
        # The item is the kind of artifact, so that another instance of it is not a new error.
        return create_detection(self.error_type, 1.0, Description(message, None, span, added=(noun,)))
