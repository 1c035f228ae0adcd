"""One to three words, as on a button or in a search box: the language's labels, and words of the user's sentences."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from textattack_nmt.audit.tests.base import AuditTest, Sentence, TestInput
from textattack_nmt.core.records import Pair, Word
from textattack_nmt.languages.profile import LanguageProfile
from textattack_nmt.languages.scripts import is_cjk

MAX_WORD_COUNT = 3
# Shorter words are mostly function words, which have no translation on their own.
MIN_WORD_LENGTH, MIN_CJK_WORD_LENGTH = 5, 2


class ShortInputTest(AuditTest):
    kind, description, sample_size, is_optional = "generated", "inputs of one to three words", 30, True
    recommended_fix = "Take short strings from a glossary or translation memory, or send them with their context."

    def create_inputs(self, sentences: Sequence[Pair], profile: LanguageProfile) -> Iterator[TestInput]:
        labels = sorted(profile.sections.get("labels", ()), key=lambda label: self.create_random(label).random())
        phrases = filter(None, (self._select_phrase(pair.source, profile) for pair in sentences))
        texts = {pair.source for pair in sentences}  # ``clean`` has judged these.
        for text in (text for items in zip_longest(labels, phrases) for text in items):
            if text and text not in texts:
                texts.add(text)
                yield TestInput(Pair(text))

    def _select_phrase(self, text: str, profile: LanguageProfile) -> str | None:
        """Return adjacent content words of ``text``, none of which is a name or a number."""
        sentence = Sentence(text, profile, self.create_random(text))
        runs: list[list[Word]] = []
        for word in (word for word in sentence.find_free_words() if _is_content_word(word, text, profile)):
            is_adjacent = runs and not text[runs[-1][-1].end : word.start].strip() and len(runs[-1]) < MAX_WORD_COUNT
            runs.append([*runs[-1], word] if is_adjacent else [word])
        if not runs:
            return None
        words = sentence.random.choice(runs)
        return text[words[0].start : words[-1].end]


def _is_content_word(word: Word, text: str, profile: LanguageProfile) -> bool:
    return (
        len(word.text) >= (MIN_CJK_WORD_LENGTH if is_cjk(word.text) else MIN_WORD_LENGTH)
        and word.text.lower() not in profile.names.function_words
        # Out of context, a capitalized word reads as a name.
        and (word.text == word.text.lower() or bool(profile.names.noun_suffixes))
        and (profile.is_word(word.text) or not profile.has_dictionary)
        and not (profile.is_name(word.text, text, word.start) or profile.is_number(word.text))
    )
