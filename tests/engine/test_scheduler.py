from textattack_nmt.engine.scheduler import TARGET_SECONDS, ConcurrencyLimit, call_batched, run_tasks, stream_tasks


def test_the_deferred_call_waits_for_the_slowest_task():
    batches = []

    def translate(items):
        batches.append(items)
        return [10 * item for item in items]

    def search(number, other_call_count):
        for _ in range(other_call_count):
            yield from call_batched(list, [number])
        return (yield from call_batched(translate, [number]))

    assert run_tasks([search(1, 0), search(2, 0), search(3, 2)], translate) == [[10], [20], [30]]
    assert batches == [[1, 2, 3]]


def test_finished_tasks_are_replaced_so_that_batches_stay_full():
    batches = []

    def translate(items):
        batches.append(items)
        return items

    def search(number, round_count):
        for _ in range(round_count):
            yield from call_batched(translate, [number])
        return number

    tasks = [(search(number, round_count), 1) for number, round_count in enumerate([3, 1, 1, 1])]
    assert list(stream_tasks(tasks, ConcurrencyLimit(2, 2, 2), translate)) == [[1], [2], [0, 3]]
    assert batches == [[0, 1], [0, 2], [0, 3]]


def test_the_concurrency_grows_while_rows_finish_quickly_and_shrinks_when_they_do_not():
    limit = ConcurrencyLimit(32, 2, 100)
    limit.update_value()
    assert limit.value == 100
    limit.last_update -= 4 * TARGET_SECONDS
    limit.update_value()
    assert round(limit.value) == 25
