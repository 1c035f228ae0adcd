import json
import plistlib

import pytest

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.corpus.reading import read_corpus, read_declared_languages

# Each file has the keys "menu.open" and "hello", and the translation also has "old".
FILES = {
    "json": ('{"menu": {"open": "Open"}, "hello": "Hi \\"%s\\"", "size": 3}',
             '{"old": "Alt", "hello": "Grüße, \\"%s\\"", "menu.open": "No"}'),
    "arb": ('{"@@locale": "en", "menu.open": "Open", "hello": "Hi \\"%s\\"", "@hello": {"description": "A greeting"}}',
            '{"@@locale": "de", "hello": {"message": "Grüße, \\"%s\\"", "description": "x"}, "menu.open": "No"}'),
    "yml": ('en:\n  menu:\n    open: Open\n    precision: 2\n  hello: Hi "%s"\n',
            'de:\n  old: &old No\n  hello: >-\n    Grüße,\n    "%s"\n  menu: {open: *old}\n'),
    "properties": ('# A comment\nmenu.open = Open\nhello: Hi "%s"\n',
                   'old=Alt\nhello=Gr\\u00fcße, \\\n    "%s"\nmenu.open No\n'),
    "ftl": ('# A comment\nmenu =\n    .open = Open\nhello = Hi "%s"\n',
            'old = Alt\nhello =\n    Grüße, "%s"\nmenu =\n    .open = No\n'),
    "strings": ('/* A "comment" */\n"menu.open" = "Open";\nhello = "Hi \\"%s\\""; // Another\n',
                '"hello" = "Gr\\U00FCße, \\"%s\\"";\n"old" = "Alt";\n"menu.open" = "No";'),
    "xml": ('<resources xmlns:xliff="urn:x"><color name="c">#fff</color><string name="menu.open">Open</string>'
            '<string name="id" translatable="false">ID</string><string name="alias">@string/hello</string>'
            '<string name="hello">Hi \\"<xliff:g id="user">%s</xliff:g>\\"</string></resources>',
            '<resources><string name="hello">\n  Gr\\u00fcße,\n  \\"%s\\"\n</string>'
            '<string name="menu.open">"No"</string></resources>'),
}  # fmt: skip


@pytest.fixture
def read_pairs(write_files):
    """Write ``files``, and read them as ``check`` does."""

    def read(files, tgt_lang="de"):
        write_files(files)
        source, *references = files
        config = DataConfig(source=source, reference=tuple(references)) if references else DataConfig(data=source)
        return list(read_corpus(config, "en", tgt_lang, target_names=["translation"]))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("suffix", FILES)
def test_files_are_joined_by_key(read_pairs, suffix, encoding):
    source, target = (text.replace("\n", "\r\n").encode(encoding) for text in FILES[suffix])
    pairs = read_pairs({f"en.{suffix}": source, f"de.{suffix}": target})
    assert [(pair.unit_id, pair.source, *pair.references, pair.file) for pair in pairs] == [
        ("menu.open", "Open", "No", f"de.{suffix}"),
        ("hello", 'Hi "%s"', 'Grüße, "%s"', f"de.{suffix}"),
    ]


@pytest.mark.parametrize("option", ["source", "data"])
@pytest.mark.parametrize("suffix", ["arb", "yml", "properties", "ftl", "strings", "xml"])
def test_one_file_gives_its_sources(read_files, suffix, option):
    assert read_files({f"a.{suffix}": FILES[suffix][0]}, **{option: f"a.{suffix}"}) == [("Open",), ('Hi "%s"',)]


def test_catalog_may_have_keys_that_name_columns(read_files):
    assert read_files({"a.json": '{"source": "Source", "title": "Home"}'}) == [("Source",), ("Home",)]


def format_plurals(**forms):
    items = "".join(f'<item quantity="{name}">{text}</item>' for name, text in forms.items())
    return f'<resources><plurals name="n">{items}</plurals></resources>'


def format_stringsdict(**forms):
    return plistlib.dumps({"n": {"v": {"NSStringFormatValueTypeKey": "d", **forms}}})


