import json
from argparse import ArgumentParser
from typing import Any

from backoffice import audit
from backoffice.commands import Command as BaseCommand
from backoffice.commands import progress_bar
from detection_logs.call_json import calls_as_json
from detection_logs.models import Call, Label, Verdict
from detection_logs.recount import in_batches

CALLS_PER_BATCH = 100


class Command(BaseCommand):
    help = "Write every call to standard output as JSON Lines, which `ingest` reads back."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--agent", help="Only this agent's calls.")

    def handle(self, *, agent: str | None, **_: Any) -> None:
        calls = Call.objects.filter(agent__isnull=False, erased_at=None)
        calls = calls.filter(agent__name=agent) if agent else calls
        total, done = calls.count(), 0
        audit.record(audit.COMMAND_LINE, "dumped calls", agent or "all agents", f"{total} calls")
        with progress_bar("calls") as progress:
            for batch in in_batches(calls, CALLS_PER_BATCH):
                for call in calls_as_json(batch):
                    self.stdout.write(json.dumps(call))
                progress(done := done + len(batch), total)
        if waiting := sum(model.objects.filter(turn=None).count() for model in (Verdict, Label)):
            self.stderr.write(f"Left out: {waiting} verdicts and labels that wait for their turn.")
