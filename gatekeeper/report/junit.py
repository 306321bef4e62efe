"""A verdict as JUnit XML: a test for the whole, one for each drift, and one for each file's evidence."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gatekeeper.core.verdict import Verdict
from gatekeeper.report.text import conclusion, drift_lines
from gatekeeper.report.visible import visible
from gatekeeper.secrets.redaction import redacted


def as_junit(verdict: Verdict) -> bytes:
    verdict = redacted(verdict)
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="gatekeeper")

    def case(group: str, name: str, outcome: str | None, message: str, text: str = "") -> None:
        test = SubElement(suite, "testcase", classname=f"gatekeeper.{group}", name=visible(name))
        if outcome:
            SubElement(test, outcome, message=visible(message)).text = visible(text)

    case("verdict", "behaviour is kept", _outcome(verdict), verdict.full_message, conclusion(verdict))
    for drift in verdict.drift:
        lines = list(drift_lines(drift))
        case(drift.kind, drift.name, "failure", lines[0], "\n".join(lines))
    for file in verdict.files:
        outcome = None
        if file.gaps:
            outcome = "skipped" if verdict.ok else "failure"
        case("evidence", file.path, outcome, "unproven", "\n".join(gap.message for gap in file.gaps))
    suite.set("tests", str(len(suite)))
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(len(suite.findall(f"*/{tag}"))))
    indent(root)
    document: bytes = tostring(root, "utf-8", xml_declaration=True)
    return document + b"\n"


def _outcome(verdict: Verdict) -> str | None:
    """JUnit's element for the verdict as a whole. A pass has none."""
    if verdict.rejects:
        return "failure"
    if not verdict.ok:
        return "error"
    return "skipped" if verdict.diff is None else None
