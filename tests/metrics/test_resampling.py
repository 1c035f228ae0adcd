from itertools import product

import numpy as np
import pytest

from tests.metrics.helpers import create_bootstrap, create_mean
from textattack_nmt.core.records import TranslationExample
from textattack_nmt.metrics.bootstrap import Bootstrap, average_runs, compute_interval
from textattack_nmt.metrics.ngram import Bleu
from textattack_nmt.metrics.permutation import (
    CorpusScore,
    compare_with_zero,
    compute_p_value,
    compute_ratio,
    subtract_scores,
)


def compare_means(first, second):
    return compute_p_value(subtract_scores(create_mean(first), create_mean(second)))


def test_the_interval_of_a_mean_is_the_textbook_one_for_any_batch_size():
    values = np.random.default_rng(0).normal(10, 2, 400)
    mean, rebatched, half_width = create_mean(values), create_mean(values, 7), 1.96 * values.std() / 20
    expected = [values.mean() - half_width, values.mean() + half_width]
    assert compute_interval(mean.samples) == pytest.approx(expected, abs=0.03)
    np.testing.assert_allclose(mean.samples, rebatched.samples)
    np.testing.assert_allclose(mean.buckets, rebatched.buckets)


def test_an_interval_over_seeds_shows_their_spread():
    average = average_runs([create_bootstrap([value] * 50) for value in (1, 2, 3)])
    samples = CorpusScore.from_bootstrap(average, compute_ratio, "x").samples
    assert compute_interval(samples) == pytest.approx([1, 3], abs=0.34)


@pytest.mark.parametrize("row_count", [200, 3000])
def test_pairing_finds_a_small_steady_difference_and_no_false_one(row_count):
    values = np.random.default_rng(0).normal(10, 5, row_count)
    assert compare_means(values + 0.01, values) < 0.01
    assert compare_means(values[::-1], values) == compare_means(values, values) == 1


def test_the_p_value_of_corpus_bleu_equals_that_of_full_enumeration():
    bleu, random, words = Bleu("de"), np.random.default_rng(0), "der Zug nach Berlin fährt heute von Gleis zwei".split()

    def compute_statistics(error_rate):
        texts = [" ".join(word for word in words if random.random() > error_rate) for _ in range(7)]
        return bleu.compute_statistics([TranslationExample("", text, (" ".join(words),)) for text in texts])

    first, second, bootstrap = compute_statistics(0.1), compute_statistics(0.3), Bootstrap()
    bootstrap.add_rows([{"first": a, "second": b} for a, b in zip(first, second, strict=True)])
    magnitudes = [
        abs(
            np.subtract(
                *(bleu.compute_score(np.where(swaps, *pair).sum(0)) for pair in ((second, first), (first, second)))
            )
        )
        for swaps in product([[False], [True]], repeat=7)
    ]
    scores = (CorpusScore.from_bootstrap(bootstrap, bleu.compute_score, name) for name in ("first", "second"))
    expected = np.mean(np.array(magnitudes) >= magnitudes[0])
    assert compute_p_value(subtract_scores(*scores)) == pytest.approx(expected, abs=1e-6)


def test_six_changed_rows_give_no_p_value_below_one_in_32():
    random = np.random.default_rng(0)
    for row_count in (6, 20, 500):
        changes = random.permutation([1.0] * 6 + [0.0] * (row_count - 6))
        assert 1 / 32 <= compute_p_value(compare_with_zero(create_bootstrap(changes), "x")) <= 1 / 16


@pytest.mark.parametrize("row_count", [3, 6, 12, 40])
def test_the_rejection_rate_between_equivalent_systems_is_the_level(row_count):
    samples = np.random.default_rng(row_count).exponential(size=(100, 2, row_count))
    rejection_count = sum(compare_means(*sample) < 0.05 for sample in samples)
    assert rejection_count <= (0 if row_count < 6 else 9)  # 9 is the 97th percentile of Binomial(100, 0.05).
