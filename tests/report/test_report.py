import csv
import re

import pytest

from tests.conftest import RULES_ONLY
from tests.synthetic_data import LANGUAGES, create_pairs, translate_word_by_word
from textattack_nmt import attack_corpus, check_translations
from textattack_nmt.report.examples import compute_rank
from textattack_nmt.report.spreadsheet import escape_cell

MARKUP = '</script><img src=x onerror="window.hacked=1"><!-- <b>bold</b>'
PAIRS = [
    *create_pairs(25),
    (MARKUP, MARKUP),
    ("=SUM(A1:A3) adds", "@x"),
    ("🙂🙂 مرحبا بالعالم الكبير", "שלום עולם"),
    ("", ""),
]


@pytest.fixture(scope="module")
def results():
    return attack_corpus(translate_word_by_word, PAIRS, recipe="alignment", edit="char", **LANGUAGES, **RULES_ONLY)


@pytest.fixture
def open_report(browser):
    page, failures = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: failures.append(error))
    page.on(
        "request", lambda request: failures.append(request.url) if not request.url.endswith("report.html") else None
    )
    yield lambda results: (page.goto((results.directory / "report.html").as_uri()), page)[1]
    assert not failures


def test_the_verdict_comes_first_and_then_the_worst_example(open_report, results):
    page = open_report(results)
    assert f"to {results.summary['adversarial']['bleu']:.1f}" in page.inner_text("header")
    worst = max(results, key=compute_rank)
    card = page.locator("article").first
    assert card.locator("dd").all_inner_texts()[:4] == [
        worst.source,
        worst.adversarial_source,
        worst.translation,
        worst.adversarial_translation,
    ]
    assert card.locator("dd").nth(1).locator("ins").all_inner_texts() == [edit.new for edit in worst.edits]
    assert card.locator(".heat").count() == worst.words
    page.click("#next")
    assert page.inner_text("#count") == f"11–20 of {len(PAIRS)}"


def test_markup_stays_text(open_report, results):
    page = open_report(results)
    page.fill("#search", "ONERROR")
    assert page.locator("article dd").first.inner_text() == MARKUP
    assert page.locator("article").count() == 1 and page.locator("img, b").count() == 0


def test_right_to_left_text_and_emoji_keep_their_place(open_report, results):
    page, row = open_report(results), list(results)[-2]
    page.fill("#search", "שלום")
    attacked = page.locator("article dd").nth(1)
    assert (
        attacked.inner_text() == row.adversarial_source
        and attacked.evaluate("node => getComputedStyle(node).direction") == "rtl"
    )


@pytest.mark.slow
def test_20_000_rows_are_searchable_with_a_small_document(open_report):
    pairs = [(f"cat {number}", "katze") for number in range(20_000)]
    page = open_report(attack_corpus(translate_word_by_word, pairs, recipe="typos", **LANGUAGES, **RULES_ONLY))
    assert page.inner_text("#count").endswith("of 20000") and page.locator("*").count() < 1000
    page.fill("#search", "cat 19999")
    assert page.inner_text("#count") == "1–1 of 1"


def test_the_csv_holds_no_formula(results):
    with (results.directory / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len(PAIRS) and rows[25]["source"] == MARKUP
    assert (rows[26]["source"], rows[26]["reference"]) == ("'=SUM(A1:A3) adds", "'@x")


def test_only_what_a_spreadsheet_would_convert_is_guarded():
    assert all(
        escape_cell(text) == "'" + text
        for text in ("+1 more", " -x", "007", "1/2", "2031 - 48 %", "1E5", "TRUE", "March 3")
    )
    assert all(escape_cell(text) == text for text in ("May I come?", "3 cats sat down.", "NA", ""))


def test_new_errors_are_the_headline_and_are_ranked_filtered_and_marked(open_report):
    def translate_with_faults(sources):
        texts = [
            text.replace("384", "348") if "people" not in text else text for text in translate_word_by_word(sources)
        ]
        return [text.replace("{name}", "") if "greetings" not in text else text for text in texts]

    pairs = [*create_pairs(5), ("🙂 384 people", "🙂 384 people"), ("greetings {name}", "greetings {name}")]
    page = open_report(attack_corpus(translate_with_faults, pairs, recipe="typos", **LANGUAGES, **RULES_ONLY))
    assert page.inner_text("h1").startswith("2 of 7 translations have a new critical error")
    assert {page.locator("article").nth(index).locator(".type").first.inner_text() for index in (0, 1)} == {
        "number",
        "placeholder",
    }
    assert "No word was edited in two rows" in page.inner_text("#words")
    page.select_option("#type", "number")
    assert page.locator("article").count() == 1
    assert page.locator("article mark").all_inner_texts()[::2] == ["384", "348"]


def test_the_check_report_marks_the_spans(open_report):
    page = open_report(check_translations([("It has 12 doors.", "Es hat 21 Türen.")], **LANGUAGES, **RULES_ONLY))
    assert page.locator("article mark").all_inner_texts() == ["12", "21"]


def test_findings_are_grouped_by_trigger_and_error(open_report):
    sources = [f"Greetings {number}" for number in range(11, 15)] + ["31 greetings", "Greetings"]

    def drop_numbers_after_noise(texts):
        return ["Grüße " + (re.sub(r"\D", "", text) if text in sources else "") for text in texts]

    options = {"recipe": "natural", "noise": ["keyboard"], "src_lang": "en", "tgt_lang": "de"}
    page = open_report(attack_corpus(drop_numbers_after_noise, sources, **options, **RULES_ONLY))
    rows = page.locator("[aria-label='Most frequent causes'] tbody tr")
    assert [row.locator("td").all_inner_texts()[:4] for row in rows.all()] == [
        ["keyboard", "first word", "number", "4"],
        ["keyboard", "later", "number", "1"],
    ]
    assert rows.last.locator("td").last.inner_text().startswith("greetings → ")
