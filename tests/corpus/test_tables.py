import csv
import io
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_nmt.core.errors import InputError
from textattack_nmt.corpus.glossary import read_glossary

ROWS = [('"Stop, he said.', "Halt; sagte er."), ("NA", "null"), ('A "big" café', "Ein großes\u2028Café")]
TARGET_NAMES = ("translation", "hypothesis", "mt", "output")


def format_table(separator, header=("source", "reference"), rows=ROWS, **options):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator="\n", **options).writerows(filter(None, (header, *rows)))
    return file.getvalue()


def create_workbook(**sheets):
    import openpyxl

    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(file)
    return file.getvalue()


FILES = {
    "raw.tsv": format_table("\t", quoting=csv.QUOTE_NONE, quotechar=None),
    "spreadsheet.tsv": format_table("\t"),
    "comma.csv": format_table(","),
    "semicolon.CSV": format_table(";", (" Source", "REFERENCE ")),
    "tabs.csv": format_table("\t", ("English", "German")),
    "titled.csv": "My source data, 2027\n,\n" + format_table(","),
    "hinted.csv": "sep=;\n" + format_table(";"),
}
SAVE_VARIANTS = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "mac": lambda text: text.replace("\n", "\r"),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no last newline": lambda text: text[:-1],
}


@pytest.mark.parametrize("variant", SAVE_VARIANTS)
@pytest.mark.parametrize("name", FILES)
def test_rows_do_not_depend_on_how_the_file_was_saved(read_files, name, variant):
    assert read_files({name: SAVE_VARIANTS[variant](FILES[name])}) == ROWS


@pytest.mark.parametrize(("name", "separator"), [("a.tsv", "\t"), ("a.csv.gz", ",")])
def test_any_cells_survive_a_csv_writer(read_files, name, separator):
    cells = st.text('ab ",;|é\n', min_size=1).filter(str.strip)

    @settings(max_examples=30)
    @given(
        st.lists(st.tuples(cells, cells), min_size=1, max_size=5), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    )
    def check(rows, quoting):
        assert read_files({name: format_table(separator, rows=rows, quoting=quoting)}) == rows

    check()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('"Hi, you."\t"Na, du."\nYes.\tJa.', [("Hi, you.", "Na, du."), ("Yes.", "Ja.")]),
        ('"Hi, you."\t"Na, du."\nYes, sir.\tJa.', [('"Hi, you."', '"Na, du."'), ("Yes, sir.", "Ja.")]),
        ('"Hi."\tNa.', [('"Hi."', "Na.")]),
        ('"One\ntwo"\t"Eins\nzwei"', [("One\ntwo", "Eins\nzwei")]),
        ('"One\t„Eins\ntwo"\tzwei“', [('"One', "„Eins"), ('two"', "zwei“")]),
        ('"a\tb"\tc', [("a\tb", "c")]),
    ],
)
def test_tsv_quotes_are_syntax_only_if_a_spreadsheet_wrote_them(read_files, body, expected):
    assert read_files({"a.txt": f"source\treference\n{body}\n"}) == expected


def test_one_column_tsv_keeps_line_breaks_and_lists(read_files):
    content = 'source\n"One\ntwo"\nFrench, English, Dutch\n'
    assert read_files({"a.tsv": content}) == [("One\ntwo",), ("French, English, Dutch",)]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Ref,English,German", "bc"),
        ("source,de,en", "cb"),
        ("key,en-US,de_DE", "bc"),
        ("Source text,Target text,Source file", "ab"),
        ("sourceText,targetText,note", "ab"),
        ("Source (EN),Source ID,Target (DE)", "ac"),
        ("English (US),Deutsch,French", "ab"),
        ("text_en,text_fr,text_de", "ac"),
        ("id,sentence_eng_Latn,sentence_deu_Latn", "bc"),
        ("en-GB,en,de", "bc"),
        ("src,ref1,Reference 2", "abc"),
        ("Source,Machine translation,Reference translation", "ac"),
        ("id,source,#", "b"),
    ],
)
def test_columns_are_selected_by_language_and_then_by_role(read_files, header, expected):
    assert read_files({"a.csv": f"{header}\na,b,c\n"}) == [tuple(expected)]


@pytest.mark.parametrize(
    ("header", "tgt_lang", "expected"),
    [
        ("id,en,reference", "id", "bc"),
        ("en,fr,id", "id", "ac"),
        ("en,zh-CN,zh-TW", "zh-Hant", "ac"),
        ("en,Chinese (Simplified),Chinese (Traditional)", "zh", "ab"),
        ("en,pt-PT,Portuguese (Brazil)", "pt-BR", "ac"),
    ],
)
def test_closest_locale_is_selected(read_files, header, tgt_lang, expected):
    assert read_files({"a.csv": f"{header}\na,b,c\n"}, tgt_lang=tgt_lang) == [tuple(expected)]


@pytest.mark.parametrize(
    "header", ["src,ref,mt", "en,de,Output", "source,reference,Machine translation", "src,x,MT output"]
)
def test_translation_column_is_preferred_to_a_reference(read_files, header):
    assert read_files({"a.csv": f"{header}\na,b,c\nd,e,\n"}, target_names=TARGET_NAMES) == [("a", "c"), ("d", "")]


@pytest.mark.parametrize("options", [{}, {"reference_column": 2}, {"source_column": 1, "reference_column": 2}])
@pytest.mark.parametrize(
    "preamble",
    [
        "Source language,English\nTarget language,German\n,\nsource,reference",
        "Source language,English\nsource,reference",
        "Source: English,Target: German\nsource,reference",
        "Source,webshop\n\nen,de",
    ],
)
def test_preamble_is_not_the_header(read_files, preamble, options):
    assert read_files({"a.csv": f"{preamble}\na,b\n"}, **options) == [("a", "b")]


