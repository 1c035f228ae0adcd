"""The regular expressions of protected spans.

Every repetition is bounded, possessive, or anchored at the start of a token, so a scan takes linear time.
"""

from typing import NamedTuple

from textattack_nmt.text.messages.markup import LINK_PATTERN, UNTRANSLATABLE_END, UNTRANSLATABLE_START
from textattack_nmt.text.messages.printf import PRINTF_PATTERN


class SpanRule(NamedTuple):
    """``pattern`` is tried only on text in which ``TRIGGER`` finds one of the characters of ``triggers``."""

    kind: str
    triggers: str
    pattern: str


_LATIN = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ"
_CYRILLIC = "Ѐ-ԯ"
_CURRENCY = "$¢-¥֏؋৳฿៛₠-⃀﷼＄￠￡￥￦"
# A letter or digit of a script that separates words with spaces; Chinese and Korean text may touch a span.
_ALPHANUMERIC = rf"[{_LATIN}{_CYRILLIC}Ά-ώ\d_]"
_START = rf"(?<!{_ALPHANUMERIC})"
_END = rf"(?!{_ALPHANUMERIC})"
_IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*+"

_BRACE = (
    r"\{\{\{[^{}]{1,200}+\}\}\}|\$?\{\{[^{}]{1,200}+\}\}|\{%[^{}]{1,200}?%\}|[$#%]\{[^{}]{1,200}+\}|\{![^{}]{1,200}+\}"
    r"|\{(?!\.\.) {0,4}+[$@#/]?[\w.\[\]-]{0,80}+(?:![rsa])?(?::(?:[^{}]|\{\w{0,40}+\}){0,40}+)?"
    r"(?: {0,4}+, {0,4}+(?:-?\d+|number|date|time|duration|ordinal|spellout)(?:[ ,:][^{}]{0,60}+)?)? {0,4}+\}"
    r"|\{\d{1,2}, ?choice,"
    # Fluent's function calls, terms with arguments, and string literals.
    r"""|\{ ?(?:[A-Z]{2,20}+|-[\w-]{1,80}+)\([^{}()]{0,200}+\) ?\}|\{ ?"[^"\n]{0,20}+" ?\}"""
)
# Two or three capitals after a dollar sign are a currency, as in "5 $US".
_DOLLAR = rf"\$t\([^()]{{1,100}}+\)|{_START}\$(?![A-Z]{{2,3}}{_END}){_IDENTIFIER}(?:\.{_IDENTIFIER})*+\$?"

_ATTRIBUTE = r"""\s++[\w:.@-]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]+?(?=\s|/?>)))?"""
_ELEMENT = rf"</?[A-Za-z][\w:.-]*+(?:{_ATTRIBUTE})*+\s*+/?>|</?\d{{1,2}}/?>|<[!?][^<>]{{1,500}}+>"
_BBCODE = r"\[/?(?:[biu]|url|color|size|quote|code|img)(?:=[^\[\]\s]{1,200}+)?\]"

_URL_CHARACTER = rf"[{_LATIN}{_CYRILLIC}\d\-._~:/?#@!$&*+,;=%{{}}]"
# Parentheses count only in pairs, and final punctuation belongs to the sentence.
_URL_PATH = rf"(?:{_URL_CHARACTER}|\({_URL_CHARACTER}{{0,100}}+\))+(?<![.,;:!?*])"
_HOST = r"(?<![A-Za-z0-9_.@-])(?:[A-Za-z0-9-]{1,63}+\.){1,8}"
_EMAIL = r"(?<![A-Za-z0-9_.+-])[A-Za-z0-9_.+-]{1,64}+@[A-Za-z0-9-]{1,63}+(?:\.[A-Za-z0-9-]{1,63}+){1,8}"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
# Three groups of three digits are a German or Spanish number, as in "1.200.100.100".
_IP_ADDRESS = rf"(?<![\d.])(?!\d{{1,3}}(?:\.\d{{3}}){{3}}){_OCTET}(?:\.{_OCTET}){{3}}(?!\.?\d)"

