"""Behavioural tests: edits of the user's sentences whose effect on a correct translation is known."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import regex

from textattack_nmt.core.records import Edit, Edits, Span, Word
from textattack_nmt.detectors.length import measure_length
from textattack_nmt.detectors.name_spans import find_name_words
from textattack_nmt.detectors.tokens import lowercase_text
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.protected_spans import find_protected_spans
from textattack_nmt.text.segmentation import find_words, is_cjk

# Surnames with a plain spelling, which languages that respell foreign names leave recognisable.
NAMES = ("Moreno", "Tanaka", "Novak", "Okafor", "Petrov", "Lindberg", "Karimi", "Delgado", "Mbeki", "Santoro")
PLACEHOLDERS = ("{user_name}", "%s", "{0}", "{{count}}", "%1$s", "${total}")
TAGS = (("<b>", "</b>"), ("<i>", "</i>"), ('<a href="/help">', "</a>"), ('<g id="1">', "</g>"))
RARE_CHARACTERS = "§¬☃🙂•→¶†©°±✓★♥※‽⌘∞≈Ωßøłğþǂ字あ한عש\ufffd\ue000𝒜🦄✈¤®‰…"
# The lengths of joined inputs, in letters: about 45, 60 and 85 English words.
JOINED_LENGTHS = (220, 300, 400)
# The least number of letters that a joined input has before its last sentence.
MIN_CONTEXT_LENGTH = 80

_INTEGER = re.compile(r"(?<![\w.,:/-])[0-9]{1,9}(?![\w:/-]|[.,]\d)|(?<=[\u3040-\u9fff])[0-9]{1,9}(?=[\u3040-\u9fff])")
_NAMED_PLACEHOLDER = re.compile(r"\$?\{+ ?([A-Za-z_]\w*) ?\}+")
_FINAL_PUNCTUATION = regex.compile(r"(?r)[\p{Sentence_Terminal}\s]*\Z")


@dataclass(frozen=True)
class Sentence:
    """The input of a behaviour. ``rank`` is its position in the test, and ``contexts`` are sentences to join to it."""

    text: str
    language: str | None
    random: HashRandom
    rank: int = 0
    contexts: Sequence[str] = ()

    def find_free_words(self) -> list[Word]:
        """Return the words outside placeholders, markup, URLs and numbers."""
        spans = find_protected_spans(self.text)
        words = find_words(self.text, self.language)
        return [word for word in words if not any(word.start < end and start < word.end for start, end, _ in spans)]

    def create_edit(self, span: Span, new: str) -> Edit:
        return Edit(*span, self.text[slice(*span)], new)

    def insert_text(self, offset: int, new: str) -> Edit:
        return Edit(offset, offset, "", new)


@dataclass(frozen=True)
class Behavior:
    """``changes_meaning`` is false if the translation is judged against the clean sentence."""

    description: str
    create_edits: Callable[[Sentence], Edits]
    changes_meaning: bool = True
    joins_sentences: bool = False


def find_sentence_end(text: str) -> int:
    """Return the offset of the final punctuation of ``text``, or its length."""
    match = _FINAL_PUNCTUATION.search(text)
    return match.start() if match else len(text)


def change_number(sentence: Sentence) -> Edits:
    """Change an integer such that a day of the month stays one, or add a number in parentheses."""
    text, random = sentence.text, sentence.random
    spans = [span for span in find_protected_spans(text) if span.kind != "number"]
    matches = [
        match
        for match in _INTEGER.finditer(text)
        if int(match[0]) > 1 and not any(start <= match.start() < end for start, end, _ in spans)
    ]
    if not matches:
        return (sentence.insert_text(find_sentence_end(text), f" ({102 + random.randrange(98_000)})"),)
    match = random.choice(matches)
    value = int(match[0])
    values = range(2, 10) if value <= 12 else range(13, 29) if value <= 31 else range(value, value + 9)
    return (sentence.create_edit(match.span(), str(random.choice([other for other in values if other != value]))),)


def change_name(sentence: Sentence) -> Edits:
    """Replace a name in Latin script, or add a speaker's name before the sentence."""
    name = sentence.random.choice(NAMES)
    if name in sentence.text:
        return ()
    free_spans = {(word.start, word.end) for word in sentence.find_free_words()}
    words = [
        word
        for word in find_name_words(sentence.text, sentence.language)
        if not word.is_common and word.text.isascii() and word.text.istitle() and word.span in free_spans
    ]
    if words:
        return (sentence.create_edit(sentence.random.choice(words).span, name),)
    return (sentence.insert_text(0, f"{name}: "),)


