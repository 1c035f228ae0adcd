import pytest

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.corpus.reading import read_corpus, read_declared_languages


def format_tmx(*units, prolog=""):
    body = "".join(
        "<tu>" + "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in unit.items()) + "</tu>\n"
        for unit in units
    )
    return f'{prolog}<tmx version="1.4"><header srclang="en-US"/><body>{body}</body></tmx>'


TMX = format_tmx({"fr": "un", "de-DE": "eins", "EN-US": "one"}, {"en-US": "two", "fr": "deux"}, {"fr": "trois"})
XLIFF_1 = """<?xml version="1.0"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en" target-language="de"><body><group>
  <trans-unit id="1"><source>Press <g id="1">OK</g><x id="2"/> &amp; go</source>
    <target><mrk mtype="seg"><g id="1">OK</g> <!-- note -->drücken</mrk></target>
    <alt-trans><source>other</source><target>andere</target></alt-trans></trans-unit>
  <trans-unit id="2"><source>
      Two
      lines
    </source><target state="needs-translation">Two lines</target></trans-unit>
  <trans-unit id="3" xml:space="preserve"><source><![CDATA[<b>a</b>\n  b]]></source></trans-unit>
</group><group translate="no"><trans-unit id="4"><source>ID_4</source></trans-unit></group></body></file></xliff>"""
XLIFF_2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en-US" trgLang="de">
<file id="f"><unit id="1"><notes><note>A note</note></notes>
  <segment><source><pc id="1">Hi</pc> <ph id="2"/></source><target>Hallo<cp hex="0007"/></target></segment>
  <ignorable><source> </source></ignorable>
  <segment><source>Bye</source><target>Tschüss</target></segment>
</unit></file></xliff>"""
WMT = """<dataset id="test"><collection>
<doc id="1"><src lang="en"><p><seg id="1">one</seg><seg id="2">two</seg></p></src>
  <ref lang="de" translator="A"><p><seg id="2">zwei</seg><seg id="1">eins</seg></p></ref>
  <ref lang="de" translator="B"><p><seg id="1">ein</seg><seg id="2">zwo</seg></p></ref>
  <hyp lang="de" system="S"><p><seg id="1">1</seg></p></hyp></doc>
<doc id="2" testsuite="extra"><src lang="en"><p><seg id="1">extra</seg></p></src></doc>
<doc id="3"><src lang="de"><p><seg id="1">drei</seg></p></src><ref lang="en"><p><seg id="1">three</seg></p></ref></doc>
</collection></dataset>"""
PO = r"""# A comment
#, fuzzy
msgid ""
msgstr "Language: de_DE\nPO-Revision-Date: \nPlural-Forms: nplurals=2; plural=(n != 1);\n"

msgctxt "verb"
msgid "Open"
msgstr "Öffnen"

msgctxt "state"
msgid "Open"
msgstr "Offen"

#, fuzzy
#| msgid "Sage"
msgid "Save"
msgstr "Salbei"

#, fuzzy
#~| msgid "Older"
#~ msgid "Old"
#~ msgstr "Alt"

