"""The detectors that need a model. They run with whichever confirmation models are available."""

from functools import cache

import pytest

from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.core.records import Edit, LanguagePair, Translation, TranslationExample
from textattack_nmt.detectors.learned import model_set
from textattack_nmt.detectors.suite import create_detector_suite
from textattack_nmt.metrics.examples import create_attack_example

pytestmark = [pytest.mark.slow, pytest.mark.network]

SOURCE = "The committee met Johnson in Munich, and afterwards it published a long report on the state of the railways."
CORRECT = (
    "Der Ausschuss traf Johnson in München und veröffentlichte danach einen langen Bericht über den Zustand der Bahn."
)
ERRORS = {
    "name": CORRECT.replace("Johnson in München", "ihn in München"),
    "negation": CORRECT.replace("einen langen", "keinen langen"),
    "omission": "Der Ausschuss traf Johnson in München, und zwar danach.",
    "hallucination": "I am sorry, but I cannot help with that request. Is there anything else you want to know?",
}


@cache
def create_suite(source_language="en", target_language="de", **options):
    return create_detector_suite(
        LanguagePair(source_language, target_language), DetectorConfig(**options), device="cpu"
    )


def find_error_types(suite, source, translation, **fields):
    [detections] = suite.detect_errors([TranslationExample(source, translation, **fields)])
    return [error_type for error_type, detection in detections.items() if detection.is_error]


@pytest.mark.parametrize("error_type", ERRORS)
def test_error_is_found(error_type):
    assert error_type in find_error_types(create_suite(), SOURCE, ERRORS[error_type])


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        (SOURCE, CORRECT),
        ("She was unable to attend the meeting.", "Sie war nicht in der Lage, an der Sitzung teilzunehmen."),
        ("Unless it rains, we will play outside.", "Wenn es nicht regnet, spielen wir draußen."),
        ("We have a plan for non members.", "Wir haben einen Plan für Leute, die nicht Mitglied sind."),
        ("There is no aid until they agree.", "Es gibt keine Hilfe, solange sie sich nicht einigen."),
        ("Yesterday Rep. Diehl left the hall.", "Gestern verließ der Abgeordnete Diehl den Saal."),
        ("He flew from Vienna to Geneva.", "Er flog von Wien nach Genf."),
        ("THE MEETING WAS POSTPONED UNTIL THE SUMMER", "DIE SITZUNG WURDE AUF DEN SOMMER VERSCHOBEN"),
        ("", ""),
    ],
)
def test_correct_translation_has_no_error(source, translation):
    assert find_error_types(create_suite(), source, translation) == []


@pytest.mark.parametrize(
    ("language", "source", "correct", "name"),
    [
        (
            "de",
            "Die Mannschaft fliegt morgen über Südafrika nach Hause.",
            "The team flies home via {} tomorrow.",
            "South Africa",
        ),
        ("de", "Gestern hat Rakoczy das Gesetz unterzeichnet.", "Yesterday {} signed the law.", "Rakoczy"),
        ("hi", "टीम कल जर्मनी से लौटेगी।", "The team will return from {} tomorrow.", "Germany"),
    ],
)
def test_a_dropped_name_is_found_where_capitals_do_not_mark_names(language, source, correct, name):
    suite = create_suite(language, "en")
    assert "name" in find_error_types(suite, source, correct.format(""))
    assert find_error_types(suite, source, correct.format(name)) == []


def test_preamble_is_a_hallucination():
    assert find_error_types(create_suite(), SOURCE, f"Hier ist die Übersetzung: {CORRECT}") == ["hallucination"]


def test_copied_misspelling_of_a_name_is_not_critical():
    translation = CORRECT.replace("Johnson", "Jhonsno")
    assert find_error_types(create_suite(), SOURCE, translation, noisy_words=("Jhonsno",)) == ["leaked_noise"]


def test_scores_do_not_depend_on_the_batch():
    examples = [TranslationExample(SOURCE, translation) for translation in (CORRECT, *ERRORS.values())]
    batch_suite, single_suite = create_suite.__wrapped__(), create_suite.__wrapped__()
    for example, detections in zip(examples, batch_suite.screen_errors(examples), strict=True):
        expected = [detection.score for detection in single_suite.screen_errors([example])[0].values()]
        assert [detection.score for detection in detections.values()] == expected


