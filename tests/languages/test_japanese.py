"""Only Japanese as a source or target language needs MeCab, and a job says so before it translates."""

import sys
from functools import partial

import pytest

from textattack_nmt import attack_corpus, audit
from textattack_nmt.core.errors import InputError
from textattack_nmt.languages.japanese import load_tagger
from textattack_nmt.metrics import ngram
from textattack_nmt.text.word_swaps import is_word_swap

KANA_SOURCES = ["The word すし means sushi in 日本語.", "Nice work ¯\\_(ツ)_/¯ my friend.", "We met in town today."]
OPTIONS = {"measure": "none", "progress": False}


@pytest.fixture(autouse=True)
def remove_mecab(monkeypatch):
    monkeypatch.setitem(sys.modules, "MeCab", None)
    load_tagger.cache_clear()
    ngram._create_bleu.cache_clear()


def translate_texts(texts):
    return [" ".join(word[::-1] for word in text.split()) for text in texts]


@pytest.mark.parametrize("recipe", ["natural", "typos", "cascade", "alignment"])
@pytest.mark.parametrize("language", ["en", "th"])
def test_kana_in_another_language_is_attacked(recipe, language):
    options = OPTIONS | ({} if recipe in ("natural", "typos") else {"edit": "typo"})
    results = attack_corpus(translate_texts, KANA_SOURCES, recipe=recipe, src_lang=language, tgt_lang="de", **options)
    assert [row.status != "skipped" for row in results] == [True] * 3


def test_kana_edits_in_another_language_are_classified():
    assert not is_word_swap("すし", "すすし", "en")


@pytest.mark.parametrize("run_job", [audit, partial(attack_corpus, recipe="natural")])
@pytest.mark.parametrize(("source", "target"), [("ja", "en"), ("en", "ja-JP")])
def test_japanese_is_refused_before_the_first_translation(run_job, source, target):
    requests = []

    def record_request(texts):
        requests.append(texts)
        return translate_texts(texts)

    with pytest.raises(InputError, match="needs MeCab") as error:
        run_job(record_request, KANA_SOURCES, src_lang=source, tgt_lang=target, **OPTIONS)
    assert requests == [] and "--" not in str(error.value)
