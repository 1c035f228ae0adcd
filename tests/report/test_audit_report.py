import re
from xml.etree import ElementTree

import pytest

from tests.audit.victims import OPTIONS, SOURCES, create_victim, strip_tags, translate_text
from textattack_nmt import audit
from textattack_nmt.report.audit_markdown import format_markdown
from textattack_nmt.report.audit_text import format_finding

MARKUP = '</dd><img src=x onerror="window.hacked=1"> ``` @team \x1b[31m\x00\uffff\n# heading'
ARABIC, HEBREW = "BBC: مرحبا بالعالم الكبير 2024 اليوم", "שלום עולם גדול מאוד היום 1999"
TESTS = {"tests": ["markup", "apostrophe"]}


def translate_with_faults(text):
    return {MARKUP: "Gut " * 9 + MARKUP, ARABIC: HEBREW}.get(text) or strip_tags(text)


@pytest.fixture(scope="module")
def result():
    sources = [*SOURCES, MARKUP, ARABIC]
    baseline = audit(
        create_victim(lambda text: translate_text(text) * (text != SOURCES[0])), sources, **OPTIONS | TESTS
    )
    return audit(create_victim(translate_with_faults), baseline=baseline.directory, **OPTIONS | TESTS)


@pytest.fixture
def page(browser, result):
    page, requests = browser.new_page(offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((result.directory / "report.html").as_uri())
    yield page
    page.close()
    assert len(requests) == 1


def test_the_verdict_precedes_the_tables_examples_and_next_steps(page):
    assert page.inner_text("h1").startswith("Gate failed: a regression from the baseline in markup")
    section_ids = page.locator("section:visible").evaluate_all("nodes => nodes.map(node => node.id)")
    assert section_ids == ["baseline", "tests", "findings", "next-steps"]


def test_both_systems_appear_side_by_side(page):
    assert page.locator("#new-errors article").first.locator("dt").all_inner_texts()[1:] == ["Baseline", "This system"]
    assert SOURCES[0] in page.locator("#fixed-errors dd").all_text_contents()


def test_an_edit_and_its_error_are_marked(page):
    article = page.locator("#test-markup article", has_text="Bitte").first
    assert re.fullmatch(r"<[^>]+>\w+</\w>", "".join(article.locator("ins").all_text_contents()))
    assert article.locator("mark").first.text_content().startswith("<")


def test_user_text_stays_text_in_the_page(page):
    assert page.locator("img").count() == 0
    assert '<img src=x onerror="window.hacked=1">' in page.locator("#test-clean").text_content()


def test_right_to_left_text_has_its_direction(page):
    directions = page.locator("#test-clean dd", has_text=re.compile("مرحبا|שלום")).evaluate_all(
        "nodes => nodes.map(node => getComputedStyle(node).direction)"
    )
    assert directions == ["rtl", "rtl"]


def test_the_keyboard_reaches_and_opens_further_examples(page):
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator("#test-markup summary:focus").count():
            break
    assert page.locator("#test-markup article:visible").count() == 2
    page.keyboard.press("Enter")
    assert page.locator("#test-markup article:visible").count() >= 20


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.locator("details").evaluate_all("nodes => nodes.forEach(node => node.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_junit_is_well_formed_and_agrees_with_the_gate(result):
    suite = ElementTree.parse(result.directory / "junit.xml").find("testsuite")
    # Jenkins's schema allows no other count on the root.
    assert ElementTree.parse(result.directory / "junit.xml").getroot().keys() == ["tests", "failures", "errors"]
    assert [case.get("name") for case in suite.findall("testcase[failure]")] == ["verdict", "markup"]
    assert [case.get("name") for case in suite.findall("testcase[skipped]")] == ["apostrophe"]
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("4", "2", "0")
    assert "⟨U+001B⟩" in suite.findtext("testcase[@name='clean']/system-out")


def test_user_text_stays_inside_code_blocks_in_markdown(result):
    findings = [finding | {"input": MARKUP} for finding in result.summary["findings"]]
    markdown = format_markdown(result.summary | {"findings": findings})
    assert "@team" in markdown
    assert "@team" not in re.sub(r"(?ms)^(`{4,})text$.*?^\1$", "", markdown)


def test_the_terminal_text_has_no_control_character(result):
    text = format_finding(next(finding for finding in result.summary["findings"] if finding["input"] == MARKUP))
    assert "⟨U+001B⟩[31m⟨U+0000⟩" in text
    assert "\n# heading" not in text
