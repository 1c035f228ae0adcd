import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_nmt.core.records import LanguagePair, TranslationExample, UnitMetadata
from textattack_nmt.detectors.base import DetectorContext
from textattack_nmt.detectors.rules.placeholder import PlaceholderDetector
from textattack_nmt.text.messages.printf import number_arguments

FILES = "{n, plural, one {# file} other {# files}}"
RUSSIAN_FILES = "{n, plural, one {# файл} few {# файла} many {# файлов} other {# файла}}"
FLUENT = "{ $n ->\n    [one] One tab\n   *[other] { $n } tabs\n}"
POLISH_FLUENT = "{ $n ->\n    [one] Jedna karta\n    [few] { $n } karty\n   *[many] { $n } kart\n}"
STATUS = "{s, select, on {Active} off {Paused} other {Unknown}}"
NESTED = "{g, select, female {{n, plural, one {her # cat} other {her # cats}}} other {{n, plural, other {# cats}}}}"

# The target language, the source, a correct translation, and a replacement that breaks it.
TWINS = [
    ("de", "%s has %d files", "%2$d Dateien hat %1$s", ("%2$d Dateien hat %1$s", "%d Dateien hat %s")),
    ("de", "%s to %s", "%2$s von %1$s", ("%1$s", "%s")),
    ("de", "%ld of %zu", "%ld von %zu", ("%ld", "%d")),
    ("de", "%.2f km", "%.1f km", ("%.1f", "%,2f")),
    ("de", "%*d items", "%2$*1$d Elemente", ("%2$*1$d", "%d")),
    ("de", "%d%% done", "%d %% fertig", ("%%", "%")),
    ("de", "Open %s", "%s öffnen", ("%s", "% s")),
    ("de", "%(n)d by %(user)s", "Von %(user)s: %(n)d", ("(n)d", "(n)s")),
    ("fr", "%@ sent %lld photos", "%2$lld photos de %1$@", ("%1$@", "%1$d")),
    ("fr", "%v failed on %q", "%[2]q : échec de %[1]v", ("%[1]v", "%[2]v")),
    ("fr", "Due on %1$tF, %2$,d left", "Encore %2$,d, pour le %1$tF", ("%1$tF", "%1$s")),
    ("tr", "Copy %1 to %2", "%2 içine %1 kopyala", ("%2", "%1")),
    ("de", "%b %e, %Y", "%e. %B %Y", ("%e. %B %Y", "Datum")),
    ("de", "%B: bad number %d", "%B: falsche Zahl %d", ("%d", "%s")),
    ("de", "{} of {}", "{1}, davon {0}", ("{1}", "{0}")),
    ("de", "Pay {price:.2f}", "Zahle {price:.2f}", (".2f", ",2f")),
    ("de", "Hello {name}", "Hallo { name }", ("}", "}}")),
    ("de", "On {d, date, short}", "Am {d,date,medium}", ("date", "Datum")),
    ("ru", FILES, RUSSIAN_FILES, ("many {# файлов} ", "")),
    ("ru", FILES, RUSSIAN_FILES, ("{# файл}", "{один файл}")),
    ("de", FILES, "{n, plural, one {eine Datei} other {{n} Dateien}}", ("one", "eins")),
    ("de", FILES, "{n, plural, =1 {eine Datei} other {# Dateien}}", ("{n,", "{anzahl,")),
    ("fr", FILES, "{n, plural, one {# fichier} other {# fichiers}}", ("s}}", "s}")),
    ("ja", FILES, "{n} 個のファイル", ("{n} ", "")),
    ("fr", "{n, plural, other {# by {user}}}", "{n, plural, other {# d''{user}}}", ("''", "'")),
    ("de", "{n, plural, =0 {None} other {#}}", "{n, plural, =0 {Keine} other {#}}", ("=0 {Keine} ", "")),
    ("de", "{n, plural, offset:1 other {# more}}", "{n, plural, offset:1 other {# mehr}}", ("offset:1", "")),
    ("de", "{a} has {n, plural, one {#} other {#}}", "{n, plural, one {{a} hat #} other {{a}: #}}", ("{a} hat", "")),
    ("de", "{n, selectordinal, one {#st} other {#th}}", "{n, selectordinal, other {#.}}", ("selectordinal", "plural")),
    ("de", STATUS, "{s, select, on {Aktiv} off {Pausiert} other {Unbekannt}}", ("off", "aus")),
    ("de", NESTED, NESTED.replace("cat", "Katze"), ("her # Katzes", "her Katzes")),
    ("pl", FLUENT, POLISH_FLUENT, ("*", "")),
    ("pl", FLUENT, POLISH_FLUENT, ("[few]", "[kilka]")),
    ("pl", FLUENT, POLISH_FLUENT, ("    [few] { $n } karty\n", "")),
    ("pl", FLUENT, POLISH_FLUENT, ("{ $n } karty", "karty")),
    ("pl", "About { -brand }", 'O { -brand(case: "loc") }', ("brand", "marka")),
    ("de", '<a href="/a" id=b>Go</a><br>', "<a id='b' href=\"/a\">Los</a><br/>", ("/a\"", "/b\"")),
    ("de", 'Hi <x id="A" equiv-text="{{ a }}"/>', 'Hallo <x id="A"/>', ('"A"', '"B"')),
    ("de", "Usage: copy <file>", "Aufruf: copy <Datei>", (" <Datei>", "")),
    ("de", "See [the _new_ guide](/guide).", "Siehe [die *neue* Anleitung](/guide).", ("](", "] (")),
    ("ja", "It is **required**.", "これは**必須**です。", ("**必須**", "** 必須 **")),
    ("de", "See [the guide][intro].", "Siehe [die Anleitung][intro].", ("intro", "Einführung")),
    ("de", "{0,choice,0#none|1#{0}}", "{0,choice,0#keine|1#{0}}", ("choice", "Wahl")),
    ("de", "# Getting started", "# Erste Schritte", ("# ", "")),
    ("es", "- [ ] Review it", "- [ ] Revisarlo", ("[ ] ", "")),
    ("de", "Now ~~$20~~ $15", "Jetzt ~~20 $~~ 15 $", ("$~~", "$")),
    ("de", "Raise maxRetries", "Erhöhe maxRetries", ("Retries", "Versuche")),
    ("es", "See src/utils/parse.py", "Vea src/utils/parse.py", ("utils", "utilidades")),
    ("nl", "Logs go to /tmp", "Logs gaan naar /tmp", ("tmp", "tijdelijk")),
    ("fr", "first_name is empty", "first_name est vide", ("_", " ")),
    ("sv", "Delete :count items?", "Ta bort :count objekt?", ("count", "antal")),
    ("de", "## Setup", "## Einrichtung", ("## ", "##")),
    ("fr", "Run `git add` first.", "Lancez d’abord « git add ».", ("add", "ajouter")),
    ("fr", "Run `git add` first.", "Lancez d’abord `git add`.", ("add`", "add")),
    ("es", "Pass -f or set API_KEY.", "Pase -f o defina API_KEY.", ("-f", "-F")),
    ("es", "Set API_KEY first.", "Defina API_KEY primero.", ("API_KEY", "CLAVE_API")),
    ("de", r"Open C:\Users\Public", r"Öffne C:\Users\Public", ("Users", "Benutzer")),
    ("de", "&Open R & D", "F & E ö&ffnen", ("&f", "f")),
    ("ja", "Save _As", "名前を付けて保存(_A)", ("(_A)", "")),
    ("de", "E_xit", "_Beenden", ("een", "e_en")),
    ("de", "Saved.\n", "Gespeichert.\n", ("\n", "")),
]  # fmt: skip


