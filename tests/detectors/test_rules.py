"""The detectors that need no model."""

import subprocess
import sys
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textattack_nmt.core.config.detection import ERROR_TYPES, DetectorConfig
from textattack_nmt.core.records import Detection, LanguagePair, TranslationExample
from textattack_nmt.detectors.suite import DETECTORS, create_detector_suite

GLOSSARY = (
    ("account", "Konto"),
    ("savings account", "Sparbuch"),
    ("book", "Buch"),
    ("file", "Datei"),
    ("file", "Akte"),
)
REPORT = "The committee published its report on the state of the railways after a long delay."
BERICHT = "Der Ausschuss veröffentlichte seinen Bericht über den Zustand der Eisenbahn mit großer Verspätung."


@cache
def create_suite(languages):
    return create_detector_suite(
        LanguagePair(*languages.split("-")), DetectorConfig(), glossary=GLOSSARY, use_models=False
    )


def find_errors(languages, source, translation, **fields):
    [detections] = create_suite(languages).detect_errors([TranslationExample(source, translation, **fields)])
    return {error_type: detection for error_type, detection in detections.items() if detection.is_error}


# The type, the languages, the source, the translation, and the text of the source span and of the target span.
ERRORS = [
    ("number", "en-de", "At least 384 people died.", "Mindestens 348 Menschen starben.", "384", "348"),
    ("number", "en-de", "At least 384 people died.", "Viele Menschen starben.", "384", None),
    ("number", "en-de", "Many people died.", "Es starben 384 Menschen.", None, "384"),
    ("number", "en-de", "It costs 1.5 euros.", "Es kostet 15 Euro.", "1.5", "15"),
    ("number", "en-de", "It has 5,000 seats.", "Es hat 5 Sitze.", "5,000", "5"),
    ("number", "en-de", "It has 5,000 seats.", "Es hat 5.000.000 Sitze.", "5,000", "5.000.000"),
    ("number", "en-de", "It has 2.5 stars.", "Es hat 5,2 Sterne.", "2.5", "5,2"),
    ("number", "en-de", "They owe 3 billion.", "Sie schulden 3 Billionen.", "3 billion", "3 Billionen"),
    ("number", "en-de", "Six men came.", "Sechzehn Männer kamen.", "Six", "Sechzehn"),
    ("number", "en-de", "We walked 12 miles.", "Wir gingen 12 Kilometer.", "12 miles", "12 Kilometer"),
    ("number", "en-de", "It costs $40.", "Es kostet 40 Euro.", "$40", "40 Euro"),
    ("number", "en-de", "We have 8 rooms.", "Wir haben 20 Zimmer.", "8", "20"),
    ("number", "en-de", "He left on Monday.", "Er ging am Freitag.", "Monday", "Freitag"),
    ("number", "en-de", "He left on 5 March.", "Er ging am 5. Mai.", "March", "Mai"),
    ("number", "en-zh", "It has 1.5 million users.", "它有15万用户。", "1.5 million", "15万"),
    ("number", "zh-en", "八个人来了。", "Five people came.", "八", "Five"),
    ("number", "en-sw", "It was built in 1979.", "Ilijengwa mwaka 1997.", "1979", "1997"),
    ("placeholder", "en-de", "Hello, {name}!", "Hallo, {Name}!", "{name}", "{Name}"),
    ("placeholder", "en-de", "Press <b>Save</b>.", "Drücke Speichern.", "<b>", None),
    ("placeholder", "en-de", "Press <b>Save</b>.", "Drücke </b>Speichern<b>.", None, "</b>"),
    ("placeholder", "en-de", "Copy %s to %s.", "Kopiere %s.", "%s", None),
    ("placeholder", "en-de", "See https://a.example/x now.", "Siehe https://a.example/xy hier.",
     "https://a.example/x", "https://a.example/xy"),
    ("omission", "en-de", REPORT, "", REPORT, None),
    ("omission", "en-de", REPORT, "Der Ausschuss.", REPORT, "Der Ausschuss."),
    ("hallucination", "en-de", REPORT, f"Hier ist die Übersetzung: {BERICHT}", None, "Hier ist die Übersetzung:"),
    ("repetition", "en-de", "It is very good.", "Es ist gut gut gut gut.", None, "gut gut gut gut"),
    ("repetition", "en-de", "It is very good.", "Es ist sehr gutututututututututut.", None, "utututututututututut"),
    ("repetition", "en-zh", "It is very good.", "这很好很好很好很好很好。", None, "很好很好很好很好很好"),
    ("untranslated", "en-de", *["Runaway Horse Chases Farmer to Market"] * 4),
    ("untranslated", "en-de", REPORT, REPORT, REPORT[:-1], REPORT[:-1]),
    ("untranslated", "en-de", REPORT, REPORT.upper(), REPORT[:-1], REPORT.upper()[:-1]),
    ("untranslated", "en-de", REPORT.upper(), REPORT.upper(), REPORT.upper()[:-1], REPORT.upper()[:-1]),
    ("untranslated", "zh-en", "委员会发表了报告。", "委员会发表了报告。", "委员会发表了报告", "委员会发表了报告"),
    ("untranslated", "en-de", "We are very glad to see you.", "Nous sommes très heureux de vous voir.",
     None, "Nous sommes très heureux de vous voir."),
    ("glossary", "en-de", "Close both accounts.", "Schließe beide Zugänge.", "accounts", None),
    ("glossary", "en-de", "Open a savings account.", "Eröffne ein Konto.", "savings account", None),
]  # fmt: skip
CORRECT = [
    ("en-ru", "{n, plural, one {# day} other {# days}}",
     "{n, plural, one {# день} few {# дня} many {# дней} other {# дня}}"),
    ("en-de", REPORT, BERICHT),
    ("en-de", "It costs 1,234.50 euros.", "Es kostet 1.234,50 Euro."),
    ("en-fr", "It has 12,000 seats.", "Il compte 12 000 places."),
    ("en-de", "Twenty-one men came.", "Es kamen 21 Männer."),
    ("en-de", "We saw 250 birds.", "Wir sahen zweihundertfünfzig Vögel."),
    ("en-de", "We saw two hundred and fifty birds.", "Wir sahen 250 Vögel."),
    ("en-fr", "She is 97.", "Elle a quatre-vingt-dix-sept ans."),
    ("en-de", "A 3-year-old boy won.", "Ein dreijähriger Junge gewann."),
    ("en-de", "She came 3rd.", "Sie wurde Dritte."),
    ("en-de", "It starts at 8 p.m.", "Es beginnt um 20:00 Uhr."),
    ("en-fr", "It starts at 8:30 pm.", "Cela commence à 20h30."),
    ("en-de", "We walked 100 miles.", "Wir gingen 160 Kilometer."),
    ("en-de", "Expect 2 to 3 inches.", "Erwartet werden 5 bis 7,5 Zentimeter."),
    ("en-de", "It was 86 degrees Fahrenheit.", "Es waren 30 Grad Celsius."),
    ("en-de", "It took 48 hours.", "Es dauerte zwei Tage."),
    ("en-de", "It cost £5m.", "Es kostete 5 Millionen Pfund."),
    ("en-es", "They owe 3 billion.", "Deben 3000 millones."),
    ("en-es", "They owe 3 billion.", "Deben tres mil millones."),
    ("en-de", "Half a million came.", "Es kamen 500.000."),
    ("en-de", "He left on March 5, 2018.", "Er ging am 05.03.2018."),
    ("en-de", "It was the 1970s.", "Es waren die 70er Jahre."),
    ("en-ja", "It has 350 million users.", "利用者は3億5000万人です。"),
    ("en-zh", "He left on Oct. 2.", "他于10月2日离开。"),
    ("ja-en", "平成30年に完成した。", "It was finished in 2018."),
    ("hi-en", "वहाँ २५ लाख लोग हैं।", "There are 2.5 million people."),
    ("fr-en", "Le XIXe siècle fut long.", "The 19th century was long."),
    ("en-ru", "He spoke with 5 men.", "Он говорил с пятью мужчинами."),
    ("en-de", "Copy %s to %d.", "Nach %2$d kopiere %1$s."),
    ("en-de", '<img alt="A cat"> Look!', '<img alt="Eine Katze"> Schau!'),
    ("en-de", "No, no, no, no!", "Nein, nein, nein, nein!"),
    ("en-de", "Manchester United Football Club", "Manchester United Football Club"),
    ("en-de", "FLOW_START_INTERVIEW", "FLOW_START_INTERVIEW"),
    ("en-de", 'She sang "all you need is love and peace" there.',
     "Sie sang dort gestern Abend „all you need is love and peace“."),
    ("en-de", "Close both accounts.", "Schließe beide Konten."),
    ("en-de", "Read the books in the file.", "Lies die Bücher in der Personalakte."),
    ("en-de", "The accountant left.", "Der Prüfer ging."),
]  # fmt: skip


