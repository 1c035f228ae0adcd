"""Errors that are made from correct translations, for the kinds that the labelled sets have too few of."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from detector_data import LabelledExample

from textattack_nmt.core.records import TranslationExample
from textattack_nmt.detectors.learned.negation_spans import find_negations
from textattack_nmt.languages.profile import get_profile

MAX_SHORT_SENTENCE_LENGTH = 60
MAX_EDITED_SOURCE_LENGTH = 250


def create_error(row: LabelledExample, dataset: str, label: str, source: str, translation: str) -> LabelledExample:
    return replace(row, dataset=dataset, example=TranslationExample(source, translation), labels=frozenset([label]))


def split_sentences(row: LabelledExample) -> list[list[str]]:
    sides = (row.example.source, row.languages.source), (row.example.translation, row.languages.target)
    return [[text[slice(*span)] for span in get_profile(tag).find_sentences(text)] for text, tag in sides]


def drop_last_clauses(rows: Sequence[LabelledExample]) -> Iterator[LabelledExample]:
    """Make an omission from each row that has a comma between 50% and 75% of its translation."""
    for row in rows:
        translation = row.example.translation
        commas = [match.start() for match in re.finditer(", |[，、]", translation)]
        ends = [end for end in commas if 0.5 <= end / len(translation) <= 0.75]
        if ends and row.dataset in ("demetr", "ntrex"):
            shortened = translation[: ends[-1]] + translation[-1]
            yield create_error(row, "dropped_clause", "omission", row.example.source, shortened)


def drop_short_sentences(rows: Sequence[LabelledExample]) -> Iterator[LabelledExample]:
    """Drop the shortest sentence of a paragraph. Every second row keeps only that sentence's neighbour."""
    for number, row in enumerate(rows):
        sources, targets = split_sentences(row)
        if row.dataset == "wmt24" and len(sources) == len(targets) > 1:
            index = sources.index(min(sources, key=len))
            if len(sources[index]) <= MAX_SHORT_SENTENCE_LENGTH and any(map(str.isalpha, sources[index])):
                kept = range(len(sources)) if number % 2 else sorted([index, index - 1 if index else 1])
                source, translation = (
                    " ".join(sources[i] for i in kept),
                    " ".join(targets[i] for i in kept if i != index),
                )
                yield create_error(row, "dropped_sentence", "omission", source, translation)


def add_unrelated_sentences(rows: Sequence[LabelledExample]) -> Iterator[LabelledExample]:
    """Append a long sentence of another document to every fifth translation of a paragraph."""
    generator, rows = random.Random(0), [row for row in rows if row.dataset == "wmt24"]
    sentences = defaultdict(list)
    for row in rows:
        sentences[row.split, row.languages].append((row.group, max(split_sentences(row)[1], key=len)))
    for row in rows[::5]:
        group, sentence = generator.choice(sentences[row.split, row.languages])
        if group != row.group and len(sentence.encode()) > MAX_SHORT_SENTENCE_LENGTH:
            translation = f"{row.example.translation} {sentence}"
            yield create_error(row, "added_sentence", "hallucination", row.example.source, translation)


def remove_negations(rows: Sequence[LabelledExample]) -> Iterator[LabelledExample]:
    """Where each side has one negation, remove either. The data set is named after the kind that remains."""
    for number, row in enumerate(rows):
        texts = [row.example.source, row.example.translation]
        negations = list(map(find_negations, texts, map(get_profile, (row.languages.source, row.languages.target))))
        if list(map(len, negations)) != [1, 1] or len(texts[0]) > MAX_EDITED_SOURCE_LENGTH:
            continue
        for side in (0, 1):
            kind = negations[1 - side][0].kind
            if kind != "word" or (row.dataset == "wmt24" and number % 2 == side):
                changed = [negations[i][0].remove_from(text) if i == side else text for i, text in enumerate(texts)]
                yield create_error(row, f"negation_{kind}", "negation", *changed)


def synthesize_errors(rows: Sequence[LabelledExample]) -> list[LabelledExample]:
    correct_rows = [row for row in rows if "correct" in row.labels]
    functions = drop_last_clauses, drop_short_sentences, add_unrelated_sentences, remove_negations
    return [error for function in functions for error in function(correct_rows)]
