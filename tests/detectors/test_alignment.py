"""Sentence alignment, with an encoder that gives each word a random vector."""

import re
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.detectors.learned.alignment import Aligner
from textattack_nmt.models.text_encoding import TextEncoding

FIRST, SECOND, THIRD = "Red foxes run very fast.", "Old owls sleep all day.", "Small fish swim in rivers."


def encode_text(text):
    words = list(re.finditer(r"\w+", text))
    states = np.array([np.random.default_rng(zlib.crc32(word[0].lower().encode())).normal(size=256) for word in words])
    states = states.reshape(-1, 256) / 16
    return TextEncoding(states.sum(0), states, [word.span() for word in words])


def align_texts(source, translation):
    aligner = Aligner("test", lambda texts: list(map(encode_text, texts)))
    return aligner.align_examples([TranslationExample(source, translation)], LanguagePair("en", "en"))[0]


@pytest.mark.parametrize(
    ("translation", "expected"),
    [
        (f"{FIRST} {SECOND} {THIRD}", [(1, 1), (1, 1), (1, 1)]),
        (f"{FIRST[:-1]}, {SECOND} {THIRD}", [(2, 1), (1, 1)]),
        (f"{FIRST} Old owls sleep. All day. {THIRD}", [(1, 1), (1, 2), (1, 1)]),
        (f"{FIRST} {SECOND}", [(1, 1), (2, 1)]),
        ("...", []),
    ],
)
def test_segments_follow_merged_split_and_dropped_sentences(translation, expected):
    alignment = align_texts(f"{FIRST} {SECOND} {THIRD}", translation)
    assert [(len(segment.source.sentences), len(segment.target.sentences)) for segment in alignment] == expected


@settings(max_examples=50, deadline=None, derandomize=True)
@given(*[st.lists(st.sampled_from([FIRST, SECOND, THIRD, "Yes."]), min_size=1, max_size=6)] * 2)
def test_every_sentence_is_in_one_segment_and_in_order(sources, targets):
    alignment = align_texts(" ".join(sources), " ".join(targets))
    assert " ".join(segment.source.excerpt for segment in alignment) == " ".join(sources)
    assert " ".join(segment.target.excerpt for segment in alignment) == " ".join(targets)
