"""A verdict as JUnit XML: a test for the whole, one for each drift, and one for each file's evidence."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gatekeeper.core.verdict import Status, Verdict
from gatekeeper.report.text import as_lines
from gatekeeper.report.visible import visible
from gatekeeper.secrets.redaction import redacted

_JUDGED = (Status.DRIFT, Status.REFUSED, Status.UNPROVEN)


def as_junit(verdict: Verdict) -> bytes:
    verdict = redacted(verdict)
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="gatekeeper")

    def case(group: str, name: str, outcome: str | None, message: str, text: str = "") -> None:
        test = SubElement(suite, "testcase", classname=f"gatekeeper.{group}", name=visible(name))
        if outcome:
            SubElement(test, outcome, message=visible(message)).text = visible(text)

    if verdict.ok:
        outcome = "skipped" if verdict.diff is None else None
    else:
        outcome = "failure" if verdict.status in _JUDGED else "error"
    case("verdict", "behaviour is kept", outcome, verdict.message, f"{verdict.word}: {verdict.message}")
    for drift in verdict.drift:
        lines = as_lines(Verdict(verdict.status, verdict.reason, "", drift=(drift,)))[:-1]
        case(drift.kind, drift.name, "failure", lines[0], "\n".join(lines))
    for file in verdict.evidence.files if verdict.evidence else ():
        outcome = ("skipped" if verdict.ok else "failure") if file.gaps else None
        case("evidence", file.path, outcome, "unproven", "\n".join(gap.message for gap in file.gaps))
    suite.set("tests", str(len(suite)))
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(len(suite.findall(f"*/{tag}"))))
    indent(root)
    document: bytes = tostring(root, "utf-8", xml_declaration=True)
    return document + b"\n"
