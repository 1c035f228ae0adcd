"""printf directives: each argument must keep its position and its type."""

import re
from collections.abc import Iterator, Sequence

from textattack_nmt.core.records import LanguagePair, TranslationExample, UnitMetadata
from textattack_nmt.detectors.messages import Description, describe_mismatch, quote_items
from textattack_nmt.detectors.rules.syntax.items import find_items, is_count_name
from textattack_nmt.text.messages.choices import parse_message
from textattack_nmt.text.messages.printf import PRINTF_FORMATS, Directive, is_date_format, parse_directives

# Percent signs of another syntax: a percentage, an argument of Qt, an environment variable or a URL escape.
_OTHER_SYNTAX = re.compile(r"\d%(?![sd.])|% |%[1-9L](?![\d$.]|l*[dsuxf]\b)|%[A-Z_]{2,}%|%[\dA-F]{2}")
_SIZED_DIRECTIVE = re.compile(r"%(?:ll?|z)[diux]")


def check_directives(example: TranslationExample, languages: LanguagePair) -> Iterator[Description]:
    source, translation, metadata = example.source, example.translation, example.metadata or UnitMetadata()
    is_declared = metadata.format in PRINTF_FORMATS
    if ("%" not in source and "%" not in translation) or (metadata.format or "").startswith("no-"):
        return
    source_directives = _find_directives(source, is_declared)
    # A text whose every percent sign is a directive is a format string, so those of its translation are too.
    strict_directives = list(parse_directives(source))
    is_format = is_declared or (
        any(item.argument for item in strict_directives)
        and all(item.type for item in strict_directives)
        and bool(source_directives or _SIZED_DIRECTIVE.search(source))
        and not _OTHER_SYNTAX.search(source.replace("%%", ""))
    )
    source_directives, target_directives = (_find_directives(text, is_format) for text in (source, translation))
    if not is_declared and is_date_format(source):
        if "%" not in translation:
            yield describe_mismatch("placeholder", example, [item.span for item in source_directives], ())
        return
    # A space after the percent sign is a flag in C, but far more often a split directive or a percentage.
    if "% " not in source:
        target_directives = [
            Directive(item.span, None, None) if translation[item.span[0] + 1 : item.span[0] + 2] == " " else item
            for item in target_directives
        ]
    is_counted = not parse_message(source).choices
    expected, actual = (_collect_arguments(items, is_counted) for items in (source_directives, target_directives))
    other = _collect_arguments(_find_directives(metadata.other_source or "", is_format), is_counted)
    missing = [item for key, item in expected.items() if key not in actual]
    added = [item for key, item in actual.items() if key not in expected and key not in other]
    if metadata.is_count_optional and len(missing) == 1 and not added:
        is_count = (
            missing[0].argument == len(expected)
            or len(expected) == 1
            or str(missing[0].type)[-1] in "du"
            or is_count_name(str(missing[0].argument))
        )
        missing = [] if is_count else missing
    if "%%" in source and "%" in translation and "%%" not in translation and not is_format:
        missing += [item for item in source_directives if item.type == "%"]
    for key, item in expected.items():
        if item.has_precision and key in actual and not actual[key].has_precision:
            missing.append(item)
            added.append(actual[key])
    if missing or added:
        description = describe_mismatch(
            "placeholder", example, *([i.span for i in items] for items in (missing, added))
        )
        if missing and sorted(description.missing) == sorted(description.added):
            message = f"The translation reorders {quote_items(description.missing)} without numbers such as “%2$s”."
            description = description._replace(message=message)
        yield description
    elif _mixes_numbering(target_directives) and not _mixes_numbering(source_directives):
        item = next(item for item in target_directives if isinstance(item.argument, int) and not item.is_numbered)
        message = "The translation mixes numbered and unnumbered placeholders."
        yield Description(message, None, item.span, (), (translation[slice(*item.span)],))


def _find_directives(text: str, is_format: bool) -> list[Directive]:
    starts = None if is_format else [item.span[0] for item in find_items(text) if item.kind == "printf"]
    return list(parse_directives(text, starts))


def _collect_arguments(directives: Sequence[Directive], is_counted: bool) -> dict[tuple[object, ...], Directive]:
    """Key ``directives`` by argument and type. The branches of a choice repeat theirs, so positions do not count."""
    arguments: dict[tuple[object, ...], Directive] = {}
    for item in directives:
        if item.type not in ("n", "%"):  # A word may replace a percent sign, and %n is compared with Qt's arguments.
            arguments.setdefault((item.argument if is_counted or item.is_numbered else None, item.type), item)
    return arguments


def _mixes_numbering(directives: Sequence[Directive]) -> bool:
    return len({item.is_numbered for item in directives if isinstance(item.argument, int)}) > 1
