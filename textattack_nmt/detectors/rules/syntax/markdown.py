"""Markdown links and emphasis, and the code, flags and paths that a translation must copy."""

import re
from collections import Counter
from collections.abc import Iterator

from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.detectors.messages import Description, describe_mismatch, quote_items
from textattack_nmt.detectors.rules.syntax.items import count_occurrences, find_items
from textattack_nmt.text.messages.accelerators import find_accelerator
from textattack_nmt.text.messages.markup import count_markdown_elements
from textattack_nmt.text.protected_spans import PROTECTED_KINDS, find_protected_spans

# A heading or a task. A lone "#" also starts a comment or means "number", so it counts only before a bare title.
_SOURCE_BLOCK = re.compile(r"^#{2,6} |^[-*] \[[ x]\] |\A# (?=[A-Z][\w ]*\Z)", re.MULTILINE)
_CAMEL_CASE = re.compile(r"(?<![^\W_])[a-zß-ÿ]{2,}+(?:[A-Z][a-zß-ÿ]++)++")
_REFERENCE_LINK = re.compile(r"(?<![\w\]])\[\w[^\[\]\n]{0,300}+(\]\[[\w -]{1,80}+\])")
# What a usage line or an example asks the reader to fill in is translated: FILE_NAME, [file_name], /path/to/file.
_METAVARIABLE = re.compile(r"(?i:path.to|example|foo|\b(?:my|your|some)[_-]?(?:file|dir))|^[a-z]{2}_[A-Z]{2}$")
# A synopsis, or the definition of one of its terms, as in "where column_name is:".
_GRAMMAR = re.compile(r"(?i)^usage:|\[-\w+ \w+_|\b(?:is|are|be|one of(?: the following)?):\s*$")
_USAGE = re.compile(r"(?<!\w)--?[A-Za-z]|[Uu]sage:|\n")
# Every code span has one of these, which are faster to search for.
_CODE_HINT = re.compile(r"[`<\\/_.(:-](?:(?<![.(:-])|(?<=\.)[a-z]|(?<=\()\)|(?<=[:-])(?<!\w.)[A-Za-z-])")
_CODE_KINDS = tuple(kind for kind in PROTECTED_KINDS if kind not in ("number", "emoji"))


def check_markdown(example: TranslationExample, languages: LanguagePair) -> Iterator[Description]:
    source, translation = example.source, example.translation
    delimiters = [item for item in find_items(source) if item.kind == "markdown"]
    if delimiters or ("**" in translation and "*" not in source):
        expected, actual = count_markdown_elements(source), count_markdown_elements(translation)
        missing, added = tuple(expected - actual), tuple(actual - expected)
        if missing:
            span = next((item.span for item in delimiters if item.text == missing[0]), delimiters[0].span)
            yield Description(
                f"The translation loses or breaks the Markdown {quote_items(missing)}.", span, None, missing
            )
        elif added := tuple(item for item in added if item != "*"):
            yield Description(f"The translation adds the Markdown {quote_items(added)}.", added=added)
    for match in _REFERENCE_LINK.finditer(source) if "][" in source and not _USAGE.search(source) else ():
        if match[1] not in translation:
            yield describe_mismatch("link reference", example, [match.span(1)], ())
    for marker, count in Counter(_SOURCE_BLOCK.findall(source)).items():
        if f"\n{translation}".count(f"\n{marker}") < count:
            message = f"The translation loses or breaks the Markdown {quote_items([marker.strip()])}."
            yield Description(message, missing=(marker.strip(),))


def check_camel_case(example: TranslationExample, languages: LanguagePair) -> Iterator[Description]:
    """A name such as easyJet may be transliterated, so an identifier counts only if another one replaces it."""
    source, translation = example.source, example.translation
    missing = [match.span() for match in _CAMEL_CASE.finditer(source) if match[0] not in translation]
    if missing and (added := [match.span() for match in _CAMEL_CASE.finditer(translation) if match[0] not in source]):
        yield describe_mismatch("code", example, missing, added)


def check_code(example: TranslationExample, languages: LanguagePair) -> Iterator[Description]:
    source, translation = example.source, example.translation
    if not _CODE_HINT.search(source):
        return
    spans = {
        source[start:end]: (start, end)
        for start, end, kind in find_protected_spans(source, _CODE_KINDS)
        if kind == "code"
    }
    if not spans:
        return
    accelerator_index = find_accelerator(source, languages.source_tag)
    missing = [
        (start, end)
        for code, (start, end) in spans.items()
        if not _is_copied(code, translation)
        and not _is_metavariable(code, source, start)
        and not (accelerator_index is not None and start <= accelerator_index < end)
    ]
    if missing:
        yield describe_mismatch("code", example, missing, ())


def _is_copied(code: str, translation: str) -> bool:
    if code.startswith("`") and (content := code.strip("`")) and code not in translation:
        # Outside Markdown, backticks are quotation marks, and each language has its own.
        return bool(re.search(rf"""["'„“‘‚«»‹「『”]\s?{re.escape(content)}\s?["'“”’‘«»›」』]""", translation))
    if _is_identifier(code):
        return code.lower().removesuffix("s") in translation.lower()
    return code in translation if code[0] == "\\" else bool(count_occurrences(code.removesuffix("()"), translation))


def _is_identifier(code: str) -> bool:
    return "_" in code and code.isidentifier()


def _is_metavariable(code: str, source: str, start: int) -> bool:
    if source.endswith(("<var>", "<varname>"), 0, start):
        return True
    if code[0] in "`-\\" or source[start - 1 : start] == ">":
        return False
    if _is_identifier(code) and (code == source.strip() or source[start - 1 : start] in ("[", "<", "=", "{")):
        return True
    if _is_identifier(code) and _GRAMMAR.search(source):
        return True
    return bool(_METAVARIABLE.search(code) or (code.isupper() and _USAGE.search(source)))