def test_verdict_does_not_come_from_the_screening_encoder():
    examples = [TranslationExample(SOURCE, ERRORS["omission"])]
    [screened], [confirmed] = create_suite().screen_errors(examples), create_suite().detect_errors(examples)
    assert screened["omission"].score != pytest.approx(confirmed["omission"].score)


def test_suite_works_without_the_confirmation_models(monkeypatch):
    screening_name = model_set.ENCODERS[model_set.SCREENING_ENCODER].name
    monkeypatch.setattr(model_set, "is_model_available", lambda name: name == screening_name)
    suite = create_suite.__wrapped__()
    assert "hallucination" in find_error_types(suite, SOURCE, ERRORS["hallucination"])
    assert suite.get_signature()["confirmation_encoder"] == "none"
    assert suite.get_signature()["negation_model"] == "none"


def test_non_commercial_model_is_used_only_on_request():
    assert create_suite().get_signature()["negation_model"] == "none"
    assert create_suite(negation_model="mdeberta").get_signature()["negation_model"] == model_set.NLI_MODEL


def test_unsupported_language_is_not_judged_by_models():
    suite = create_suite("en", "yo")
    assert "yo" in suite.unjudged_types["name"]
    assert "omission" in suite.error_types
    assert suite.get_signature()["models"] == "none"


def test_limits_of_the_meaning_check_are_stated():
    assert "--judge" in create_suite().unjudged_types["mistranslation"]
    assert create_suite().limited_types == {}
    assert list(create_suite("en", "yo").limited_types) == ["omission", "hallucination"]


def test_confirmation_encoder_is_not_loaded_for_a_correct_row():
    suite = create_suite.__wrapped__()
    assert find_error_types(suite, "The train is late today.", "Der Zug hat heute Verspätung.") == []
    assert [key for key, aligner in suite.context.models.aligners.items() if aligner.cache] == ["minilm"]


@pytest.mark.parametrize(
    ("error_type", "language", "source", "correct", "wrong"),
    [
        ("negation", "de", "The bridge is unsafe.", "Die Brücke ist gefährlich.", "Die Brücke ist sicher."),
        ("negation", "fr", "The plan is possible.", "Le plan est faisable.", "Le plan est impossible."),
        (
            "negation",
            "de",
            "She refused to sign the contract.",
            "Sie unterschrieb den Vertrag nicht.",
            "Sie unterschrieb den Vertrag.",
        ),
        (
            "omission",
            "es",
            "Sorry. The shop is closed on Mondays.",
            "Lo siento, la tienda cierra los lunes.",
            "La tienda cierra los lunes.",
        ),
        (
            "untranslated",
            "ru",
            "She opened the drawer quickly.",
            "Она быстро открыла ящик.",
            "Она быстро открыла drawer.",
        ),
        ("untranslated", "de", "We watched the whole show.", "Wir sahen die ganze Show.", "Wir sahen die whole Show."),
    ],
)
def test_small_error_is_told_from_its_correct_twin(error_type, language, source, correct, wrong):
    suite = create_suite("en", language)
    assert error_type in find_error_types(suite, source, wrong)
    assert find_error_types(suite, source, correct) == []


def test_error_is_located_in_its_sentence_of_a_paragraph():
    source = "We arrived at noon. The museum was open. Then everyone went home."
    translation = "Wir kamen mittags an. Das Museum war nicht geöffnet. Dann gingen alle nach Hause."
    [detections] = create_suite().detect_errors([TranslationExample(source, translation)])
    assert translation[slice(*detections["negation"].target_span)] == "nicht"


@pytest.mark.parametrize(
    ("language", "template", "renderings"),
    [
        ("de", "Wir sprechen über die {} der Stadt.", ("Zukunft", "Perspektiven", "futrue", "Fluchtmann")),
        ("fr", "Nous parlons de {} de la ville.", ("l'avenir", "la destinée", "la futrue", "la fourrure")),
    ],
)
def test_unrelated_rendering_of_a_mistyped_word_is_a_mistranslation(language, template, renderings):
    clean = TranslationExample("We are talking about the future of the city.", template.format(renderings[0]))
    edits = (Edit(25, 31, "future", "futrue"),)
    examples = [
        create_attack_example(clean, edits, Translation(template.format(word)), "en", word_swaps=False)
        for word in renderings
    ]
    detections = [row["mistranslation"] for row in create_suite("en", language).detect_errors(examples)]
    assert [detection.is_error for detection in detections] == [False, False, False, True]
    assert (detections[-1].missing, detections[-1].is_new, detections[-1].tier) == (("future",), True, "model")
