from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from backoffice.commands import Command as BaseCommand
from backoffice.commands import progress_bar
from backoffice.jobs.kinds import JobError
from detection_logs.documents.formats import decode
from detection_logs.documents.readers import read_path
from detection_logs.models import Agent
from knowledge.audit.findings import Finding, Level, Question
from knowledge.models import LIVE
from knowledge.models import Finding as StoredFinding
from knowledge.stored_audit import Auditor
from knowledge.traffic import Traffic, read_traffic

CANNOT_RUN = 2
"""The exit status when there is no result. 1 is kept for findings."""
QUOTES_SHOWN = 6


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
        parser.add_argument("--prompt", type=Path, metavar="FILE", help="A prompt to audit too.")
        parser.add_argument(
            "--questions", type=Path, metavar="FILE", help="Expected questions, one to a line."
        )
        parser.add_argument(
            "--fail-on",
            type=str.lower,
            choices=[level.value for level in Level],
            metavar="LEVEL",
            help="Exit with 1 if a finding is at or above low, medium or high.",
        )
        parser.add_argument("--no-nli", dest="nli", action="store_false", help="Leave NLI out.")
        parser.add_argument("--no-llm", dest="llm", action="store_false", help="Leave the LLM out.")
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")

    def handle(self, *, path: Path | None, fail_on: str | None, **options: Any) -> None:
        try:
            ranks = self._audit_path(path, options) if path else self._audit_stored(options)
        except JobError as error:
            raise CommandError(error, returncode=CANNOT_RUN) from error
        if fail_on and (failing := sum(rank >= Level(fail_on).rank for rank in ranks)):
            raise CommandError(f"Findings at or above {fail_on}: {failing:,}.")

    def _audit_stored(self, options: dict[str, Any]) -> list[int]:
        if any(options[name] for name in ("agent", "prompt", "questions")):
            raise JobError("--agent, --prompt and --questions go with a PATH.")
        result = self.run_job("audit", nli=options["nli"], llm=options["llm"])
        live = list(StoredFinding.objects.filter(state__in=LIVE).prefetch_related("questions"))
        if options["json"]:
            self.write_json({**result, "findings": [row.as_json() for row in live]})
        else:
            self.stderr.write("\n".join(result["left_out"]))
            self.stdout.write(
                "{findings:,} findings stand and {fixed:,} were fixed. "
                "Read them at /admin/knowledge/finding/ (`misspoke serve`).".format(**result)
            )
        return [row.level for row in live]

    def _audit_path(self, path: Path, options: dict[str, Any]) -> list[int]:
        reading = read_path(path)
        for problem in reading.problems:
            self.stderr.write(problem)
        if not reading.articles:
            raise JobError(f"There is no readable document in {path}.")
        traffic = self._traffic(options)
        auditor = Auditor.with_models(nli=options["nli"], llm=options["llm"])
        with progress_bar() as progress:
            articles = list(reading.articles.values())
            report = auditor.run(articles, traffic, lambda step: progress(0, None, step))
        if options["json"]:
            self.write_json(
                {
                    "findings": [finding.as_json() for finding in report.findings],
                    "documents": len(articles),
                    "unreadable": reading.problems,
                    "skipped": reading.skipped,
                    "left_out": report.left_out,
                }
            )
        else:
            for finding in report.findings:
                self.stdout.write(_as_text(finding))
            for note in report.left_out:
                self.stderr.write(note)
            self.stdout.write(
                f"Findings: {len(report.findings):,}. Documents: {len(articles):,}. "
                f"Unreadable: {len(reading.problems):,}. Of other kinds: {len(reading.skipped):,}."
            )
        return [finding.level.rank for finding in report.findings]

    def _traffic(self, options: dict[str, Any]) -> Traffic:
        traffic = Traffic()
        if agent := Agent.objects.filter(name=options["agent"]).first():
            traffic = read_traffic(agent)
        elif options["agent"]:
            self.stderr.write(f"No agent is named {options['agent']!r}, so no call was read.")
        if options["prompt"]:
            traffic.prompt = _read(options["prompt"])
        if options["questions"]:
            lines = map(str.strip, _read(options["questions"]).splitlines())
            traffic.questions += [Question(line) for line in lines if line]
        return traffic


def _read(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except (OSError, ValueError) as error:
        raise JobError(f"{path} could not be read: {error}") from error


def _as_text(finding: Finding) -> str:
    lines = [f"{finding.level} {finding.kind}: {finding.explanation}"]
    lines += [f"  {q.document}:{q.line}: {q.text}" for q in finding.quotes[:QUOTES_SHOWN]]
    if len(finding.quotes) > QUOTES_SHOWN:
        lines.append(f"  and {len(finding.quotes) - QUOTES_SHOWN:,} more")
    if finding.questions:
        lines.append(f"  Times asked: {len(finding.questions):,}")
    if finding.turns:
        lines.append(f"  Hallucinations that touch it: {len(finding.turns):,}")
    # A document's control characters must not reach the terminal.
    return (
        "".join("".join(c if c.isprintable() else " " for c in line) + "\n" for line in lines)
        + "\n"
    )
