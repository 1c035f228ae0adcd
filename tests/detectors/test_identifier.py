"""The batch language identifier, against py3langid's own classifier."""

import py3langid
import pytest

from textattack_nmt.detectors.rules.identifier import load_identifier

TEXTS = [
    "Der Zug fährt vom Hauptbahnhof ab.", "", "LE TRAIN PART DE LA GARE CENTRALE", "Воз полази са главне станице.",
    "Voz polazi sa glavne stanice.", "1", "火车从总站出发。", "Tàu kho\u031b\u0309i hành từ ga chính.", "a\ud800b",
]  # fmt: skip


def test_labels_and_log_likelihoods_equal_those_of_py3langid():
    identifier = load_identifier()
    assert identifier.identify_languages(TEXTS) == [py3langid.classify(text)[0] for text in TEXTS]
    assert identifier.identify_languages([]) == []
    assert identifier.compute_log_likelihoods(TEXTS[3]) == pytest.approx(dict(py3langid.rank(TEXTS[3])), rel=1e-5)


def test_identifier_loads_without_a_writable_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NMT_ATTACK_CACHE", str(tmp_path / "file"))
    assert load_identifier.__wrapped__().identify_languages(TEXTS[:1]) == ["de"]
