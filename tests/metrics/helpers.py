from textattack_nmt.metrics.bootstrap import Bootstrap
from textattack_nmt.metrics.permutation import CorpusScore, compute_ratio


def create_bootstrap(values, batch_size=50):
    bootstrap = Bootstrap()
    for start in range(0, len(values), batch_size):
        bootstrap.add_rows([{"x": (value, 1)} for value in values[start : start + batch_size]])
    return bootstrap


def create_mean(values, batch_size=50):
    return CorpusScore.from_bootstrap(create_bootstrap(values, batch_size), compute_ratio, "x")