def change_placeholder(sentence: Sentence) -> Edits:
    """Rename a placeholder, or add one in parentheses."""
    for start, end, kind in find_protected_spans(sentence.text):
        if kind == "placeholder" and (match := _NAMED_PLACEHOLDER.fullmatch(sentence.text, start, end)):
            return (sentence.create_edit(match.span(1), f"new_{match[1]}"),)
    placeholder = PLACEHOLDERS[sentence.rank % len(PLACEHOLDERS)]
    return (sentence.insert_text(find_sentence_end(sentence.text), f" ({placeholder})"),)


def add_markup(sentence: Sentence) -> Edits:
    """Put a tag around one of the three longest words, which a translation is unlikely to omit."""
    words = sorted(sentence.find_free_words(), key=lambda word: -len(word.text))[:3]
    if not words:
        return ()
    word, (opening_tag, closing_tag) = sentence.random.choice(words), TAGS[sentence.rank % len(TAGS)]
    return (word.create_edit(opening_tag + word.text + closing_tag),)


def add_rare_characters(sentence: Sentence) -> Edits:
    """Add two characters after a word. Any 20 consecutive sentences cover all of ``RARE_CHARACTERS``."""
    words = sentence.find_free_words()
    if not words:
        return ()
    half = len(RARE_CHARACTERS) // 2
    first, second = RARE_CHARACTERS[sentence.rank % half], RARE_CHARACTERS[half + sentence.rank % half]
    offset = sentence.random.choice(words).end
    return (sentence.insert_text(offset, f" {first} {second}"),)


def join_paragraph(sentence: Sentence) -> Edits:
    """Put other sentences before this one."""
    separator = "" if is_cjk(sentence.text) and sentence.language != "ko" else " "
    contexts = _select_contexts(sentence)
    return (sentence.insert_text(0, "".join(text + separator for text in contexts)),) if contexts else ()


def join_clauses(sentence: Sentence) -> Edits:
    """Make this sentence the last clause of a long one."""
    if not (contexts := _select_contexts(sentence)):
        return ()
    separator = {"zh": "，", "ja": "、", "ar": "، ", "fa": "، ", "ur": "، "}.get(sentence.language or "", ", ")
    clauses = [contexts[0], *(_lower_initial(text, sentence) for text in contexts[1:])]
    prefix = "".join(clause[: find_sentence_end(clause)] + separator for clause in clauses)
    initial = _lower_initial(sentence.text, sentence)[0]
    return (
        sentence.insert_text(0, prefix)
        if initial == sentence.text[0]
        else sentence.create_edit((0, 1), prefix + initial),
    )


def _select_contexts(sentence: Sentence) -> list[str]:
    contexts, count = [], len(sentence.contexts)
    required_length = JOINED_LENGTHS[sentence.rank % len(JOINED_LENGTHS)] - measure_length(sentence.text)
    start, length = sentence.random.randrange(count or 1), 0.0
    for text in (sentence.contexts[(start + offset) % count] for offset in range(count)):
        if length >= max(required_length, MIN_CONTEXT_LENGTH):
            break
        if text != sentence.text and measure_length(text) <= JOINED_LENGTHS[0]:
            contexts.append(text.strip())
            length += measure_length(text)
    return contexts if length >= MIN_CONTEXT_LENGTH else []


def _lower_initial(text: str, sentence: Sentence) -> str:
    """Lower the first letter of ``text`` unless its first word may be a name or an acronym."""
    word = text.split()[0]
    if len(word) < 2 or not word.istitle() or not text[0].isalpha():
        return "a" + text[1:] if text.startswith("A ") else text
    if sentence.language == "en":
        is_common = word[1] not in "'’" and all(name.span[0] for name in find_name_words(text, "en"))
    else:
        is_common = any(f" {word.lower()} " in other for other in sentence.contexts[:200])
    return lowercase_text(text[0]) + text[1:] if is_common else text


BEHAVIORS = {
    "number": Behavior("changed or added numbers", change_number),
    "name": Behavior("changed or added names", change_name),
    "placeholder": Behavior("placeholders", change_placeholder),
    "markup": Behavior("inline tags", add_markup),
    "rare_character": Behavior("rare characters", add_rare_characters, changes_meaning=False),
    "long_sentence": Behavior("long sentences", join_clauses, joins_sentences=True),
    "paragraph": Behavior("paragraphs", join_paragraph, joins_sentences=True),
}
