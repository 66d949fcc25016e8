from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from backoffice import audit
from backoffice.commands import Command as BaseCommand
from backoffice.commands import progress_bar
from backoffice.jobs.kinds import JobError, Progress
from backoffice.jobs.runner import run_now
from backoffice.spreadsheets import csv_lines
from detection_logs.documents.formats import decode
from detection_logs.documents.readers import read_path
from detection_logs.models import Agent
from knowledge import sheet
from knowledge.audit.engine import Traffic
from knowledge.audit.findings import Level, Question
from knowledge.known_findings import new_part, read_known
from knowledge.life_cycle import dismissed
from knowledge.models import LIVE, Finding
from knowledge.sheet import Entry
from knowledge.stored_audit import Auditor
from knowledge.traffic import read_traffic

CANNOT_RUN = 2
"""The exit status when there is no result. 1 is kept for findings."""
KNOWN = "known"
SHOWN = 6


class Command(BaseCommand):
    help = "Find contradictions, malformed lines and gaps in a knowledge base."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "path",
            nargs="?",
            type=Path,
            metavar="PATH",
            help="A folder or a file; nothing of it is stored. Without it, the stored documents.",
        )
        parser.add_argument("--agent", help="Audit PATH with this agent's prompt and calls.")
        for name, meaning in {
            "--prompt": "A prompt to audit too.",
            "--questions": "Expected questions, one to a line.",
            "--known": "What an earlier --json printed. --fail-on ignores those findings.",
            "--csv": "Write the findings to this spreadsheet too.",
        }.items():
            parser.add_argument(name, type=Path, metavar="FILE", help=meaning)
        parser.add_argument(
            "--fail-on",
            type=str.lower,
            choices=[level.value for level in Level],
            metavar="LEVEL",
            help="Exit with 1 if a finding that is not known is at or above low, medium or high.",
        )
        parser.add_argument("--no-llm", dest="llm", action="store_false", help="Leave the LLM out.")
        parser.add_argument("--no-nli", action="store_true", help=SUPPRESS)  # It is never used.
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")

    def handle(self, *, path: Path | None, fail_on: str | None, **options: Any) -> None:
        try:
            known = (
                read_known(_read(options["known"]), options["known"]) if options["known"] else []
            )
            entries, result = (
                self._audit_path(path, options) if path else self._audit_stored(options)
            )
            for entry in entries:
                if not (new := new_part(entry.finding, known)):
                    entry.state = KNOWN
                elif not options["json"]:  # The JSON stays whole, to be the next --known.
                    entry.finding = new
            self._report(entries, result, options)
        except JobError as error:
            raise CommandError(error, returncode=CANNOT_RUN) from error
        ranks = [entry.finding.level.rank for entry in entries if entry.state in LIVE]
        if fail_on and (failing := sum(rank >= Level(fail_on).rank for rank in ranks)):
            raise CommandError(f"Findings at or above {fail_on}: {failing:,}.")

    def _audit_stored(self, options: dict[str, Any]) -> tuple[list[Entry], dict[str, Any]]:
        if any(options[name] for name in ("agent", "prompt", "questions")):
            raise JobError("--agent, --prompt and --questions go with a PATH.")
        with self._progress() as progress:
            result = run_now("audit", by=audit.COMMAND_LINE, progress=progress, llm=options["llm"])
        return sheet.stored_entries(Finding.objects.filter(state__in=LIVE)), result

    def _audit_path(
        self, path: Path, options: dict[str, Any]
    ) -> tuple[list[Entry], dict[str, Any]]:
        reading = read_path(path)
        for problem in reading.problems:
            self.stderr.write(problem)
        if not (articles := list(reading.articles.values())):
            raise JobError(f"There is no readable document in {path}.")
        agent = Agent.objects.filter(name=options["agent"]).first()
        if options["agent"] and not agent:
            self.stderr.write(f"No agent is named {options['agent']!r}, so no call was read.")
        traffic = read_traffic(agent) if agent else Traffic()
        if options["prompt"]:
            traffic.prompt, traffic.prompt_call = _read(options["prompt"]), ""
        if options["questions"]:
            lines = map(str.strip, _read(options["questions"]).splitlines())
            traffic.questions += [Question(line) for line in lines if line]
        with self._progress() as progress:
            report = Auditor.configured(llm=options["llm"]).run(articles, traffic, progress)
        settled = dismissed(agent.pk if agent else None)
        entries = [
            Entry.of(finding, number, "open" if new_part(finding, settled) else "dismissed")
            for number, finding in enumerate(report.findings, 1)
        ]
        read = {
            "documents": len(articles),
            "unreadable": reading.problems,
            "skipped": reading.skipped,
        }
        return entries, {**read, "left_out": report.left_out, "unread": report.unread}

    @contextmanager
    def _progress(self) -> Iterator[Progress]:
        """Each step is printed, on a terminal or not, since one of them gives the cost."""
        steps = [""]
        with progress_bar("group") as bar:

            def progress(done: int, total: int | None = None, step: str = "") -> None:
                if step != steps[-1]:
                    steps.append(step)
                    self.stderr.write(step, style_func=str)
                if total:
                    bar(done, total)

            yield progress

    def _report(
        self, entries: list[Entry], result: dict[str, Any], options: dict[str, Any]
    ) -> None:
        for note in result["left_out"]:
            self.stderr.write(note)
        if unread := result["unread"]:
            self.stderr.write(_printable(f"Not read by the LLM: {', '.join(_first(unread))}."))
        if options["json"]:
            self.write_json({**result, "findings": list(map(_as_json, entries))})
        else:
            new = [entry for entry in entries if entry.state in LIVE]
            self.stdout.write("".join(map(_as_text, new)), ending="")
            counts: dict[str, Any] = {
                "findings": new,
                "known or dismissed": len(entries) - len(new),
            }
            counts |= {
                n: result[n] for n in ("fixed", "documents", "unreadable", "skipped") if n in result
            }
            sizes = {name: x if isinstance(x, int) else len(x) for name, x in counts.items()}
            self.stdout.write(" ".join(f"{name.capitalize()}: {n:,}." for name, n in sizes.items()))
        if options["csv"]:
            lines = csv_lines([sheet.HEADER, *sheet.rows(entries)])
            try:
                options["csv"].write_text("".join(lines), encoding="utf-8", newline="")
            except OSError as error:
                raise JobError(f"{options['csv']} could not be written: {error}") from error