@pytest.mark.parametrize(
    ("suffix", "format_forms"),
    [
        ("xml", format_plurals),
        ("stringsdict", format_stringsdict),
        ("json", lambda **forms: json.dumps({f"n_{name}": text for name, text in forms.items()})),
        ("yml", lambda **forms: json.dumps({"n": forms})),
    ],
)
def test_plural_forms_are_those_of_the_target_language(read_pairs, suffix, format_forms):
    files = {f"en.{suffix}": format_forms(one="a", other="b"), f"x.{suffix}": format_forms(few="F", one="O", other="R")}
    pairs = read_pairs(files, "ru")
    assert [(pair.source, *pair.references) for pair in pairs] == [("a", "O"), ("b", "F"), ("b", ""), ("b", "R")]
    assert [pair.metadata.is_untranslated for pair in pairs] == [False, False, True, False]
    assert [pair.references for pair in read_pairs(files | {f"x.{suffix}": format_forms(other="R")}, "ja")] == [("R",)]


def test_string_catalog_gives_the_requested_language(read_pairs, read_files):
    def create_unit(text, state="translated"):
        return {"stringUnit": {"state": state, "value": text}}

    plural = {"variations": {"plural": {"one": create_unit("Eine Datei"), "other": create_unit("%lld Dateien")}}}
    strings = {
        "Open": {"localizations": {"de": create_unit("Öffnen", "needs_review"), "fr": create_unit("Ouvrir")}},
        "%lld files": {"localizations": {"de": plural}},
        "Acme": {"shouldTranslate": False},
    }
    files = {"a.xcstrings": json.dumps({"sourceLanguage": "en", "strings": strings})}
    assert [(pair.unit_id, *pair.references, pair.metadata.is_count_optional) for pair in read_pairs(files)] == [
        ("Open", "Öffnen", False),
        ("%lld files[one]", "Eine Datei", True),
        ("%lld files[other]", "%lld Dateien", False),
    ]
    assert read_files(files)[0] == ("Open", "")


def test_broken_fluent_message_keeps_its_text(read_pairs):
    [pair] = read_pairs({"en.ftl": "a = Hi { $user }\n", "de.ftl": "a = Hallo { $user\n"})
    assert pair.references == ("Hallo { $user",)


def test_languages_are_those_that_the_files_declare(write_files):
    write_files({"en.yml": FILES["yml"][0], "de.yml": FILES["yml"][1], "a.json": FILES["json"][0]})
    assert read_declared_languages(DataConfig(source="en.yml", reference=("de.yml",))) == ("en", "de")
    assert read_declared_languages(DataConfig(source="a.json")) == (None, None)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.json": '{"a": "x"}', "b.json": '{"b": "y"}'}, "no key in common; their first keys are 'a' and 'b'"),
        ({"a.json": '{"a": "x"}', "b.txt": "y"}, "so b.txt must too"),
        ({"a.json": '["x"]', "b.json": '["y"]'}, "does not map keys to strings"),
        ({"a.json": '{"a": "x",}', "b.json": "{}"}, "not valid JSON: .*line 1"),
        ({"a.yml": "en: {a: x}", "b.yml": "fr: {a: y}"}, "b.yml has no text in de; its language is fr"),
        ({"a.yml": "a: [x\nb: y"}, "not valid YAML: .*line 2"),
        ({"a.yml": "a: " + "[" * 50_000}, "limit of 100 levels"),
        ({"a.ftl": "a = " + "{" * 50_000}, "limit of 100 levels"),
        ({"a.xcstrings": "[" * 50_000}, "limit of 100 levels"),
        ({"a.json": json.dumps({"k" * 501: ["x"]})}, "limit of 500 characters"),
        ({"a.xcstrings": "{}"}, "not a valid string catalog: KeyError 'sourceLanguage'"),
        ({"a.strings": '"a" = "x";\n"b" = "y"\n'}, "line 2: expected an entry"),
        ({"a.stringsdict": "<plist>"}, "not a valid property list"),
        ({"a.properties": "a=\\u12"}, "not a valid properties file"),
        ({"a.properties": "a=é".encode("latin-1")}, "--encoding"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refused_file_names_its_cause(read_pairs, files, message):
    with pytest.raises(InputError, match=message):
        read_pairs(files)
