import gzip
import json
import subprocess
import sys

import pytest

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus.reading import read_corpus


def test_aligned_files_give_any_number_of_references(read_files):
    files = {"s": "\ufeffa\n", "r1.gz": "b\r\n", "r2": "c\n\n"}
    assert read_files(files, source="s", reference=["r1.gz", "r2"]) == [("a", "b", "c")]
    assert read_files(files, source="s") == [("a",)]


def test_only_a_line_feed_ends_a_line(read_files):
    assert read_files({"s": "a\rb\u2028c\x0b\n\nd\n"}, source="s") == [("a\rb\u2028c\x0b",), ("",), ("d",)]
    with pytest.raises(InputError, match="CR alone"):
        read_files({"s": "a\rb\r"}, source="s")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_other_encoding_needs_its_option(read_files, encoding):
    with pytest.raises(InputError, match=r"s\.txt is not utf-8.*--encoding"):
        read_files({"s.txt": "café\n".encode(encoding)}, source="s.txt")
    assert read_files({}, source="s.txt", encoding=encoding) == [("café",)]


def test_byte_order_mark_selects_utf_16(read_files):
    assert read_files({"s.txt": "café\r\n".encode("utf-16")}, source="s.txt") == [("café",)]


def test_unequal_files_are_refused_even_under_a_limit(read_files):
    with pytest.raises(InputError, match="s has 3, r has 2"):
        read_files({"s": "a\nb\nc\n", "r": "a\nb\n"}, source="s", reference="r", limit=1)


@pytest.mark.parametrize(
    ("name", "content", "format_name"),
    [
        ("a", "Hello.\tHallo.\nYes.\tJa.\n", "a TSV table"),
        ("a", "Title\nid;Source text;Target text\n1;a;b\n", "a CSV table"),
        ("a", "en-US,de-DE\na,b\n", "a CSV table"),
        ("a.csv", "Hello.,Hallo.\n", "a CSV table"),
        ("a", '{"en": "a"}\n', "JSON"),
        ("a", '[\n {\n  "en": "a"\n }\n]', "JSON"),
        ("a", '["a", "b"]', "JSON"),
        ("a", '<?xml version="1.0"?>\n<!DOCTYPE tmx>\n<tmx version="1.4">', "TMX"),
        ("a", "<xliff>", "XLIFF"),
        ("a", "<corpus>\n<s>a</s>\n</corpus>", "XML"),
        ("a", '# Title\nmsgid ""\nmsgstr ""\n', "PO"),
        ("a.xlsx", b"PK\xff", "an xlsx workbook"),
        ("a.parquet", b"PAR1\xff", "Parquet"),
    ],
)
def test_structured_file_is_not_read_as_lines(read_files, name, content, format_name):
    with pytest.raises(InputError, match=f"is {format_name}, not one sentence a line"):
        read_files({name: content}, source=name)


@pytest.mark.parametrize(
    "lines",
    [
        ["<b>Save</b>", "<ph>Open</ph> the <i>file</i>."],
        ['"Yes," he said.', '"No," she said.'],
        ["source, target, and more", "a, b, c"],
        ["{name} joined", "[1] A note"],
        ["[Music]", "# 1 in sales"],
        ["One\ttab", "No tab", "None here"],
    ],
)
def test_plain_text_may_contain_markup_commas_and_quotes(read_files, lines):
    assert read_files({"a.txt": "\n".join(lines)}, source="a.txt") == [(line,) for line in lines]


def test_text_format_overrides_detection(read_files):
    assert read_files({"a.csv": "a,b\n"}, source="a.csv", format="text") == [("a,b",)]


def test_digest_is_stable_across_releases():
    assert read_corpus(DataConfig(), "en", "de", [("a", "b"), "c"]).digest == "0a79d4cb64352f8e0f1040e26b4a2ae5"


@pytest.mark.slow
def test_datasets_are_read_from_memory_and_disk(read_files, tmp_path):
    import datasets

    splits = datasets.DatasetDict(test=datasets.Dataset.from_list([{"translation": {"en": "a", "de": "b"}}]))
    splits.save_to_disk(tmp_path / "saved")
    assert read_files({}, dataset="saved") == [("a", "b")]
    assert list(read_corpus(DataConfig(), "en", "de", splits["test"])) == [Pair("a", ("b",))]
    with pytest.raises(InputError, match="pass one split"):
        read_corpus(DataConfig(), "en", "de", splits)


def test_sacrebleu_test_set_is_read_from_its_cache(read_files, tmp_path, monkeypatch):
    from sacrebleu import DATASETS

    monkeypatch.setattr(DATASETS["wmt14"], "_outdir", str(tmp_path))
    files = {f"wmt14.en-de.{field}": f"{field}\n" for field in DATASETS["wmt14"].fieldnames("en-de")}
    assert read_files(files, test_set="wmt14") == [("src", "ref")]
    with pytest.raises(InputError, match="no test set"):
        read_files({}, test_set="wmt99")


def test_table_from_stdin_imports_no_heavy_library():
    code = (
        "import sys; from textattack_nmt.corpus.reading import DataConfig, read_corpus;"
        "[pair] = read_corpus(DataConfig(data='-', format='csv'), 'en', 'de');"
        "heavy_modules = {'language_data.names', 'numpy', 'pandas', 'pyarrow', 'openpyxl', 'lxml', 'torch'};"
        "print(pair.source, heavy_modules.intersection(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code], input="English,German\na,b\n", text=True) == "a set()\n"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs an address-space limit")
def test_100_mb_line_is_refused_under_a_memory_limit(tmp_path):
    (tmp_path / "long.gz").write_bytes(gzip.compress(b"a " * 500_000, 1) * 100)
    code = (
        "import resource; from textattack_nmt.corpus.lines import read_lines;"
        "resource.setrlimit(resource.RLIMIT_AS, (80 << 20,) * 2);"
        f"list(read_lines({str(tmp_path / 'long.gz')!r}, 'utf-8'))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "longer than the limit" in result.stderr


@pytest.mark.parametrize(
    "name",
    "array.json id-column.csv locale-header.csv memory.tmx messages.po preamble.csv provenance-field.jsonl strings.xlf "
    "text-header.csv".split(),
)
def test_shared_files_give_the_expected_pairs(read_files, shared, name):
    directory = shared / "inputs/files"
    expected = [tuple(json.loads(line).values()) for line in (directory / "expected.jsonl").read_bytes().splitlines()]
    assert read_files({}, data=directory / name) == expected


def test_shared_markup_corpus_is_plain_text(read_files, shared):
    assert len(read_files({}, source=shared / "data/markup/en.txt", reference=shared / "data/markup/de.txt")) == 2000
