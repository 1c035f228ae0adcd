"""One table of metrics through the same tests."""

import numpy as np
import pytest

from tests.conftest import ROOT
from tests.synthetic_data import LANGUAGES, create_pairs, translate_word_by_word
from textattack_nmt import attack_corpus
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.records import TranslationExample
from textattack_nmt.core.registry import METRICS
from textattack_nmt.metrics.base import compute_sentence_scores, load_metric

LEARNED_METRIC = str(ROOT / "examples/learned_metric.py")
DOWNLOADS = [pytest.mark.slow, pytest.mark.network]
NAMES = [
    "bleu",
    "chrf",
    pytest.param("bertscore", marks=DOWNLOADS),
    pytest.param(LEARNED_METRIC, marks=DOWNLOADS, id="file"),
]
SOURCE, REFERENCE = "The old bridge was closed after the storm.", "Die alte Brücke wurde nach dem Sturm gesperrt."
TRANSLATIONS = [REFERENCE, "Die alte Brücke wurde gestern gestrichen.", "Wir essen gern Kuchen mit Sahne."]
EXAMPLES = [TranslationExample(SOURCE, translation, (REFERENCE,)) for translation in TRANSLATIONS]


@pytest.fixture(params=NAMES)
def metric(request):
    return load_metric(request.param, "de", MeasureConfig(bertscore_model="sentence-transformers/all-MiniLM-L6-v2"))


def test_every_registered_metric_is_in_the_table():
    assert METRICS.keys() <= {name if isinstance(name, str) else name.values[0] for name in NAMES}


def test_a_better_translation_scores_higher(metric):
    best, middle, worst = compute_sentence_scores(metric, EXAMPLES)
    assert best > middle > worst


def test_statistics_do_not_depend_on_the_batch(metric):
    expected = np.vstack([metric.compute_statistics([example]) for example in EXAMPLES])
    np.testing.assert_allclose(metric.compute_statistics(EXAMPLES), expected, atol=1e-3)


def test_a_repeated_corpus_keeps_its_score(metric):
    totals = metric.compute_statistics(EXAMPLES).sum(0)
    assert metric.compute_score(3 * totals) == pytest.approx(metric.compute_score(totals))


def test_an_empty_translation_has_a_finite_score(metric):
    assert np.isfinite(compute_sentence_scores(metric, [TranslationExample(SOURCE, "", (REFERENCE,))])).all()


def test_a_users_metric_sees_the_source_and_is_a_measure_and_a_goal(tmp_path):
    (tmp_path / "kept.py").write_text(
        "from textattack_nmt.metrics.base import MeanMetric\n"
        "class KeptAdverb(MeanMetric):\n"
        "    name = 'kept'\n"
        "    def score_examples(self, examples):\n"
        "        return [100 * ('today' not in e.clean.source or 'heute' in e.translation) if hasattr(e, 'clean')\n"
        "                else 100 * ('today' in e.source) for e in examples]\n"
    )
    pairs, metric = [pair for pair in create_pairs(30) if "today" in pair[0]], str(tmp_path / "kept.py")
    options = {"recipe": "cascade", "edit": "typo", "goal": metric, "measure": [metric, "none"], **LANGUAGES}
    results = attack_corpus(translate_word_by_word, pairs, **options)
    assert {edit.old for row in results for edit in row.edits} == {"today"}
    assert (results.summary["clean"]["kept"], results.summary["damage"]["kept_drop"]) == (100, 100)