@pytest.mark.parametrize(("error_type", "languages", "source", "translation", "source_text", "target_text"), ERRORS)
def test_error_is_found_with_its_spans(error_type, languages, source, translation, source_text, target_text):
    error = find_errors(languages, source, translation)[error_type]
    assert (error.source_span and source[slice(*error.source_span)]) == source_text
    assert (error.target_span and translation[slice(*error.target_span)]) == target_text
    assert error.message.endswith(".")


@pytest.mark.parametrize(("languages", "source", "translation"), CORRECT)
def test_correct_translation_has_no_error(languages, source, translation):
    assert find_errors(languages, source, translation) == {}


def test_a_loop_is_quoted_as_a_whole_word():
    errors = find_errors("en-de", "It is a magazine.", "Von dem deutschen" + " Magazin" * 30)
    assert "“Magazin”" in errors["repetition"].message


@given(st.text("abcdef", min_size=1, max_size=12), st.integers(0, 25))
def test_a_loop_inside_a_word_is_found_at_any_offset(unit, offset):
    translation = "GHIJKLMNOPQRSTUVWXYZ01234"[:offset] + unit * max(5, -(-16 // len(unit)))
    assert "repetition" in find_errors("en-de", "It is a magazine.", translation)


def test_truncated_translation_is_an_omission():
    assert list(find_errors("en-de", REPORT, BERICHT, is_truncated=True)) == ["omission"]


def test_copied_misspelling_is_leaked_noise():
    errors = find_errors("en-de", "The future is near.", "Die Futuee ist nah.", noisy_words=("futuee",))
    assert list(errors) == ["leaked_noise"]
    assert errors["leaked_noise"].source_span == (4, 10)
    assert errors["leaked_noise"].target_span == (4, 10)


def test_corrected_misspelling_is_not_leaked_noise():
    assert find_errors("en-de", "Ask Johnson.", "Frag Johnson.", noisy_words=("Johnso",)) == {}


@given(st.integers(2, 10**9), st.integers(2, 10**9))
def test_grouped_integers_match_only_if_equal(first, second):
    source = f"We counted {first:,} birds."
    assert "number" not in find_errors("en-de", source, f"Wir zählten {first:_} Vögel.".replace("_", "."))
    is_same = first == second or (min(first, second) == max(first, second) % 100 and 1000 <= max(first, second) <= 2100)
    assert ("number" in find_errors("en-de", source, f"Wir zählten {second} Vögel.")) != is_same


FRAGMENTS = st.sampled_from([*" .,:-1٣万三点½İß<>&{}%$\n“", "two", "million", "<b>", "000", "half", " ft ", "May"])
TEXTS = st.text(max_size=30) | st.lists(FRAGMENTS, max_size=25).map("".join)


@given(st.sampled_from(["en-de", "zh-en", "en-ja", "sw-yo"]), TEXTS, TEXTS)
def test_any_text_gives_bounded_scores_and_spans(languages, source, translation):
    suite = create_suite(languages)
    [detections] = suite.detect_errors([TranslationExample(source, translation, noisy_words=(translation[:5],))])
    assert tuple(detections) == suite.error_types
    for detection in detections.values():
        assert 0 <= detection.score <= 1
        assert detection.is_error == (detection.score >= 0.5)
        for span, text in ((detection.source_span, source), (detection.target_span, translation)):
            assert span is None or 0 <= span[0] <= span[1] <= len(text)


def test_every_type_is_judged_or_has_a_reason():
    suite = create_detector_suite(LanguagePair("en", "de"), DetectorConfig(), use_models=False)
    assert tuple(DETECTORS) == ERROR_TYPES
    assert list(suite.unjudged_types) == ["name", "negation", "mistranslation", "glossary"]
    assert {*suite.error_types, *suite.unjudged_types} == {*ERROR_TYPES}
    assert suite.get_signature()["models"] == "none"


def test_extra_detector_adds_its_type():
    class ShoutingDetector:
        def detect_errors(self, examples):
            return [Detection("shouting", float(e.translation.isupper()), e.translation.isupper()) for e in examples]

    suite = create_detector_suite(
        LanguagePair("en", "de"), DetectorConfig(), use_models=False, extra_detectors=[ShoutingDetector()]
    )
    assert suite.error_types[-1] == "shouting"
    assert suite.screen_errors([TranslationExample("Hello", "HALLO")])[0]["shouting"].is_error


def test_rules_do_not_import_torch():
    script = """
import sys
from textattack_nmt.detectors.suite import *
suite = create_detector_suite(LanguagePair("en", "de"), DetectorConfig(), use_models=False)
suite.detect_errors([TranslationExample("We saw 3 birds there.", "Wir sahen dort 4 Vögel.")])
suite.get_signature()
print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_copied_misspelling_of_a_number_word_is_not_critical():
    errors = find_errors("en-de", "He made eight changes.", "Er machte egiht Wechsel.", noisy_words=("egiht",))
    assert list(errors) == ["leaked_noise"]


@pytest.mark.parametrize(("digits", "expected"), [("120", ["leaked_noise"]), ("12", ["number", "leaked_noise"])])
def test_copied_misspelling_of_a_scale_word_is_critical_only_with_other_digits(digits, expected):
    errors = find_errors("en-de", "It costs 120 million.", f"Es kostet {digits} Miluion.", noisy_words=("miluion",))
    assert list(errors) == expected
