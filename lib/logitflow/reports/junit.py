"""The checks as JUnit XML, which CI systems show as test results."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from logitflow.checks.records import Check


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x1f]", " ", text)  # XML has no way to write these


def junit_xml(checks: Sequence[Check]) -> bytes:
    counts = {
        "tests": str(len(checks)),
        "failures": str(sum(not each.passed for each in checks)),
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="logitflow", errors="0")
    for each in checks:
        names = {
            "classname": _printable(each.dataset or "logitflow"),
            "name": _printable(each.title),
        }
        case = ElementTree.SubElement(suite, "testcase", names)
        if not each.passed:
            ElementTree.SubElement(case, "failure", message=_printable(each.outcome))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
