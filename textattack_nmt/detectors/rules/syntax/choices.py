"""ICU and Fluent choices: their syntax, their selectors, and the placeholders of each branch."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.detectors.messages import Description, quote_items
from textattack_nmt.detectors.rules.syntax.items import Item, find_items
from textattack_nmt.text.messages.choices import Choice, Message, find_icu_error, parse_message
from textattack_nmt.text.messages.plurals import CATEGORIES, get_plural_categories, is_count_optional
from textattack_nmt.text.protected_spans import mask_spans

# A language without grammatical gender needs none of these branches.
GENDERS = frozenset("male female masculine feminine neuter man woman m f".split())
_NUMBER_TYPE = re.compile(r",number(?=\})")

type Items = dict[object, Item]
# The innermost enclosing plural of the source and of the translation, whose number "#" stands for.
type Plurals = tuple[Choice | None, Choice | None]


def check_choices(example: TranslationExample, languages: LanguagePair) -> Iterator[Description]:
    if example.metadata and example.metadata.is_surplus_form:
        yield Description("The entry has more plural forms than the header's nplurals.", added=("plural form",))
    source, target = parse_message(example.source), parse_message(example.translation)
    if not source.choices and not target.choices:
        return
    if source.choices and (error := _find_syntax_error(example, source.choices[0], target)):
        span = source.choices[0].start, source.choices[0].end
        yield Description(f"The translation breaks the syntax of the message: {error}.", span, missing=(error,))
        return
    target_names = {choice.name for choice in target.iterate_choices()}
    target_items = _collect_items(example.translation, target, None)
    for choice in source.iterate_choices():
        if (name := choice.name) not in target_names and not _is_optional(choice, example, languages, target_items):
            message = f"The translation does not have the source's {choice.kind} on {quote_items([name])}."
            yield Description(message, (choice.start, choice.end), missing=(name,))
    yield from ChoiceComparison(example, languages).compare_messages(source, target, {}, (None, None))


def _find_syntax_error(example: TranslationExample, choice: Choice, target: Message) -> str | None:
    if choice.syntax == "fluent":
        return "Fluent cannot parse it" if not target.choices and "->" in example.translation else None
    source, translation = (
        mask_spans(text, (item.span for item in find_items(text) if item.kind == "markup" or item.text[:2] == "{{"))
        for text in (example.source, example.translation)
    )
    if (error := find_icu_error(translation)) and not find_icu_error(source):
        return "it has no branch “other”" if error == "U_DEFAULT_KEYWORD_MISSING" else f"ICU reports {error}"
    if re.search(r"(?<!')'\{\w", translation.replace("''", "")) and "'{" not in source:
        return "an apostrophe before a brace starts a quotation, unless it is doubled"
    return None


def _is_optional(choice: Choice, example: TranslationExample, languages: LanguagePair, target_items: Items) -> bool:
    """Whether the target language can do with the default branch of ``choice``."""
    if choice.kind == "select":
        return choice.syntax == "fluent" or all(key.lower() in GENDERS or key == "other" for key in choice.branches)
    if choice.syntax == "icu" and len(get_plural_categories(languages.target_tag, choice.kind)) > 1:
        return False
    key = _get_count_key(choice)
    return key in target_items or key not in _collect_items(example.source, choice.branches[choice.default], choice)


class ChoiceComparison:
    def __init__(self, example: TranslationExample, languages: LanguagePair) -> None:
        self.example, self.languages = example, languages
        self.source_choices = {choice.name: choice for choice in parse_message(example.source).iterate_choices()}
        self.outer_source_items = _collect_own_items(example.source, parse_message(example.source), None)

    def compare_messages(
        self, source: Message, target: Message, outer_items: Items, plurals: Plurals
    ) -> Iterator[Description]:
        """Compare each choice of ``target`` with that of ``source``. ``outer_items`` are those around ``target``."""
        translation = self.example.translation
        outer_items = outer_items | _collect_own_items(translation, target, plurals[1])
        source_choices: dict[str, list[Choice]] = {}
        for choice in reversed(source.choices):
            source_choices.setdefault(choice.name, []).append(choice)
        for choice in target.choices:
            same_names = source_choices.get(choice.name)
            source_choice = same_names.pop() if same_names else self.source_choices.get(choice.name)
            yield from self._compare_selectors(source_choice, choice)
            if source_choice:
                yield from self._compare_branches(source_choice, choice, outer_items, plurals)

    def _compare_selectors(self, source: Choice | None, target: Choice) -> Iterator[Description]:
        missing, added = self._find_selector_changes(source, target)
        span, name = (target.start, target.end), quote_items([target.name])
        if source is None and target.syntax == "icu" and f"{{{target.name}" not in self.example.source:
            yield Description(f"The source has no argument {name}.", None, span, (), (target.name,))
        elif source and target.syntax == "icu" and (source.kind, source.offset) != (target.kind, target.offset):
            message = f"The translation changes the type or the offset of the {source.kind} on {name}."
            yield Description(message, (source.start, source.end), span, (source.kind,))
        elif added:
            message = f"The {target.kind} on {name} has the unknown selector {quote_items(added)}."
            yield Description(message, None, span, tuple(missing), tuple(added))
        elif missing:
            message = f"The {target.kind} on {name} has no branch for {quote_items(missing)}."
            yield Description(message, None, span, tuple(missing))

    def _find_selector_changes(self, source: Choice | None, target: Choice) -> tuple[list[str], list[str]]:
        source_selectors = source.branches if source else {}
        added = [selector for selector in target.branches if selector not in source_selectors]
        if (kind := (source or target).kind) == "select":
            missing = [key for key in source_selectors if key not in target.branches]
            is_optional = all(key.lower() in GENDERS for key in missing) or target.syntax == "fluent"
            return ([], []) if not missing or (is_optional and not added) else (missing, added)
        categories = get_plural_categories(self.languages.target_tag, kind)
        missing = [
            category
            for category, counts in categories.items()
            if category not in target.branches and not (counts and all(f"={n}" in target.branches for n in counts))
        ]
        if target.syntax == "fluent":  # Its default branch may have any name, and stands for the one other category.
            missing = [category for category in missing if categories[category]]
            missing = [] if len(missing) == 1 and not categories.get(target.default) else missing
            missing = [] if len(target.branches) == 1 else missing
        if source and not any(key in source_selectors for key in (*CATEGORIES[:-1], "=1")):
            missing = []  # The source does not inflect for this number.
        # The categories "zero", "one" and "two" may replace an exact number.
        selectors = {
            *target.branches,
            "=1",
            *(f"={n}" for n, key in enumerate(CATEGORIES[:3]) if key in target.branches),
        }
        missing += [key for key in source_selectors if key[0] == "=" and key not in selectors]
        return missing, [key for key in added if key not in CATEGORIES and key[0] != "="]

    def _compare_branches(
        self, source: Choice, target: Choice, outer_items: Items, plurals: Plurals
    ) -> Iterator[Description]:
        categories = {}
        if source.kind != "select":
            plurals = source, target
            categories = get_plural_categories(self.languages.target_tag, source.kind)
        # The translation may move the text around a choice into its branches, and then each of them needs its items.
        default_items = _collect_items(self.example.translation, target.branches[target.default], plurals[1])
        moved_items = {key: self.outer_source_items[key] for key in default_items if key in self.outer_source_items}
        for selector, branch in target.branches.items():
            # A branch that the language never selects, or selects for one number, may omit the number.
            is_optional = selector != target.default and is_count_optional(categories.get(selector, [0]))
            is_comparable = selector in source.branches and (is_optional or source.kind == "select")
            source_branch = source.branches[selector if is_comparable else source.default]
            expected = moved_items | _collect_items(self.example.source, source_branch, plurals[0])
            actual = _collect_items(self.example.translation, branch, plurals[1])
            optional_key = _get_count_key(source) if is_optional and categories else None
            missing = [
                item
                for key, item in expected.items()
                if key not in actual and key not in outer_items and key != optional_key
            ]
            if missing:
                texts = tuple(item.text for item in missing)
                message = f"The branch {quote_items([selector])} does not have the source's {quote_items(texts)}."
                yield Description(message, missing[0].span, (branch.start, branch.end), texts)
            if branch.choices:
                yield from self.compare_messages(source_branch, branch, outer_items, plurals)


def _get_count_key(choice: Choice) -> str:
    return f"{{{choice.name}}}"


def _collect_own_items(text: str, message: Message, counted_choice: Choice | None) -> Items:
    """Return the items of ``message`` outside its choices. ``#`` counts as the argument of ``counted_choice``."""
    items = find_items(text)
    own_items: Items = {}
    for span in message.find_own_spans():
        start_index, end_index = (bisect_left(items, offset, key=lambda item: item.span[0]) for offset in span)
        for item in items[start_index:end_index]:
            if item.text == "#" and counted_choice:
                own_items[_get_count_key(counted_choice)] = item
            elif item.kind in ("placeholder", "markup", "printf", "url"):
                own_items[_NUMBER_TYPE.sub("", item.key) if isinstance(item.key, str) else item.key] = item
    return own_items


def _collect_items(text: str, message: Message, counted_choice: Choice | None) -> Items:
    """Return the items of ``message`` when each of its choices selects its default branch."""
    items = _collect_own_items(text, message, counted_choice)
    for choice in message.choices:
        items |= _collect_items(
            text, choice.branches[choice.default], counted_choice if choice.kind == "select" else choice
        )
    return items