def detect_error(language, source, translation, metadata=None, source_language="en"):
    detector = PlaceholderDetector(DetectorContext(LanguagePair(source_language, language)))
    return detector.detect_error(TranslationExample(source, translation, metadata=metadata))


@pytest.mark.parametrize(("language", "source", "translation", "replacement"), TWINS)
def test_broken_message_is_flagged_and_its_twin_is_not(language, source, translation, replacement):
    assert detect_error(language, source, translation) is None
    error = detect_error(language, source, translation.replace(*replacement))
    assert error.is_error and (error.missing or error.added)


@pytest.mark.parametrize(
    ("languages", "source", "translation"),
    [
        ("en-de", "A 5% solution", "Eine 5%ige Lösung"),
        ("en-tr", "Up 1% to 2%", "%1 ile %2 arttı"),
        ("tr-en", "%1 arttı", "Up 1%"),
        ("en-de", "Use smb://server/file.", "Nutze smb://server/Datei."),
        ("en-de", "where column_name is:", "wobei Spaltenname Folgendes ist:"),
        ("en-de", "The caf&eacute; isn&#39;t open", "Das Café ist zu"),
        ("en-de", "R&D at AT&T", "Forschung bei AT&T"),
        ("en-de", "F**k that s**t", "Verdammt"),
        ("en-tr", "{g, select, male {He} female {She} other {They}} left", "O gitti"),
    ],
)
def test_prose_is_not_read_as_syntax(languages, source, translation):
    assert detect_error(languages[3:], source, translation, source_language=languages[:2]) is None


