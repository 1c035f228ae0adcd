"""What a user interface requires of a string: its accelerator key, its outer line breaks and its length."""

from collections.abc import Iterator

from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.detectors.messages import Description, quote_items
from textattack_nmt.detectors.rules.syntax.items import find_items
from textattack_nmt.text.messages.accelerators import find_accelerator, find_markers
from textattack_nmt.text.protected_spans import mask_spans


def check_accelerator(example: TranslationExample, languages: LanguagePair) -> Iterator[Description]:
    if (index := find_accelerator(example.source, languages.source_tag)) is None:
        return
    marker, span = example.source[index], (index, index + 2)
    if (count := len(find_markers(example.translation, marker))) != 1:
        message = f"The translation has {count or 'no'} accelerator keys, where the source marks one with "
        yield Description(f"{message}{quote_items([marker])}.", span, None, (marker,))


def check_line_breaks(example: TranslationExample, languages: LanguagePair) -> Iterator[Description]:
    """Outside a localisation file, only a lost final line break counts."""
    source, translation = example.source, example.translation
    for name, has_break in (("final", str.endswith), ("leading", str.startswith)):
        if has_break(source, "\n") == has_break(translation, "\n"):
            continue
        item = (f"{name} line break",)
        if has_break(source, "\n") and (example.metadata or name == "final"):
            yield Description(f"The translation does not have the source's {item[0]}.", missing=item)
        elif example.metadata:
            yield Description(f"The translation adds a {item[0]}.", added=item)


def check_length(example: TranslationExample, languages: LanguagePair) -> Iterator[Description]:
    if (metadata := example.metadata) is None or metadata.max_length is None:
        return
    tag_spans = (item.span for item in find_items(example.translation) if item.kind == "markup")
    text = mask_spans(example.translation, tag_spans, "")
    length, unit = (len(text.encode()), "bytes") if metadata.length_unit == "byte" else (len(text), "characters")
    if length > metadata.max_length:
        message = f"The translation has {length} {unit}, and the file allows {metadata.max_length}."
        yield Description(message, None, (0, len(example.translation)), (), ("excess length",))