msgid "%d \"file\""
msgid_plural ""
"%d files\n"
msgstr[0] "%d Datei"
msgstr[1] "%d Dateien\n"
"""


def format_sgm(root, *texts, document_id="d"):
    segments = "".join(f"<seg id={index}>{text}</seg>\n" for index, text in enumerate(texts, 1))
    return f'<{root} setid="test">\n<DOC docid="{document_id}">\n<p>\n{segments}</p>\n</DOC>\n</{root}>\n'


def test_tmx_gives_the_requested_languages(read_files):
    assert read_files({"a.tmx.gz": TMX}) == [("one", "eins"), ("two", "")]
    assert read_files({"a.xml": TMX}, "fr", "en") == [("un", "one"), ("deux", "two"), ("trois", "")]
    assert read_files({"a.tmx": TMX}, None, None, reference_column="none", limit=2) == [("one",), ("two",)]


def test_tmx_keeps_native_code_and_honours_its_encoding(read_files):
    unit = {"en": '<bpt i="1">&lt;b></bpt>café<ept i="1">&lt;/b></ept> <ph x="1"/>'}
    content = format_tmx(unit, prolog='<?xml version="1.0" encoding="UTF-16"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">')
    assert read_files({"a.tmx": content.encode("utf-16")}) == [('<b>café</b> <ph x="1"/>',)]


def test_entities_are_not_expanded(read_files):
    prolog = '<!DOCTYPE tmx [<!ENTITY name "expanded"><!ENTITY file SYSTEM "other.txt">]>'
    files = {"a.tmx": format_tmx({"en": "a &name; &file; b"}, prolog=prolog), "other.txt": "included"}
    assert read_files(files) == [("a &name; &file; b",)]


def test_xliff_1_keeps_inline_tags(read_files):
    assert read_files({"a.xlf": XLIFF_1}) == [
        ('Press <g id="1">OK</g><x id="2"/> & go', '<g id="1">OK</g> drücken'),
        ("Two lines", ""),
        ("<b>a</b>\n  b", ""),
    ]


def test_xliff_2_gives_a_row_for_each_segment(read_files):
    assert read_files({"a.xliff": XLIFF_2}) == [('<pc id="1">Hi</pc> <ph id="2"/>', "Hallo\a"), ("Bye", "Tschüss")]


def test_wmt_xml_gives_every_reference_of_the_requested_direction(read_files):
    assert read_files({"a.xml": WMT}) == [("one", "eins", "ein"), ("two", "zwei", "zwo")]
    assert read_files({"a.xml": WMT}, "de", "en") == [("drei", "three")]


def test_po_gives_plurals_and_omits_fuzzy_and_obsolete_translations(read_files):
    assert read_files({"a.po": PO}) == [
        ("Open", "Öffnen"),
        ("Open", "Offen"),
        ("Save", ""),
        ('%d "file"', "%d Datei"),
        ("%d files\n", "%d Dateien\n"),
    ]


@pytest.mark.parametrize(
    ("rule", "forms", "expected"), [("0", "x", "xx"), ("n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : 3", "wxyz", "xz")]
)
def test_po_plural_forms_follow_the_header(read_files, rule, forms, expected):
    content = (
        f'msgid ""\nmsgstr "Plural-Forms: nplurals={len(forms)}; plural={rule};\\n"\nmsgid "a"\nmsgid_plural "b"\n'
    )
    content += "".join(f'msgstr[{index}] "{form}"\n' for index, form in enumerate(forms))
    assert read_files({"a.po": content}) == list(zip("ab", expected, strict=True))


def test_po_template_has_no_references(read_files):
    content = 'msgid ""\nmsgstr "Language: \\nContent-Type: text/plain; charset=CHARSET\\n"\nmsgid "a"\nmsgstr ""\n'
    assert read_files({"a.pot": content}) == [("a",)]


def read_checked_pairs(path, tgt_lang="de"):
    return list(read_corpus(DataConfig(data=path), "en", tgt_lang, target_names=["translation"]))


def test_check_reads_every_plural_form_and_fuzzy_translation(write_files):
    header = r"Language: ru_RU.KOI8-R\nPO-Revision-Date: 2024-03-01T10:00Z\nContent-Type: text/plain; charset=KOI8-R\n"
    header += r"Plural-Forms: nplurals=3; plural=n%10==1 ? 0 : n%10<5 ? 1 : 2;\n"
    content = f"""msgid "" msgstr "{header}"
#, c-format
msgctxt "list" msgid "One file" msgid_plural "%d files" msgstr[0] "%d файл" msgstr[1] "%d файла"
#, fuzzy
msgid "Yes" msgstr "\\344\\xc1"
msgid "No" msgstr ""
"""
    write_files({"a.po": content.encode("koi8-r")})
    pairs = read_checked_pairs("a.po", "ru")
    assert [(pair.unit_id, pair.source, *pair.references, pair.metadata.is_untranslated) for pair in pairs] == [
        ("list[0]", "%d files", "%d файл", False),
        ("list[1]", "%d files", "%d файла", False),
        ("list[2]", "%d files", "", False),
        ("Yes", "Yes", "Да", False),
        ("No", "No", "", True),
    ]
    assert (pairs[0].metadata.format, pairs[0].file) == ("c", "a.po")
    assert read_declared_languages(DataConfig(data="a.po")) == ("en", "ru-RU")


TRADOS = """<xliff xmlns:sdl="urn:sdl"><file source-language="en" target-language="de">
<header><reference><internal-file>%s</internal-file></reference></header><body>
<trans-unit id="a"><source>Go. Stop. Wait.</source>
  <seg-source><g id="1"><mrk mtype="seg" mid="1">Go.</mrk></g> <mrk mtype="seg" mid="2">Stop.</mrk></seg-source>
  <target><mrk mtype="seg" mid="2">Stop.</mrk>
    <mrk mtype="seg" mid="1"><mrk mtype="x-sdl-deleted">Los</mrk>Geh.</mrk></target>
  <sdl:seg-defs><sdl:seg id="1" conf="Translated"/><sdl:seg id="2"/></sdl:seg-defs></trans-unit>
