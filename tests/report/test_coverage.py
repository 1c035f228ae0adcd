from textattack_nmt.report.run import format_coverage

SUMMARY = {
    "detectors": {"rules": "3", "screening_encoder": "encoder"},
    "unjudged_types": {"name": "no model", "negation": "no model", "glossary": "no glossary"},
    "limited_types": {"omission": "only long ones", "name": "only some"},
}


def test_each_type_is_either_not_judged_or_judged_in_part():
    tiers, *lines = format_coverage(SUMMARY)
    assert tiers.startswith("Checked by rules and local models. Meaning was not checked")
    assert lines == [
        "Not judged: name, negation (no model); glossary (no glossary).",
        "Judged in part: omission (only long ones).",
    ]


def test_a_judge_is_named_with_the_rows_that_it_left():
    summary = {"detectors": {"models": "none", "judge": "big"}, "unjudged_types": {}, "unjudged_rows": {"cut off": 2}}
    assert format_coverage(summary) == ["Checked by rules and the judge big.", "Not judged: 2 rows (cut off)."]


def test_a_summary_without_detectors_has_no_coverage():
    assert format_coverage({}) == []
