"""Sentences, masks, tags and messages."""

import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from tests.guard.helpers import create_guard
from textattack_nmt.guard.sentences import SentenceStep
from textattack_nmt.languages.profile import get_profile
from textattack_nmt.text.messages.choices import find_icu_error

pytestmark = pytest.mark.network
STEPS = ("messages", "masks", "tags", "sentences")
WORDS = st.sampled_from(["red", "car", "Save", "now.", "Go!", "{name}", "%s", "&amp;", "<br/>", '<x id="1"/>', "X1"])
MARKUP = st.recursive(
    WORDS,
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=4).map(" ".join),
        st.builds("<{0}>{1}</{0}>".format, st.sampled_from(["b", "i", "li"]), inner),
    ),
    max_leaves=8,
)


def reverse_words(text):
    return " ".join(reversed(text.split()))


def test_sentences_are_translated_separately_and_joined_with_their_whitespace():
    guarded = create_guard(str.upper, "sentences")
    assert guarded(["  Mr. Smith left.  It rained!\n\n- :) -\nWhy? "]) == [
        "  MR. SMITH LEFT.  IT RAINED!\n\n- :) -\nWHY? "
    ]
    assert guarded.queries == ["Mr. Smith left.", "It rained!", "Why?"]


def test_unspaced_sentences_get_the_separator_of_the_target():
    assert create_guard(lambda _: "Yes.", "sentences", src_lang="zh", tgt_lang="en")(["你好。再见。"]) == ["Yes. Yes."]


def test_a_sentence_past_the_limit_of_the_victim_is_split_at_clauses():
    step = SentenceStep(get_profile("en"), get_profile("de"), lambda texts: [len(text) / 30 for text in texts])
    [rewrite] = step.rewrite_sources(["The house is very small, but it has a lovely garden."])
    assert rewrite.segments == ["The house is very small,", "but it has a lovely garden."]


def test_protected_spans_and_untranslatable_terms_stay_exact(tmp_path):
    (glossary := tmp_path / "terms.tsv").write_text("Acme Cloud\tAcme Cloud\nfile\tDatei\n")
    guarded = create_guard(str.upper, "masks", glossary=glossary, protect=r"sku-\w+")
    source = "Send {n}kg of sku-ab to Acme Cloud at https://a.example/b, or run `ls -l` for the X1 file. 🙂"
    expected = "SEND {n}KG OF sku-ab TO Acme Cloud AT https://a.example/b, OR RUN `ls -l` FOR THE X1 FILE. 🙂"
    assert guarded([source]) == [expected]


def test_the_next_mask_style_is_tried_if_the_victim_loses_one():
    guarded = create_guard(lambda text: text.replace("X", "Ks"), "masks")
    assert guarded(["Hello {name}!"]) == ["Hello {name}!"]
    assert guarded.queries == ["Hello X1!", "Hello [1]!"]


@pytest.mark.parametrize("translation", ["Die Datei ist leer.", "Die Datei X1 X1 ist leer."])
def test_a_placeholder_appears_once_whatever_the_victim_does(translation):
    [result] = create_guard(lambda _: translation, "masks").translate_with_reports(["The file {name} is empty."])
    assert result.text == "Die Datei {name} ist leer." and [error.type for error in result.errors] == ["placeholder"]


def test_printf_arguments_are_numbered_only_if_they_are_reordered():
    assert create_guard(reverse_words, "masks")(["%s has %d"]) == ["%2$d has %1$s"]
    assert create_guard(str, "masks")(["%s has %d"]) == ["%s has %d"]


def test_text_without_words_does_not_reach_the_victim():
    guarded, sources = create_guard(str.upper, *STEPS), ["", "  ", "{a}: {b}", "<br/>", "<b></b>", "---"]
    assert (guarded(sources), guarded.queries) == (sources, [])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("I <b>bought</b> a <i>red car</i>.", "Ich habe ein <i>rotes Auto</i> <b>gekauft</b>."),
        ('I bought <a href="/c">a <b>red</b> car</a>.', 'Ich habe <a href="/c">ein <b>rotes</b> Auto</a> gekauft.'),
        ("I **bought** a red [car](https://a.example).", "Ich habe ein rotes [Auto](https://a.example) **gekauft**."),
        ("<ul><li>I bought a red car.</li></ul>", "<ul><li>Ich habe ein rotes Auto gekauft.</li></ul>"),
    ],
)
def test_tags_enclose_the_aligned_words(source, expected):
    translate = {"I bought a red car.": "Ich habe ein rotes Auto gekauft."}.__getitem__
    assert create_guard(translate, *STEPS)([source]) == [expected]


def count_elements(text):
    tree = etree.fromstring(f"<root>{text}</root>").getroottree()
    return Counter(node.tag for node in tree.iter())


@pytest.mark.parametrize("translate", [reverse_words, lambda _: "", lambda text: f"a < b & {text} {text}"])
def test_any_markup_stays_complete_and_well_formed(translate):
    guarded = create_guard(translate, *STEPS)

    @given(MARKUP.map("<p>{}</p>".format))
    def check_source(source):
        [translation] = guarded([source])
        assert count_elements(translation) == count_elements(source)
        assert translation.count("{name}") == source.count("{name}")
        assert len(re.findall(r"%(\d+\$)?s", translation)) == source.count("%s")

    check_source()


def test_the_identity_function_returns_any_text_unchanged():
    guarded = create_guard(str, *STEPS)
    pieces = ["a", "Bc", " ", ". ", "\n", "{", "}", "{x}", "%s", "%", "1", "X1", "<", ">", "<br>", "🙂", "你", "`", "#"]

    @given(st.lists(st.sampled_from(pieces), max_size=12).map("".join))
    def check_source(source):
        assert guarded([source]) == [source]

    check_source()


def test_icu_branches_are_translated_and_the_target_gets_its_plural_categories():
    guarded = create_guard(
        lambda text: text.replace("file", "файл").replace("You have", "У вас"), *STEPS, tgt_lang="ru"
    )
    [translation] = guarded(["You have {n, plural, =0 {no files} one {# file} other {# files}}."])
    assert translation == "У вас {n, plural, =0 {no файлs} one {# файл} few {# файлs} many {# файлs} other {# файлs}}."
    assert {"1 file", "22 files", "25 files"} <= {*guarded.queries}
    assert not any("plural" in query or "{" in query for query in guarded.queries)


def test_nested_choices_survive_a_victim_that_rewrites_numbers_and_adds_apostrophes():
    source = "{g, select, male {He saw {n, plural, one {# cat} other {# cats}}} other {They saw {who}}}"
    guarded = create_guard(lambda text: re.sub(r"\b\d+", "many", text).replace("saw ", "d'"), *STEPS)
    [translation] = guarded([source])
    assert translation == source.replace("saw ", "d’") and find_icu_error(translation) is None


@pytest.mark.parametrize(
    ("language", "output", "expected"), [("de", "Datei öffnen", "Datei ö&ffnen"), ("ja", "開く", "開く(&F)")]
)
def test_an_accelerator_is_restored(language, output, expected):
    assert create_guard({"Open File": output}.get, *STEPS, tgt_lang=language)(["Open &File"]) == [expected]
