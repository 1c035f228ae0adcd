"""Positions against the paper's equations."""

import math
from collections import Counter
from itertools import permutations
from random import Random

import numpy as np
import pytest

from tests.synthetic_data import LANGUAGES, create_pairs, translate_word_by_word
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.records import Tokens
from textattack_nmt.core.teacher_forcing import TeacherForcingOutput, TeacherForcingRequest
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.samplers import compute_probabilities, draw_positions
from textattack_nmt.engine.samplers.alignment import AlignmentSampler
from textattack_nmt.engine.samplers.paper import (
    AnchoredSampler,
    AttentionSampler,
    GradientSampler,
    UniformSampler,
    compute_anchor_position,
)
from textattack_nmt.engine.scheduler import run_tasks
from textattack_nmt.engine.selectors import GradientSelector, compute_loss_changes
from textattack_nmt.text.segmentation import find_words
from textattack_nmt.wrappers.loading import load_victim


def create_context(text, **fields):
    return SentenceContext(text, find_words(text), "key", **fields)


# A prefix, "ab" in two subwords, a comma, "c" and the end token.
OUTPUT = TeacherForcingOutput(
    Tokens([0] * 6, [(0, 0), (0, 1), (1, 2), (2, 3), (3, 5), (0, 0)]),
    Tokens([0], [(0, 1)]),
    attention=np.array([[0.4, 0.1, 0.2, 0.1, 0.1, 0.1], [0, 0, 0, 0, 1, 0]]),
    source_gradient=np.array([[9, 9], [1, -2], [1, -2], [9, 9], [1, 0.5], [9, 9]]),
)


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        (UniformSampler(), [0.5, 0.5]),
        (AttentionSampler(), [0.75, 0.25]),
        (GradientSampler(), [0.8, 0.2]),
        (AnchoredSampler(0), [1 / (1 + math.exp(-1)), 1 / (1 + math.e)]),
    ],
)
def test_weights_fall_on_words_alone(sampler, expected):
    assert compute_probabilities(
        sampler.compute_log_weights(create_context("ab, c", teacher_forcing=OUTPUT))
    ) == pytest.approx(expected)


def test_anchors_follow_equation_1():
    assert [compute_anchor_position(20, j) for j in range(10)] == list(range(0, 20, 2))
    assert [compute_anchor_position(3, j) for j in range(10)] == [0, 0, 1, 1, 1, 2, 2, 2, 2, 2]


def test_anchored_draws_follow_equation_2():
    weights = AnchoredSampler(4).compute_log_weights(create_context("w " * 10))
    counts = Counter(draw_positions(weights, range(10), Random(seed))[0] for seed in range(20_000))
    gaussian = [math.exp(-((x - 4) ** 2)) for x in range(10)]
    assert [counts[x] / 20_000 for x in range(10)] == pytest.approx([p / sum(gaussian) for p in gaussian], abs=0.01)


def test_second_draws_are_without_replacement():
    p = [0.6, 0.3, 0.1]
    counts = Counter(tuple(draw_positions(np.log(p), range(3), Random(seed))[:2]) for seed in range(20_000))
    for (first, second), count in counts.items():
        assert count / 20_000 == pytest.approx(p[first] * p[second] / (1 - p[first]), abs=0.01)


def test_far_positions_keep_their_order_where_weights_would_underflow():
    assert draw_positions(AnchoredSampler(0).compute_log_weights(create_context("w " * 200)), range(200), Random(0))[
        50:
    ] == list(range(50, 200))


def test_the_aligner_points_at_the_words_that_earn_bleu():
    def translate_reversed(sources):
        return [" ".join(reversed(text.split())) for text in translate_word_by_word(sources)]

    sampler, victim = AlignmentSampler(), load_victim(translate_reversed, VictimConfig(**LANGUAGES))
    sampler.fit_corpus(victim, [source for source, _ in create_pairs(200)])
    fields = {"victim": victim, "translation": "heute hund sieht katze", "references": ("x y z katze",)}
    weights = sampler.compute_log_weights(create_context("cat sees dog today", **fields))
    assert np.argmax(weights) == 0


def test_the_selector_takes_the_best_cosine(tiny_victim):
    text, candidates = "the cat sees the dog today .", ["bird", "horse", "farmer", "child"]
    [output] = tiny_victim.compute_gradients([TeacherForcingRequest(text, translate_word_by_word([text])[0])])
    [ranked] = run_tasks(
        [
            GradientSelector().rank_candidates(
                create_context(text, victim=tiny_victim, teacher_forcing=output), {1: candidates}
            )
        ]
    )
    table = tiny_victim.model.get_encoder().embed_tokens.weight.detach().numpy()
    vector = {word: table[tiny_victim.tokenizer.convert_tokens_to_ids(f"▁{word}")] for word in ("cat", *candidates)}
    offsets = {word: vector[word] - vector["cat"] for word in candidates}
    assert ranked[1] == sorted(
        candidates, key=lambda w: -offsets[w] @ output.source_gradient[1] / np.linalg.norm(offsets[w])
    )


def test_candidates_of_the_same_subwords_tie_exactly(tiny_victim):
    words = [" ".join(order) for order in permutations(["cat", "sees", "the", "dog"])][:23]
    vectors = tiny_victim.embed_words([(word, True) for word in words])
    gradient = np.random.default_rng(0).standard_normal(vectors.shape[1], np.float32)
    assert len(set(compute_loss_changes(vectors, gradient).tolist())) == 1