_CODE_CONTENT = "|".join(f"(?<=<{name}>)[^<]++(?=</{name}>)" for name in ("code", "codeph", "kbd", "pre", "samp", "tt"))
_EXTENSION = "(?:txt|csv|tsv|json|xml|ya?ml|html?|css|js|py|java|sh|exe|dll|zip|pdf|png|jpe?g|gif|svg|docx?|xlsx?|log)"
_PATH_SEGMENT = r"[A-Za-z0-9_-]++(?:\.[A-Za-z0-9_-]++)*+"
_PATH_ROOT = rf"(?:~|\.\.?)/{_PATH_SEGMENT}|/(?:bin|boot|dev|etc|home|lib|mnt|opt|proc|root|srv|tmp|usr|var){_END}"
_FILE_NAME = rf"(?:[A-Za-z0-9_-]{{1,64}}+\.){{1,4}}{_EXTENSION}"

# Any character is an emoji before the variation selector U+FE0F. Skin tones, keycaps and tags modify one.
_PICTOGRAPHS = r"⌚⌛⏩-⏳\u2600-\u2767\u2794-\u27bf⬛⬜⭐⭕\U0001f000-\U0001faff"
_PICTOGRAPH = rf"(?:[{_PICTOGRAPHS}]|\S\ufe0f)[\U0001f3fb-\U0001f3ff\ufe0f\u20e3\U000e0020-\U000e007f]*+"
_EMOJI = rf"[\U0001f1e6-\U0001f1ff]{{2}}|{_PICTOGRAPH}(?:\u200d{_PICTOGRAPH})*+"

_SPACE = r"[ \u00a0\u202f\u2009]"
_DIGITS = rf"(?:\d{{1,3}}(?:{_SPACE}\d{{3}}(?!\d))++|\d++)(?:[.,:/'’٫٬．]\d++)*+"
_NUMBER = (
    rf"(?=[\d{_CURRENCY}%.+−-])"
    rf"(?:(?<![^\s(])[-−+])?(?:[{_CURRENCY}]{_SPACE}?|%|(?<![^\s(])\.)?{_DIGITS}"
    rf"(?:{_SPACE}?[%‰％٪{_CURRENCY}](?![\d{{(%{_LATIN}]))?"
)

# These stand for any digit and any emoji.
DIGIT_TRIGGER = "0"
EMOJI_TRIGGER = "🙂"
# This stands for a text with "%1" or "%L". In any other, "%5" is a Turkish percentage and no argument of Qt.
QT_TRIGGER = "Q"

