import io
import json

import pytest

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus import json_files
from textattack_nmt.corpus.reading import read_corpus

ROWS = [('A "big" café', "Ein großes\u2028Café"), ("NA", "null")]
RECORDS = [{"id": 1, "Source": source, "reference": reference} for source, reference in ROWS]
NESTED_RECORDS = [{"translation": {"de": reference, "en": source}} for source, reference in ROWS]
COLUMNS = {"en": [source for source, _ in ROWS], "de": [reference for _, reference in ROWS]}


def format_lines(records, **options):
    return "".join(json.dumps(record, ensure_ascii=False, **options) + "\n" for record in records)


def read_pairs(pairs):
    return [(pair.source, *pair.references) for pair in read_corpus(DataConfig(), "en", "de", pairs)]


JSON_LAYOUTS = {
    "lines": format_lines(RECORDS),
    "nested": format_lines(NESTED_RECORDS),
    "provenance": format_lines({"source": "webshop", "en": source, "de": reference} for source, reference in ROWS),
    "indented objects": format_lines(RECORDS, indent=1),
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(NESTED_RECORDS, indent=1),
    "wrapped array": json.dumps({"version": 1, "data": RECORDS}),
    "wrapped array with languages": json.dumps({"source": "en", "target": "de", "data": RECORDS}, indent=1),
    "columns": json.dumps(COLUMNS),
    "tuples": json.dumps(ROWS),
    "tuples with a header": json.dumps([("de", "en"), *(row[::-1] for row in ROWS)]),
}


@pytest.mark.parametrize("name", ["a.json", "a.jsonl.gz"])
@pytest.mark.parametrize("layout", JSON_LAYOUTS)
def test_json_layouts_give_the_same_rows(read_files, layout, name):
    assert read_files({name: "\ufeff\r\n" + JSON_LAYOUTS[layout].replace("\n", "\r\n")}) == ROWS


def test_minified_array_may_exceed_the_line_limit(read_files):
    assert read_files({"a.json": json.dumps(["a" * 9000] * 200)}) == [("a" * 9000,)] * 200


def test_json_value_past_the_limit_is_refused(read_files, monkeypatch):
    monkeypatch.setattr(json_files, "MAX_DOCUMENT_LENGTH", 1000)
    with pytest.raises(InputError, match="limit of 1,000 characters"):
        read_files({"a.json": json.dumps(["a" * 200_000], indent=1)})


@pytest.mark.parametrize(
    "template", ['{"source": "a", "id": %s}', '[{"source": "a", "id": %s}]', '{\n"source": "a", "id": %s}']
)
def test_nesting_past_the_limit_is_refused(read_files, template):
    assert read_files({"a.json": template % ("[" * 98 + '"[[[["' + "]" * 98)}) == [("a",)]
    for depth in (100, 50_000):
        with pytest.raises(InputError, match="deeper than the limit of 100 levels"):
            read_files({"a.json": template % ("[" * depth + "]" * depth)})


@pytest.mark.parametrize("template", ["{}", "[{}]"])
def test_numbers_and_reference_lists_are_kept(read_files, template):
    content = template.format('{"source": 1.50, "references": ["b", 7]}')
    assert read_files({"a.json": content}) == [("1.50", "b", "7")]


def test_missing_translation_is_empty_and_never_the_reference(read_files):
    records = [{"src": "a", "ref": "r"}, {"src": "b", "ref": "r", "mt": "t"}, {"src": "c", "ref": "r", "mt": None}]
    assert read_files({"a.jsonl": format_lines(records)}, target_names=["mt"]) == [("a", ""), ("b", "t"), ("c", "")]


def test_reference_key_may_first_appear_late():
    assert read_pairs([{"source": "a"}] * 300 + [{"source": "b", "de": "c"}])[-2:] == [("a", ""), ("b", "c")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"source": "a"}\n{"source": \n', "line 2: not one JSON"),
        ("a.jsonl", '\n{"source": "a"}\n"b"\n', "line 3: expected a JSON object"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"source": "webshop", "de": "c"}', "line 2: there is no column 'en'"),
        ("a.jsonl", '{"source": "\\ud800"}', "not valid Unicode"),
        ("a.jsonl", '{"source": {"a": 1}}', "expected text"),
        ("a.jsonl", '["a", "b"]\n["c", "d"]\n', "not valid JSON"),
        ("a.json", '[{"source": "a"}, {"source"', "item 2: not valid JSON"),
        ("a.jsonl", '{"greeting": "Hello"}', "no column 'source' among 'greeting'"),
        ("a.json", '{"en": ["a"], "de": []}', "differ in length"),
        ("a.json", "[]", "no rows"),
        ("a.json", '[{"source": "a"}]'.encode("utf-16-le"), "--encoding"),
        ("a.parquet", "text", "not a valid Parquet"),
        ("a.xlsx", "PK", "not a valid xlsx"),
        ("a.docx", "PK", "--format"),
    ],
)
def test_broken_file_names_its_cause(read_files, name, content, message):
    with pytest.raises(InputError, match=message):
        read_files({name: content})


@pytest.mark.parametrize("records", [RECORDS, NESTED_RECORDS], ids=["flat", "nested"])
def test_arrow_tables_and_parquet_give_their_rows(read_files, records):
    import pyarrow
    from pyarrow import parquet

    table, file = pyarrow.Table.from_pylist(records), io.BytesIO()
    parquet.write_table(table, file)
    assert read_files({"a.parquet": file.getvalue()}) == ROWS
    assert read_pairs(table) == ROWS


def test_data_frames_give_their_rows():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"id": [1, 2], "en": ["a", "b"], "de": ["c", None]})
    assert read_pairs(frame) == [("a", "c"), ("b", "")]
    assert read_pairs(frame.convert_dtypes()) == [("a", "c"), ("b", "")]
    assert read_pairs(frame["en"]) == [("a",), ("b",)]
    assert read_pairs(pandas.DataFrame(ROWS)) == ROWS
    assert read_pairs(pandas.DataFrame(ROWS).to_numpy()) == ROWS


@pytest.mark.parametrize("pairs", [COLUMNS, RECORDS, ROWS, [Pair(source, (target,)) for source, target in ROWS]])
def test_python_containers_give_their_rows(pairs):
    assert read_pairs(pairs) == ROWS


def test_tuples_may_have_any_number_of_references():
    assert read_pairs(["a", ("b", None)]) == [("a",), ("b",)]
    assert read_pairs([("a", "b", "c"), ("d", ["e", "f"])]) == [("a", "b", "c"), ("d", "e", "f")]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [({"Hello": "Hallo"}, "must be a list"), ("a.tsv", "source= or data="), (7, "got int"), ([b"a"], "got bytes")],
)
def test_invalid_container_is_refused(pairs, message):
    with pytest.raises(InputError, match=message):
        read_pairs(pairs)
