"""Translates the branches of an ICU or Fluent message without its syntax, and a label without its accelerator."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from textattack_nmt.core.records import Edit, apply_edits
from textattack_nmt.guard.base import Rewrite
from textattack_nmt.languages.profile import LanguageProfile
from textattack_nmt.text.messages.accelerators import find_accelerator
from textattack_nmt.text.messages.choices import Choice, Message, find_syntax_spans, parse_message
from textattack_nmt.text.messages.plurals import get_plural_categories, is_count_optional
from textattack_nmt.text.protected_spans import find_protected_spans

# Stand-ins for "#" and for a nested choice, which the mask step protects.
COUNT_PLACEHOLDER, CHOICE_PLACEHOLDER = "{guard_count}", "{{guard_choice_{}}}"
# A translator may spell out a smaller number.
MIN_SAMPLE_COUNT = 21
# In ICU syntax, an apostrophe before one of these characters starts a quotation.
_QUOTING_APOSTROPHE = re.compile(r"(?<=\w)'(?=[{}#]|\Z)")


@dataclass(frozen=True)
class Branch:
    """A message or branch. ``segment`` is its text with ``count`` for "#", and a placeholder for each choice."""

    segment: str
    count: str | None
    may_omit_count: bool
    # Each choice is a list of its syntax and its branches.
    choices: list[list["str | Branch"]] = field(default_factory=list)

    def iterate_branches(self) -> Iterator["Branch"]:
        yield self
        for parts in self.choices:
            for part in parts:
                yield from part.iterate_branches() if isinstance(part, Branch) else ()

    def find_counts(self, text: str) -> list[re.Match[str]]:
        return list(re.finditer(rf"(?<!\d){re.escape(self.count)}(?!\d)", text)) if self.count else []

    def keeps_count(self, translation: str) -> bool:
        found_count = len(self.find_counts(translation))
        return found_count == len(self.find_counts(self.segment)) or (self.may_omit_count and not found_count)

    def render_translation(self, translations: Iterator[str]) -> str:
        """Take this branch's translation from ``translations``, and then those of the branches inside it."""
        text = next(translations)
        text = apply_edits(text, [Edit(*match.span(), match[0], "#") for match in self.find_counts(text)])
        text = _QUOTING_APOSTROPHE.sub("’", text)
        for index, parts in enumerate(self.choices):
            choice = "".join(part if isinstance(part, str) else part.render_translation(translations) for part in parts)
            placeholder = CHOICE_PLACEHOLDER.format(index)
            text = text.replace(placeholder, choice) if placeholder in text else f"{text} {choice}"
        return text


@dataclass(frozen=True)
class MessageStep:
    """The victim sees a sample number in place of "#", so that it inflects each plural form of the target language."""

    source: LanguageProfile
    target: LanguageProfile

    def rewrite_sources(self, sources: Sequence[str]) -> list[Rewrite]:
        return list(map(self._rewrite_source, sources))

    def _rewrite_source(self, text: str) -> Rewrite:
        if (message := parse_message(text)).choices:
            sampled, masked = (self._create_branch(text, message, None, uses_samples) for uses_samples in (True, False))
            return _create_rewrite(sampled, [_create_rewrite(masked)])
        if (index := find_accelerator(text, self.source.tag)) is not None:
            return Rewrite(
                [text[:index] + text[index + 1 :]], partial(self._restore_accelerator, text[index : index + 2])
            )
        return Rewrite([text])

    def _create_branch(self, text: str, message: Message, counts: Sequence[int] | None, uses_samples: bool) -> Branch:
        """``counts`` are the numbers that select this branch, or None outside an ICU plural."""
        own_spans = [
            span
            for start, end in message.find_own_spans()
            for span in find_syntax_spans(text, Message(start, end), has_count=counts is not None)
        ]
        samples = [str(count) for count in sorted(counts or (), key=lambda count: 1 != count < MIN_SAMPLE_COUNT)]
        content = text[message.start : message.end]
        count = next((sample for sample in samples if uses_samples and sample not in content), COUNT_PLACEHOLDER)
        replacements = [(span, count) for span in own_spans]
        replacements += [
            ((item.start, item.end), CHOICE_PLACEHOLDER.format(index)) for index, item in enumerate(message.choices)
        ]
        edits = [
            Edit(start - message.start, end - message.start, text[start:end], new) for (start, end), new in replacements
        ]
        choices = [self._split_choice(text, choice, counts, uses_samples) for choice in message.choices]
        return Branch(
            apply_edits(content, edits), count if own_spans else None, is_count_optional(counts or ()), choices
        )

    def _split_choice(
        self, text: str, choice: Choice, outer_counts: Sequence[int] | None, uses_samples: bool
    ) -> list[str | Branch]:
        """An ICU plural gains the categories that the target requires, as translations of its default branch."""
        is_counted = choice.syntax == "icu" and choice.kind != "select"
        required = get_plural_categories(self.target.tag, choice.kind) if is_counted else {}
        categories = get_plural_categories(self.source.tag, choice.kind) if is_counted else {}
        # The suffix of an ordinal, as in "#st", fits only the numbers of the source's category.
        categories = categories | required if choice.kind == "plural" else required | categories

        def create_branch(selector: str) -> Branch:
            exact_counts = [int(selector[1:]) - choice.offset] if selector[1:].isdigit() else []
            counts = categories.get(selector, exact_counts) if is_counted else outer_counts
            message = choice.branches.get(selector, choice.branches[choice.default])
            return self._create_branch(text, message, counts, uses_samples)

        parts: list[str | Branch] = []
        position = choice.start
        for selector, message in choice.branches.items():
            syntax = text[position : message.start]
            if selector == choice.default and (missing := [name for name in required if name not in choice.branches]):
                head, _, tail = syntax.rpartition(selector)
                parts += [head, *(part for name in missing for part in (f"{name} {{", create_branch(name), "} "))]
                syntax = selector + tail
            parts += [syntax, create_branch(selector)]
            position = message.end
        return [*parts, text[position : choice.end]]

    def _restore_accelerator(self, accelerator: str, translations: Sequence[str]) -> str:
        """Mark the same letter if the translation has it, and otherwise its first letter."""
        marker, letter, text = accelerator[0], accelerator[1], translations[0]
        if not self.target.is_cased:
            end = len(text.rstrip(".…:： "))
            return f"{text[:end]}({marker}{letter.upper()}){text[end:]}"
        protected = {index for start, end, _ in find_protected_spans(text) for index in range(start, end)}
        indices = [index for index, character in enumerate(text) if character.isalpha() and index not in protected]
        index = min(indices, key=lambda index: text[index].lower() != letter.lower(), default=0)
        return text[:index] + marker + text[index:]


def _create_rewrite(root: Branch, fallbacks: Sequence[Rewrite] = ()) -> Rewrite:
    branches = list(root.iterate_branches())
    return Rewrite(
        [branch.segment for branch in branches],
        lambda translations: root.render_translation(iter(translations)),
        is_restorable=lambda translations: all(map(Branch.keeps_count, branches, translations)),
        fallbacks=fallbacks,
    )
