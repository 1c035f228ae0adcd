import pytest

from textattack_nmt.core.records import LanguagePair, TranslationExample
from textattack_nmt.detectors.base import DetectorContext
from textattack_nmt.detectors.rules.glossary import GlossaryDetector


def find_missing_terms(languages, entry, source, translation):
    detector = GlossaryDetector(DetectorContext(LanguagePair(*languages.split("-")), (tuple(entry.split("=")),)))
    return detector.detect_errors([TranslationExample(source, translation)])[0].missing


@pytest.mark.parametrize(
    ("languages", "entry", "source", "correct", "incorrect"),
    [
        ("en-de", "policy=Richtlinie", "Read the policies.", "Lies die Richtlinien.", "Lies die Regeln."),
        ("en-de", "box=Feld", "Tick both boxes.", "Markiere beide Felder.", "Markiere beide Kästen."),
        ("en-de", "app=Anwendung", "Close all apps.", "Schließe alle Anwendungen.", "Schließe alle Programme."),
        ("en-de", "account=Konto", "Two accounts", "Zwei Benutzerkonten", "Zwei Kontakte"),
        ("en-de", "account=Konto", "THE ACCOUNT", "DAS KONTO", "DER KONTAKT"),
        ("en-de", "sign in=anmelden", "Sign in first.", "Melden Sie sich zuerst an.", "Melden Sie sich zuerst ab."),
        ("en-de", "sign in=anmelden", "You signed in.", "Sie sind angemeldet.", "Sie sind eingeloggt."),
        ("en-de", "IT=EDV", "Ask IT.", "Frag die EDV.", "Frag die Technik."),
        ("en-de", "API=Schnittstelle", "Two APIs", "Zwei Schnittstellen", "Zwei Zugänge"),
        ("en-es", "sign in=iniciar sesión", "Sign in.", "Inicie la sesión.", "Acceda."),
        ("en-ru", "folder=папка", "No folders", "Нет папок", "Нет каталогов"),
        ("de-en", "Konto=account", "Zwei Konten", "Two accounts", "Two profiles"),
        ("en-zh", "file=文件", "Open files", "打开文件", "打开文档和附件"),
    ],
)
def test_terms_match_by_lemma(languages, entry, source, correct, incorrect):
    assert find_missing_terms(languages, entry, source, correct) == ()
    assert find_missing_terms(languages, entry, source, incorrect) == (entry.partition("=")[0],)


@pytest.mark.parametrize(
    ("entry", "source"),
    [
        ("IT=EDV", "Open it."),
        ("IT=EDV", "OPEN IT."),
        (".NET=.NET", "The net price"),
        ("report=Bericht", "He reported."),
    ],
)
def test_other_words_are_no_terms(entry, source):
    assert find_missing_terms("en-de", entry, source, "Etwas anderes.") == ()
