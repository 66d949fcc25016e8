from argparse import ArgumentParser
from datetime import date
from typing import Any

from django.core.management.base import CommandError

from backoffice.commands import Command as BaseCommand
from detection_logs.importers.models import Connection
from detection_logs.importers.pull.keys import LOGINS, account_hash, key_from_environment

MAX_ERRORS_SHOWN = 20


class Command(BaseCommand):
    help = (
        "Fetch past calls from Vapi, Retell, ElevenLabs or Langfuse. The key comes from "
        "VAPI_API_KEY, RETELL_API_KEY, ELEVENLABS_API_KEY, or LANGFUSE_PUBLIC_KEY and "
        "LANGFUSE_SECRET_KEY. Run it again for newer calls, or after it was stopped."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("vendor", choices=LOGINS)
        parser.add_argument("--since", type=date.fromisoformat, metavar="DATE", help="First day.")
        parser.add_argument("--base-url", default="", help="Another region, or your own server.")
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")

    def handle(
        self, *, vendor: str, since: date | None, base_url: str, json: bool, **_: Any
    ) -> None:
        account = account_hash(vendor, base_url, key_from_environment(vendor))
        first = {"vendor": vendor, "base_url": base_url, "since": since, "keeps_up": False}
        connection = Connection.objects.get_or_create(account=account, defaults=first)[0]
        reaches_further = (since or date.min) < (connection.since or date.min)
        if reaches_further or not connection.sealed_key:  # It never narrows what a page set up.
            Connection.objects.filter(pk=connection.pk).update(since=since)
        pulled = self.run_job("pull", connection=connection.pk)
        if json:
            self.write_json(pulled)
        else:
            self.stdout.write("Stored {stored:,}. Already stored: {unchanged:,}.".format(**pulled))
            if waiting := pulled["waiting"]:
                self.stdout.write(f"Left for the next pull, such as unfinished calls: {waiting:,}.")
        if errors := pulled["errors"]:
            self.stderr.write("\n".join(errors[:MAX_ERRORS_SHOWN]))
            raise CommandError(f"Not stored: {pulled['failed']:,}. See Ingest health.")