</body></file><file original="b.rtf" source-language="en" target-language="de"><body>
<trans-unit id="a" maxwidth="9" size-unit="char">
  <source><ph id="1">\\par </ph><mrk mtype="protected">Acme</mrk></source>
  <target state="new"><ph id="1"/>Akme</target></trans-unit>
</body></file></xliff>"""


def test_xliff_gives_segments_with_ids_limits_and_protected_marks(write_files):
    write_files({"a.sdlxliff": TRADOS % ("A" * 11_000_000)})
    pairs = read_checked_pairs("a.sdlxliff")
    assert [(pair.unit_id, pair.file, pair.source, *pair.references, pair.metadata.max_length) for pair in pairs] == [
        ("a:1", "a.sdlxliff", "Go.", "Geh.", None),
        ("a:2", "a.sdlxliff", "Stop.", "", None),
        ("a", "a.sdlxliff#b.rtf", '<ph id="1"/><mrk translate="no">Acme</mrk>', '<ph id="1"/>Akme', 9),
    ]
    assert read_declared_languages(DataConfig(data="a.sdlxliff")) == ("en", "de")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Key,en,de\nhome,a,b\n"),
        ("a.jsonl", '{"id": "home", "translation": {"en": "a", "de": "b"}}'),
        ("a.json", '{"en": {"home": "a"}, "de": {"home": "b"}}'),
        ("a.tmx", format_tmx({"en": "a", "de": "b"}).replace("<tu>", '<tu tuid="home">')),
    ],
)
def test_rows_carry_their_id_and_file(write_files, name, content):
    write_files({name: content})
    [pair] = read_checked_pairs(name)
    assert (pair.source, pair.references, pair.unit_id, pair.file) == ("a", ("b",), "home", name)


def test_sgm_files_are_aligned_by_segment(read_files):
    files = {"s": format_sgm("srcset", "AT&T <b>a</b> < b", "&quot;c&quot;&copy=1"), "r": format_sgm("refset", "x", "")}
    assert read_files(files, source="s", reference="r") == [("AT&T <b>a</b> < b", "x"), ('"c"&copy=1', "")]


def test_sgm_files_in_different_order_are_refused(read_files):
    files = {"s": format_sgm("srcset", "a"), "r": format_sgm("refset", "b", document_id="e")}
    with pytest.raises(InputError, match="segment 1 of document d and segment 1 of document e"):
        read_files(files, source="s", reference="r")


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.tmx", TMX, {"tgt_lang": "ja", "limit": 1}, "no text in ja; its languages are"),
        ("a.tmx", TMX, {"src_lang": "ja"}, "no text in ja"),
        ("a.tmx", TMX, {"tgt_lang": None}, "select one with --tgt-lang"),
        ("a.tmx", TMX, {"source_column": 1}, "languages, not columns"),
        ("a.tmx", format_tmx({"en": "a", "de-AT": "b", "de-CH": "c"}), {}, "de matches de-AT and de-CH"),
        ("a.tmx", TMX[:-20], {}, "not well-formed XML"),
        ("a.tmx", format_tmx({"en": "<hi>" * 5000 + "</hi>" * 5000}), {}, "limit of 100 levels"),
        ("a.tmx", "", {}, "not well-formed XML"),
        ("a.tmx", TMX, {"encoding": "unknown"}, "unknown --encoding"),
        ("a.xlf", XLIFF_2, {"tgt_lang": "fr"}, "no text in fr"),
        ("a.xml", "<menu/>", {}, "root <menu>"),
        ("a.po", PO, {"tgt_lang": "fr"}, "no text in fr; its languages are de_DE"),
        ("a.po", 'msgid "a"\nmsgstr "b\n', {}, "line 2 is not a comment or a quoted string"),
        ("a.po", "Hello.\n", {}, "not a valid PO file"),
        ("a.sgm", "<seg id=1>a\n<seg id=2>b</seg>", {}, "segment 1 of document None has no </seg>"),
        ("a.sgm", "<seg id=1>a", {}, "has no </seg>"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_ambiguous_or_broken_file_names_its_cause(read_files, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read_files({name: content}, **options)
