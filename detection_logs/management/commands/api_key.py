from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from backoffice import audit
from backoffice.commands import Command as BaseCommand
from detection_logs.keys import make_key
from detection_logs.models import Scope
from detection_logs.spellings import agent_called
from grounding.limits import MAX_ID_LENGTH


class Command(BaseCommand):
    help = "Make an API key and print it, once, as the last line."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="Who or what will use it.")
        parser.add_argument("--scope", action="append", required=True, choices=Scope.values)
        only = "Limit it to this agent, which is created if it is new. May be repeated."
        parser.add_argument("--agent", action="append", default=[], help=only)

    def handle(self, *, name: str, scope: list[str], agent: list[str], **_: Any) -> None:
        if not all(0 < len(each.strip()) <= MAX_ID_LENGTH for each in (name, *agent)):
            raise CommandError(f"A name has from 1 to {MAX_ID_LENGTH} characters.")
        agents = [agent_called(each) for each in agent]
        _key, secret = make_key(name, scope, by=audit.COMMAND_LINE, agents=agents)
        self.stdout.write(secret)