@pytest.mark.parametrize(
    ("source", "translation", "metadata", "is_error"),
    [
        ("Done", "100% fertig", UnitMetadata(format="c"), True),
        ("Use %d", "Nutze das", UnitMetadata(format="no-c"), False),
        ("Save", "Speichern", UnitMetadata(max_length=8), True),
        ("<b>Open</b>", "<b>Öffnen</b>", UnitMetadata(max_length=6), False),
        ("Open", "Öffnen", UnitMetadata(max_length=6, length_unit="byte"), True),
        ("Done", "Fertig\n", UnitMetadata(), True),
        ("One file", "%d Datei", UnitMetadata(other_source="%d files"), False),
        ("%d file", "Eine Datei", UnitMetadata(other_source="%d files", is_count_optional=True), False),
        ("%d file", "Eine Datei", UnitMetadata(other_source="%d files"), True),
        ("%(count)s in %(dir)s", "Eins in %(dir)s", UnitMetadata(other_source="", is_count_optional=True), False),
        ("%(count)s in %(dir)s", "%(count)s dort", UnitMetadata(other_source="", is_count_optional=True), True),
    ],
)
def test_metadata_of_the_unit_decides(source, translation, metadata, is_error):
    assert bool(detect_error("de", source, translation, metadata)) == is_error


def test_shared_message_cases(shared):
    kinds = ("format_string", "icu_syntax_translated", "markdown_broken", "inline_code_translated")
    rows = map(json.loads, (shared / "inputs/error-cases.jsonl").read_text("utf-8").splitlines())
    for row in (row for row in rows if row["kind"] in kinds):
        assert bool(detect_error(row["tgt_lang"], row["source"], row["translation"])) == (row["expected"] == "error")


def test_numbered_arguments_keep_their_format():
    assert number_arguments("%-5s has %.1f%% of %d") == "%1$-5s has %2$.1f%% of %3$d"


SYNTAX_TEXT = st.lists(
    st.sampled_from(
        [*"%{}$<>&#`_*[]()' \n1aé", "%s", "%1$", "%*d", "{n, plural, one {", "} other {", "}}", "{ $n ->\n*[a] ", "\n}",
         "<b>", "</b>", "](u)", FILES, FLUENT]
    ),
    max_size=12,
).map("".join)  # fmt: skip


@settings(max_examples=300, derandomize=True, deadline=None)
@given(SYNTAX_TEXT, SYNTAX_TEXT)
def test_any_text_is_judged_and_a_copy_is_intact(source, translation):
    if error := detect_error("ru", source, translation):
        for span, text in ((error.source_span, source), (error.target_span, translation)):
            assert span is None or 0 <= span[0] <= span[1] <= len(text)
    assert detect_error("ja", source, source) is None
