"""The verdict as JUnit XML, with a test case for each check."""

import re
from xml.etree import ElementTree

from platmag.product.report import Report

JUNIT_NAME = "junit.xml"

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(report: Report, release: str) -> bytes:
    """A check that is required but skipped is a failure."""
    root = ElementTree.Element("testsuites")
    name = f"{release} (simulated)" if report.simulated else release
    suite = ElementTree.SubElement(root, "testsuite", name=name, errors="0")
    for check, result in report.checks.items():
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=check)
        summary = _NOT_IN_XML.sub("?", report.summary_of(check))
        if check in report.failures:
            details = _NOT_IN_XML.sub("?", "\n".join(result.problems))
            ElementTree.SubElement(case, "failure", message=summary).text = details
        elif result.status == "skipped":
            ElementTree.SubElement(case, "skipped", message=summary)
        else:
            ElementTree.SubElement(case, "system-out").text = summary
    for key, tag in {"tests": "testcase", "failures": "failure", "skipped": "skipped"}.items():
        suite.set(key, str(len(suite.findall(f".//{tag}"))))
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return xml
