"""Loads the detectors and the judge of a job."""

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.config.measure import MeasureConfig
from textattack_nmt.core.records import LanguagePair
from textattack_nmt.corpus.glossary import read_glossary
from textattack_nmt.detectors.judges.suite import JudgedSuite
from textattack_nmt.detectors.suite import DetectorSuite, create_detector_suite
from textattack_nmt.wrappers.judges.loading import load_judge_model
from textattack_nmt.wrappers.judges.session import Judge


def load_detectors(
    languages: LanguagePair, config: DetectorConfig, measures: MeasureConfig, device: str | None = None
) -> DetectorSuite:
    """Read ``config.glossary`` and build the suite, with models unless ``measures`` has ``none``."""
    glossary = read_glossary(config.glossary, languages.source, languages.target) if config.glossary else ()
    return create_detector_suite(languages, config, glossary=glossary, use_models=measures.uses_models, device=device)


def load_judge(config: JudgeConfig, device: str | None = None) -> Judge | None:
    """Load the judge that ``config`` names, if any. It sends nothing before ``Judge.start``."""
    return Judge(load_judge_model(config, device), config) if config.judge else None


def add_judge(suite: DetectorSuite, judge: Judge | None) -> DetectorSuite:
    return JudgedSuite.from_suite(suite, judge) if judge else suite
