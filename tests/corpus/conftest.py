import gzip

import pytest

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.corpus.reading import read_corpus


@pytest.fixture
def write_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            data = content if isinstance(content, bytes) else content.encode()
            (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)

    return write


@pytest.fixture
def read_files(write_files):
    """Write ``files`` and return their rows as (source, *references). By default, the first file is ``--data``."""

    def read(files, src_lang="en", tgt_lang="de", target_names=(), **options):
        write_files(files)
        if not options.keys() & {"source", "data", "dataset", "test_set"}:
            options["data"] = next(iter(files))
        corpus = read_corpus(DataConfig(**options), src_lang, tgt_lang, target_names=target_names)
        return [(pair.source, *pair.references) for pair in corpus]

    return read
