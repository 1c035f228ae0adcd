"""Loads the detectors of a job."""

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.records import LanguagePair
from textattack_nmt.corpus.glossary import read_glossary
from textattack_nmt.detectors.suite import DetectorSuite, create_detector_suite


def load_detectors(
    languages: LanguagePair, config: DetectorConfig, measures: MeasureConfig, device: str | None = None
) -> DetectorSuite:
    """Read ``config.glossary`` and build the suite, with models unless ``measures`` has ``none``."""
    glossary = read_glossary(config.glossary, languages.source, languages.target) if config.glossary else ()
    return create_detector_suite(languages, config, glossary=glossary, use_models=measures.uses_models, device=device)
