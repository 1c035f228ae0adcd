import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from textattack_nmt.core.errors import InputError
from textattack_nmt.text.protected_patterns import SPAN_RULES
from textattack_nmt.text.protected_spans import PROTECTED_KINDS, find_protected_spans

EXAMPLES = {
    "placeholder": [
        "%s", "%d", "%1$s", "%(file)s", "%.2f", "%-10s", "%lld", "%@", "%%", "%PATH%", "%{count}", "{}", "{0}",
        "{name}", "{0:>8.2f}", "{user.name!r}", "{n, number, integer}", "{{user_name}}", "{{ user | upper }}",
        "{% if a %}", "${target}", "#{id}", "$name", "$t(menu.save)", "{!Account.Name}", "{ $count }", "<%= title %>",
        "%,d", "%1$tY", "%[2]v", "%+v", "%*d", "%#@files@", "%<PRIu64>", "%n", "%1", "%L2",
        "{ NUMBER($n) }", "{ -brand }",
    ],
    "markup": ["<b>", "</b>", "<br/>", '<a href="/a?b=1" title="x > y">', "<sep>", "<0>", "<!-- note -->", "[/url]"],
    "entity": ["&amp;", "&nbsp;", "&#160;", "&#xA0;"],
    "url": ["https://example.org/a_(b)?c=%20d#e", "www.example.de/a", "example.com", "a.example.org/b", "ftp://"],
    "address": ["desk@example.org", "first.last+1@mail.example.co.uk", "192.0.2.1"],
    "handle": ["@user_1", "#MeToo", "#Köln"],
    "code": ["`make all`", "row_count", "os.getcwd()", "--dry-run", "-f", "/usr/bin", "notes.txt", r"C:\Users\a"],
    "emoji": ["🙂", "ℹ️", "👩🏽‍💻", "🇩🇪", "1️⃣", "❤"],
    "tag": [">>deu<<", ">>cmn_Hans<<", "<2de>", "<2zh_Hant>", "__de__"],
    "number": ["14", "3.2", "$1,250.50", "1.250,50 €", "1 250 000", "1’250", "-5", "50 %", "%50", "12:30", "१२३"],
}  # fmt: skip
ALL_RULES = re.compile("|".join(f"(?:{rule.pattern})" for rule in SPAN_RULES))
SYNTAX_TEXT = st.lists(
    st.sampled_from(
        [*"%{}$<>&;@#`_\\/.:()-[] \n1aé語🙂€\ufe0f", "%s", "{n, plural, one {", "} other {", "http://", ".com"]
    ),
    max_size=25,
).map("".join)


def find_span_texts(text, **options):
    return [(text[start:end], kind) for start, end, kind in find_protected_spans(text, **options)]


def test_examples_cover_every_kind():
    assert tuple(EXAMPLES) == PROTECTED_KINDS


@pytest.mark.parametrize(("kind", "span"), [(kind, span) for kind, spans in EXAMPLES.items() for span in spans])
def test_span_is_found_whole(kind, span):
    assert find_span_texts(f"Use {span}, then stop.") == [(span, kind)]
    assert find_span_texts(f"Use ({span}).") == [(span, kind)]


@pytest.mark.parametrize("span", ["%s", "{name}", "https://example.org/a", "desk@example.org", "@user", "row_count"])
def test_span_ends_at_unspaced_text(span):
    assert [text for text, _ in find_span_texts(f"请打开{span}然后继续。")] == [span]


@pytest.mark.parametrize(
    "text",
    [
        "50% der Fälle", "eine 50%ige Chance", "eine 50 %ige Chance", "50%-os", "5 %-enheter", "%50'si", "5 $US",
        "AT&T; R&D", "a < b and c > d", "don`t say it`s", "and/or km/h", "It ended.It began", "z.B. U.S.", "Kolleg@s",
        "wait--what", "Acme™ ©", "{a whole phrase}", "C# and F#", "the member[s]", "1.200.100.100 Euro",
    ],
)  # fmt: skip
def test_prose_has_no_spans_other_than_numbers(text):
    assert [span for span in find_span_texts(text) if span[1] != "number"] == []


def test_icu_syntax_is_protected_and_its_messages_are_not():
    text = "{n, plural, =0 {none} one {# file of {user}} other {{g, select, f {hers} other {theirs}}}} here"
    assert [span for span, _ in find_span_texts(text)] == [
        "{n, plural, =0 {", "} one {", "#", "{user}", "} other {", "{g, select, f {", "} other {", "}}", "}}",
    ]  # fmt: skip


def test_fluent_syntax_is_protected_and_its_variants_are_not():
    text = "You have { $n ->\n    [one] one file\n   *[other] { $n } files\n}."
    assert [span for span, _ in find_span_texts(text)] == ["{ $n ->\n    [one] ", "\n   *[other] ", "{ $n }", "\n}"]


def test_markdown_delimiters_are_protected_and_their_text_is_not():
    text = "Read **the [guide](/a_(b)_c)**, ![a _red_ bike](b.png), 2 * 3 * 4, *.py or f**k."
    spans = [span for span, kind in find_span_texts(text) if kind != "number"]
    assert spans == ["**", "[", "](/a_(b)_c)", "**", "![", "_", "_", "](b.png)"]


def test_content_of_a_code_element_is_code():
    assert find_span_texts("<code>git add</code>")[1] == ("git add", "code")


def test_kinds_select_spans():
    assert find_span_texts("<b>3</b> %s", kinds=["number"]) == [("3", "number")]
    assert find_span_texts("<b>3</b> %s", kinds=[]) == []


def test_user_pattern_covers_a_builtin_span():
    assert find_span_texts("Buy SKU-12 for 5", patterns=[r"SKU-\d+", "x?"]) == [("SKU-12", "pattern"), ("5", "number")]


def test_invalid_pattern_is_an_input_error():
    with pytest.raises(InputError, match="not a regular expression"):
        find_protected_spans("text", patterns=["(a"])


@given(SYNTAX_TEXT)
def test_spans_are_sorted_and_disjoint(text):
    previous_end = 0
    for start, end, _ in find_protected_spans(text, patterns=["a.1"]):
        assert previous_end <= start < end <= len(text)
        previous_end = end


@settings(max_examples=300)
@given(SYNTAX_TEXT)
def test_triggers_skip_only_rules_that_cannot_match(text):
    assume("plural" not in text and "%1" not in text and text.count("_") < 2)
    assert [span[:2] for span in find_protected_spans(text)] == [match.span() for match in ALL_RULES.finditer(text)]
