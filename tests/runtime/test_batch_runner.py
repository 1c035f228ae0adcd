import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from textattack_nmt.core.errors import ModelError
from textattack_nmt.runtime.batch_runner import BatchRunner


def create_function(memory_tokens, failures):
    """Return a function on lengths that runs out of memory above ``memory_tokens`` padded tokens."""

    def double_lengths(batch):
        if len(batch) * max(batch) > memory_tokens:
            failures.append(batch)
            raise torch.OutOfMemoryError("CUDA out of memory")
        return [2 * length for length in batch]

    return double_lengths


@given(st.lists(st.integers(0, 20), max_size=40), st.integers(20, 200))
def test_results_keep_their_order_when_memory_runs_out(lengths, memory_tokens):
    results = BatchRunner(1000).run_batches(create_function(memory_tokens, []), lengths, lengths)
    assert results == [2 * length for length in lengths]


def test_a_lowered_limit_is_remembered():
    runner, lengths, failures = BatchRunner(1000), [5] * 40, []
    runner.run_batches(create_function(30, failures), lengths, lengths)
    runner.run_batches(create_function(30, failures), lengths, lengths)
    assert [len(batch) for batch in failures] == [40, 20, 10]


def test_one_item_that_does_not_fit_is_an_error():
    with pytest.raises(ModelError, match="one sentence"):
        BatchRunner(1000).run_batches(create_function(2, []), [3, 1], [3, 1])
