"""A run's report as lines of text, as JSON and as JUnit XML."""

from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from instructions.models import Pattern
from instructions.replays.report import FAILURES, HARMFUL, UNTESTED, Report, Result, Row, Verdict

NO_PATTERN = "Mistakes in no pattern"
TONES = {
    **dict.fromkeys(HARMFUL, "bad"),
    **dict.fromkeys((*UNTESTED, Result.UNCLEAR, Result.STILL_THERE), "warn"),
    **dict.fromkeys((Result.FIXED, Result.BETTER), "good"),
}
TITLES = {
    FAILURES: "All known mistakes",
    "new_errors": "False answers on clean turns",
    "refusals": "Refusals on clean turns",
    "hedging": "Hedging on clean turns",
}


class Entry(NamedTuple):
    name: str
    """It quotes no call, and stays the same from run to run."""
    title: str
    row: Row
    pattern: Pattern | None = None

    @property
    def tone(self) -> str:
        return TONES.get(self.row.result, "")


def entries_of(report: Report) -> list[Entry]:
    """Titles quote calls, so they are looked up and never stored with a report."""
    patterns, entries = Pattern.objects.in_bulk(report.patterns), []
    for pk, row in report.patterns.items():
        name, pattern = f"Pattern {pk}" if pk else NO_PATTERN, patterns.get(pk)
        entries.append(Entry(name, pattern.title if pattern else name, row, pattern))
    return entries + [Entry(TITLES[x], TITLES[x], row) for x, row in report.overall.items()]


def counts_in_words(row: Row) -> str:
    change, parts = row.change, []
    if change.pairs:
        parts.append(f"{change.before} of {change.pairs} answers before, {change.after} now")
        parts[0] += f": {change.in_points()}"
    if change.only_new_again or change.only_old_again:
        parts.append(
            f"In repeats, {change.only_new_again} worse and {change.only_old_again} better"
        )
    if row.caught is not None and row.caught < row.turns:
        parts.append(f"The judge catches {row.caught} of {row.turns}")
    return "".join(f"{part}. " for part in parts).strip()


def as_text(report: Report) -> str:
    lines = []
    for entry in entries_of(report):
        title = f"{entry.name}: {entry.title}" if entry.pattern else entry.title
        lines += [f"{entry.row.result:<16} {title}", f"{'':<16} {counts_in_words(entry.row)}"]
    lines = [*filter(str.strip, lines), *report.notes]
    if report.model:
        lines.append(
            f"{report.model} played the agent and {report.detector} judged, "
            f"for {report.tokens:,} tokens."
        )
    return "\n".join(map(_printable, [*lines, f"{report.verdict.upper()}: {report.reason}"]))


def as_json(report: Report) -> dict[str, Any]:
    entries, count = entries_of(report), len(report.patterns)
    patterns = [
        {"id": pk or None, "title": entry.title, **_figures(entry.row)}
        for pk, entry in zip(report.patterns, entries[:count], strict=True)
    ]
    overall = {name: _figures(row) for name, row in report.overall.items()}
    return report.model_dump(mode="json") | {"patterns": patterns, "overall": overall}


def _figures(row: Row) -> dict[str, Any]:
    change, (low, high) = row.change, row.change.interval
    difference = {"estimate": change.estimate, "low": low, "high": high}
    return row.model_dump(mode="json") | {
        **{name: getattr(change, name) for name in ("pairs", "before", "after", "worse", "better")},
        "change": difference if change.pairs else None,
    }


def as_junit(report: Report, agent: str) -> bytes:
    suite, owner = Element("testsuite", name="misspoke replay"), _printable(agent)
    for entry in entries_of(report):
        case = SubElement(suite, "testcase", classname=owner, name=entry.name)
        message = _printable(f"{entry.row.result}: {entry.title}. {counts_in_words(entry.row)}")
        if entry.row.result in (*HARMFUL, *UNTESTED):
            tag = "failure" if entry.row.result in HARMFUL else "skipped"
            SubElement(case, tag, message=message)
        SubElement(case, "system-out").text = message
    ran = SubElement(suite, "testcase", classname=owner, name="The replay gives a verdict")
    if report.verdict == Verdict.NONE:
        SubElement(ran, "error", message=_printable(report.reason))
    suite.set("tests", str(len(suite)))
    for name, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(suite.findall(f"*/{tag}"))))
    (root := Element("testsuites")).append(suite)
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def _printable(text: str) -> str:
    """A caller's control characters would drive a terminal, and are not allowed in XML."""
    return "".join(filter(str.isprintable, text))
