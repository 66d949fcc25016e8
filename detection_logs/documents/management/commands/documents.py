from argparse import ArgumentParser
from datetime import datetime
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from backoffice.audit import COMMAND_LINE
from backoffice.commands import Command as BaseCommand
from detection_logs.documents.models import Document
from detection_logs.documents.readers import read_path
from detection_logs.documents.versions import agent_named, remove_documents, store_articles
from grounding.limits import MAX_ID_LENGTH


class Command(BaseCommand):
    help = "Store a folder or a file in the knowledge base. A changed document gets a new version."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH")
        parser.add_argument("--agent", default="", help="By default, every agent shares them.")
        parser.add_argument(
            "--since",
            type=datetime.fromisoformat,
            metavar="DATE",
            help="When this text came into use, so that earlier calls are judged against it.",
        )
        parser.add_argument(
            "--prune", action="store_true", help="Remove the stored documents that PATH lacks."
        )
        parser.add_argument("--json", action="store_true", help="Print the result as JSON.")

    def handle(
        self, *, path: Path, agent: str, since: datetime | None, prune: bool, json: bool, **_: Any
    ) -> None:
        if since and timezone.is_naive(since):
            since = timezone.make_aware(since)
        if since and since > timezone.now():
            raise CommandError(f"--since {since:%Y-%m-%d} is in the future.")
        if len(agent) > MAX_ID_LENGTH:
            raise CommandError(f"An agent's name may have at most {MAX_ID_LENGTH} characters.")
        reading = read_path(path)
        for problem in reading.problems:
            self.stderr.write(problem)
        if not reading.articles:
            raise CommandError(f"There is no readable document in {path}.")
        owner = agent_named(agent)
        stored = store_articles(reading.articles.values(), owner, by=COMMAND_LINE, since=since)
        removed = 0
        if prune and reading.problems:
            self.stderr.write(
                "Nothing was pruned, since an unreadable file may hold what is missing."
            )
        elif prune:
            known = Document.objects.filter(agent=owner, removed=False)
            gone = [document for document in known if document.key not in reading.articles]
            removed = remove_documents(gone, by=COMMAND_LINE)
        counts = {"stored": stored, "unchanged": len(reading.articles) - stored, "removed": removed}
        if json:
            self.write_json({**counts, "unreadable": reading.problems, "skipped": reading.skipped})
        else:
            skipped = f" Files of other kinds, skipped: {len(reading.skipped):,}."
            line = "{stored:,} stored, {unchanged:,} unchanged, {removed:,} removed.".format(
                **counts
            )
            self.stdout.write(line + skipped * bool(reading.skipped))
        if reading.problems:
            raise CommandError("Some of it could not be read. The rest is stored.")
