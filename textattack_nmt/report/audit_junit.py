"""``junit.xml``: an audit for CI. A case fails only if a gate does, which agrees with the exit status."""

import re
from xml.etree import ElementTree

from textattack_nmt.report.audit_tables import format_verdicts, group_findings
from textattack_nmt.report.audit_text import format_finding, reveal_characters
from textattack_nmt.report.tables import Summary

FINDING_COUNT = 10
# XML 1.0 cannot hold these, even as character references.
_INVALID_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# The schema allows ``skipped`` on a suite, but not on the root.
_COUNTED_TAGS = {"tests": "testcase", "failures": "failure", "errors": "error"}


def format_junit(*summaries: Summary) -> str:
    """Return one suite for the summary of each target language."""
    root = ElementTree.Element("testsuites")
    root.extend(map(_create_suite, summaries))
    for element in (root, *root):
        for key, tag in (_COUNTED_TAGS if element is root else _COUNTED_TAGS | {"skipped": "skipped"}).items():
            element.set(key, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    text = _INVALID_CHARACTER.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _create_suite(summary: Summary) -> ElementTree.Element:
    suite = ElementTree.Element("testsuite", name=f"audit: {reveal_characters(summary['victim'])}")
    verdict_case = ElementTree.SubElement(suite, "testcase", classname="audit", name="verdict")
    verdicts = format_verdicts(summary)
    if status := summary["exit_status"]:
        ElementTree.SubElement(verdict_case, "failure" if status == 1 else "error", message=verdicts[0])
    ElementTree.SubElement(verdict_case, "system-out").text = "\n".join(verdicts)
    failures, groups = summary["gate"]["failures"] if summary["gate"] else [], group_findings(summary)
    for name, test in summary["tests"].items():
        case = ElementTree.SubElement(suite, "testcase", classname=f"audit.{test['kind']}", name=name)
        examples = "\n\n".join(map(format_finding, groups.get(name, [])[:FINDING_COUNT]))
        if reasons := [failure["reason"] for failure in failures if failure["test"] == name]:
            ElementTree.SubElement(case, "failure", message="; ".join(reasons)).text = examples
        elif test["skip_reason"]:
            ElementTree.SubElement(case, "skipped", message=test["skip_reason"])
        else:
            counts = f"{test['error_count']} of {test['row_count']} inputs have a critical error."
            ElementTree.SubElement(case, "system-out").text = f"{counts}\n\n{examples}".strip()
    return suite
