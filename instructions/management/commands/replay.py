import traceback
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from backoffice import audit
from backoffice.commands import Command as BaseCommand
from backoffice.commands import progress_bar
from backoffice.jobs.kinds import JobError
from detection_logs.documents.formats import decode
from instructions.gate import formats, runs
from instructions.models import GateRun
from instructions.replays.report import Report, Verdict
from qa.rates.slices import BadSlice, Slice

EXIT_CODES = {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.NONE: 2}


class Command(BaseCommand):
    help = (
        "Replay an agent's known mistakes and some clean turns under a new prompt. Exits 0 if it "
        "passes, 1 if it brings a mistake back or does harm, and 2 if there is no verdict."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--agent", required=True)
        parser.add_argument("--prompt", required=True, type=Path, metavar="FILE")
        parser.add_argument(
            "--against", default="", metavar="VERSION", help="By default, the latest call's."
        )
        parser.add_argument(
            "--model", default="", help="What plays the agent. By default the agent's own setting."
        )
        parser.add_argument(
            "--detector",
            default="",
            metavar="facts|local|llm|FOLDER",
            help="What judges the answers. By default the agent's own setting, or else llm.",
        )
        parser.add_argument("--junit", type=Path, metavar="FILE", help="Write JUnit XML too.")
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")

    def handle(self, *, agent: str, junit: Path | None, json: bool, **options: Any) -> None:
        run = None
        try:
            run = _create(agent, **options)
            with progress_bar() as progress:
                report = runs.perform(run, progress, lambda cost: self.stderr.write(cost, str))
        except (JobError, BadSlice) as error:
            report = Report(reason=str(error))
        except Exception as error:  # Python would exit with 1, which says that the prompt is bad.
            traceback.print_exc()
            report = Report(reason=f"The replay crashed with {type(error).__name__}.")
        if json:
            about = {"against": run and run.base.version, "page": run and run.get_absolute_url()}
            self.write_json({"agent": agent, **about, **formats.as_json(report)})
        else:
            if run and report.rows:
                self.stdout.write(f"Against {run.base}. The answers: {run.get_absolute_url()}")
            self.stdout.write(formats.as_text(report))
        verdict = report.verdict
        if junit and not self._write(junit, formats.as_junit(report, agent)):
            verdict = Verdict.NONE
        if verdict != Verdict.PASS:
            raise SystemExit(EXIT_CODES[verdict])

    def _write(self, path: Path, content: bytes) -> bool:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            self.stderr.write(f"{path} could not be written: {error.strerror}.")
            return False
        return True


def _create(name: str, prompt: Path, against: str, model: str, detector: str, **_: Any) -> GateRun:
    if not (agent := Slice.named(name).agent):
        raise JobError("Name the agent with --agent.")
    try:
        text = decode(prompt.read_bytes())
    except OSError as error:
        raise JobError(f"{prompt} could not be read: {error.strerror}.") from None
    except ValueError as error:
        raise JobError(f"{prompt} could not be read: {error}.") from None
    by = audit.COMMAND_LINE
    return runs.create(agent, text, by, against=against, model=model, detector=detector)