def test_data_rows_that_name_columns_stay_data(read_files):
    rows = [("Hello", "Hallo"), ("Source", "Quelle"), ("English", "Deutsch")]
    assert read_files({"a.csv": format_table(",", ("en", "de"), rows)}) == rows
    assert read_files({"a.csv": format_table(",", (), rows)}, source_column=1, reference_column=2) == rows


@pytest.mark.parametrize("header", [(), ("source", "reference")])
@pytest.mark.parametrize(("name", "separator"), [("a.tsv", "\t"), ("a.csv", ";")])
def test_columns_are_selected_by_number(read_files, header, name, separator):
    rows = read_files({name: format_table(separator, header)}, source_column=2, reference_column=1)
    assert rows == [(reference, source) for source, reference in ROWS]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Hello.,Hallo.\n", {}, "no column named 'source'.*numbers"),
        ("a,b\nc,d\ne,f\nEnglish,Deutsch\ng,h\n", {}, "line 1: no column named 'source'"),
        ("source,notes\na,b\n", {}, "which column is the reference"),
        ("en,fr\na,b\n", {}, "which column is the reference among 'en', 'fr'"),
        ("en,zh-CN\na,b\n", {"tgt_lang": "zh-TW"}, "which column is the reference"),
        ("en,de-AT,de-CH\na,b,c\n", {}, "de matches de-AT and de-CH"),
        ("src,mt,output\na,b,c\n", {"target_names": TARGET_NAMES}, "more than one column is a translation"),
        ("source,reference\na,b\n", {"reference_column": 1}, "both the source and a reference"),
        ("source,reference\na, and b,c\n", {}, "line 2: 3 cells"),
        ('source,reference\n"a,b\nc,d\n', {}, "line 2: a quote"),
        ("source,source\na,b\n", {}, "more than one column"),
        ("source,reference\n", {}, "no rows"),
        ("", {}, "no rows"),
    ],
)
def test_ambiguous_or_broken_table_names_its_cause(read_files, content, options, message):
    with pytest.raises(InputError, match=message):
        read_files({"a.csv": content}, **options)


@pytest.mark.parametrize("name", ["a.xlsx", "a.xlsx.gz"])
def test_workbook_is_read_from_the_sheet_with_a_header(read_files, name):
    rows = [
        ["Title"],
        [],
        [None, "en", "de"],
        *([None, *row] for row in ROWS),
        [None, 42],
        [None, True, datetime(2027, 1, 2)],
    ]
    content = create_workbook(Notes=[["Read me"]], Strings=rows)
    assert read_files({name: content}) == [*ROWS, ("42", ""), ("TRUE", "2027-01-02")]


def test_workbook_with_two_tables_needs_a_sheet(read_files):
    files = {"a.xlsx": create_workbook(One=[["en", "de"], ["a", "b"]], Two=[["source", "target"], ["c", "d"]])}
    with pytest.raises(InputError, match="'One', 'Two'; select one with --sheet"):
        read_files(files)
    assert read_files(files, sheet="two") == [("c", "d")]


GLOSSARY = [("cart", "Warenkorb"), ("source", "Quelle"), ("term", "Begriff"), ("English", "Englisch")]


@pytest.mark.parametrize("header", [(), ("en", "de"), ("Source term", "Target term"), ("term", "translation")])
@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.xlsx"])
def test_glossary_header_is_optional(write_files, name, header):
    is_workbook, separator = name == "a.xlsx", "\t" if name == "a.tsv" else ";"
    rows = [*GLOSSARY, ("untranslated", "")]
    write_files({name: create_workbook(A=[header, *rows]) if is_workbook else format_table(separator, header, rows)})
    assert read_glossary(name, "en", "de") == GLOSSARY


TBX = """<martif><text><body><termEntry><langSet xml:lang="de">
<tig><term>Karre</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
<tig><term>Korb</term></tig></langSet>
<langSet xml:lang="en"><tig><term>cart</term></tig><tig><term>basket</term></tig></langSet>
</termEntry></body></text></martif>"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tbx", TBX),
        ("a.json", '{"cart": "Korb", "basket": ["Korb"]}'),
        ("a.yaml", "cart: {de: Korb, fr: panier}\nbasket: {de: Korb}"),
        ("a.csv", "Shop terms\n\ncart,Korb,en,de\ncart,panier,en,fr\nbasket,Korb,EN,DE\n"),
    ],
)
def test_glossary_may_be_a_term_base_a_map_or_have_language_columns(write_files, name, content):
    write_files({name: content})
    assert read_glossary(name, "en", "de") == [("cart", "Korb"), ("basket", "Korb")]


def test_glossary_may_be_json(write_files):
    write_files({"a.json": '[{"term": " cart ", "translation": "Korb"}]', "b.json": '[["cart", "Korb"]]'})
    assert read_glossary("a.json", "en", "de") == [("cart", "Korb")]
    assert read_glossary("b.json", "en", "de") == [("cart", "Korb")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cart\nbag\n", "must have two columns"),
        ("en,de,cart,Korb\nen,de,bag,Tasche\n", "before the two language columns"),
        ("1,cart,Korb\n", "must have two columns"),
        ("en,fr\ncart,panier\n", "is for en and fr"),
        ("en,de\ncart,\n", "no entry"),
        ("cart,Korb\nbag,Tasche,Beutel\n", "line 2: 3 cells"),
        ("caf\xe9,Caf\xe9\n".encode("cp1252"), "not utf-8"),
    ],
)
def test_invalid_glossary_names_its_cause(write_files, content, message):
    write_files({"a.csv": content})
    with pytest.raises(InputError, match=message):
        read_glossary("a.csv", "en", "de")