# Of the rules that match at one offset, the first wins.
SPAN_RULES = (
    SpanRule("tag", "<", r">>[a-z]{2,3}(?:[_-][A-Za-z]{2,4}){0,2}<<|<2[a-z]{2,3}(?:[_-][A-Za-z]{2,4}){0,2}>"),
    SpanRule("tag", "_", rf"{_START}__[a-z]{{2,3}}(?:_[A-Z][a-z]{{3}})?__{_END}"),
    SpanRule(
        "code", "`", rf"```[^`]{{1,2000}}+```|{_START}(?<!`)`[^`\s][^`\n]{{0,300}}+(?<![\s(\[\\])`(?!`|[{_LATIN}]{{2}})"
    ),
    SpanRule("code", "<", _CODE_CONTENT),
    SpanRule("placeholder", "<", r"<%[^<>]{1,200}?%>"),
    SpanRule("markup", "<", _ELEMENT),
    SpanRule("markup", "[", _BBCODE),
    SpanRule("markup", "[", LINK_PATTERN),
    SpanRule("code", "<", f"(?<={UNTRANSLATABLE_START})[^<]++(?={UNTRANSLATABLE_END})"),
    SpanRule("entity", "&", r"&(?:[A-Za-z][A-Za-z0-9]{1,31}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});"),
    SpanRule("url", "/", rf"(?<![A-Za-z])[A-Za-z]{{2,12}}+://(?:{_URL_PATH})?"),
    SpanRule("address", "@", rf"(?:mailto:)?{_EMAIL}"),
    SpanRule("url", ".", rf"{_START}(?i:www)\.(?=[\w-]{{1,63}}+\.[A-Za-z]{{2}}){_URL_PATH}"),
    SpanRule("url", ".", rf"{_HOST}(?:com|org|net|edu|gov|io|co\.uk){_END}(?:(?=/){_URL_PATH})?"),
    SpanRule("address", ".", _IP_ADDRESS),
    SpanRule("placeholder", "{", _BRACE),
    SpanRule("placeholder", "%", PRINTF_PATTERN),
    SpanRule("placeholder", QT_TRIGGER, r"%L\d{1,2}(?!\d)|%Ln|(?<!%)%[1-9](?![\d$]|[.,]\d)"),
    SpanRule("placeholder", "$", _DOLLAR),
    SpanRule("handle", "@#", rf"{_START}(?<![&@#])[@#](?!\d){_ALPHANUMERIC}{{2,}}+"),
    SpanRule("code", "\\", rf"{_START}[A-Z]:(?:\\{_PATH_SEGMENT})++|\\[nrt]"),
    SpanRule("code", "/", rf"(?<![^\s(>\"'“‘])(?:{_PATH_ROOT}|/{_PATH_SEGMENT}(?=/\w))(?:/{_PATH_SEGMENT})*+/?{_END}"),
    SpanRule("code", ".", rf"{_START}(?<![.-])(?:[a-z0-9_-]{{1,64}}+/){{0,8}}+{_FILE_NAME}{_END}"),
    SpanRule("code", ":", rf"(?<![^\s(]):[a-z][a-z_]{{2,40}}+:?{_END}"),
    SpanRule("code", "(", rf"{_START}(?<!\.){_IDENTIFIER}(?:\.{_IDENTIFIER})*+\(\)"),
    SpanRule("code", "_", rf"{_START}_*+[A-Za-z][A-Za-z0-9]*+(?:_++[A-Za-z0-9]++)++{_END}"),
    SpanRule("code", "-", rf"(?<![^\s(>\[|,`\"'“‘])(?:--[a-z](?:-?[A-Za-z0-9])++|-[A-Za-z]{_END}(?![-'’]))"),
    SpanRule("emoji", EMOJI_TRIGGER, _EMOJI),
    SpanRule("number", DIGIT_TRIGGER, _NUMBER),
)

# The most characters that precede the first trigger of a span, as in "-€ 5". Other kinds have no limit.
MAX_PREFIX_LENGTHS = {"placeholder": 0, "markup": 1, "entity": 0, "handle": 0, "emoji": 1, "number": 3}

# Four characters count only as in ".com", "0.2.1", "()", "](", " :count", "--" and " -f".
# A leading character class is the fastest scan, and one of ASCII characters alone is a table lookup.
_ASCII_TRIGGERS = r"<_`\[&/@{%$#\\0-9.(:\-"
_TRIGGER_CONTEXT = (
    r"(?:(?<![.(:-])|(?<=:)(?<!\w:)(?=[a-z])|(?<=\.)(?=[A-Za-z]{2}|\d{1,3}\.\d)|(?<=\()(?=\))|(?<=\]\()"
    r"|(?<=-)(?=-)|(?<=-)(?<!\w-)(?=[A-Za-z]))"
)
ASCII_TRIGGER = f"[{_ASCII_TRIGGERS}]{_TRIGGER_CONTEXT}"
TRIGGER = rf"[{_ASCII_TRIGGERS}\d\ufe0f{_PICTOGRAPHS}]{_TRIGGER_CONTEXT}"