def _read(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except (OSError, ValueError) as error:
        raise JobError(f"{path} could not be read: {error}") from error


def _as_json(entry: Entry) -> dict[str, object]:
    finding = entry.finding
    return {
        "kind": finding.kind,
        "level": finding.level,
        "state": entry.state,
        "explanation": finding.explanation,
        "quotes": list(map(asdict, finding.quotes)),
        "questions": [question.text for question in finding.questions],
        "nearest": finding.nearest or None,
        "told": entry.told,
        "hallucinations": entry.hallucinations,
    }


def _as_text(entry: Entry) -> str:
    finding = entry.finding
    lines = [
        line
        for side in finding.sides
        for line in _first([f"{quote.document}:{quote.line}: {quote.text}" for quote in side])
    ]
    facts = {
        "Calls in which callers were told": entry.told,
        "Times asked": len(finding.questions),
        "Hallucinations": entry.hallucinations,
        "Nearest article": finding.nearest,
    }
    lines += [f"{name}: {fact}" for name, fact in facts.items() if fact]
    head = f"{finding.level} {finding.kind}: {finding.explanation}"
    return "\n  ".join(map(_printable, [head, *lines])) + "\n\n"


def _first(items: list[str]) -> list[str]:
    return [*items[:SHOWN], f"and {len(items) - SHOWN:,} more"] if items[SHOWN:] else items


def _printable(line: str) -> str:
    """A document's control characters must not reach the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)
