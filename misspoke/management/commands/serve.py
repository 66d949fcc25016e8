import secrets
import socket
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import CommandError
from django.db import connection

from backoffice.commands import Command as BaseCommand
from backoffice.jobs.kinds import LONG_QUEUE, SHORT_QUEUE
from detection_logs.models import Installation
from misspoke.import_path import ROOT
from misspoke.processes import supervise

THREADS = 8
"""Of each web process. Live verdicts that wait in them share one commit."""


class Command(BaseCommand):
    help = "Serve the web pages and the API and, with no broker set, run the jobs too."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=1, help="Web processes.")

    def handle(self, *, host: str, port: int, workers: int, **_: Any) -> None:
        address = _free_address(host, port)
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        Installation.objects.update(
            served_at=f"http://{f'[{name}]' if ':' in name else name}:{port}"
        )
        self.stdout.write(f"Misspoke is at {Installation.get().url}/admin/")
        if not User.objects.exists():
            password = secrets.token_urlsafe(12)
            User.objects.create_superuser("admin", password=password)
            self.stdout.write("Log in with this, shown only once:\n  username: admin")
            self.stdout.write(f"  password: {password}")
        self.stdout.flush()
        connection.close()
        web = [
            *(sys.executable, "-m", "granian", "--interface=wsgi", "--log-level=error"),
            *(f"--host={address}", f"--port={port}", f"--workers={workers}"),
            *(f"--blocking-threads={THREADS}", "--respawn-failed-workers"),
            *("--workers-kill-timeout=5", f"--working-dir={ROOT}"),
            # Granian would look for a dotted name in the working folder, and put that first.
            f"{ROOT / 'misspoke' / 'wsgi.py'}:application",
        ]
        if status := supervise(web, _background() if settings.EMBEDDED_WORKER else []):
            raise CommandError(f"The web server stopped with status {status}.")


def _background() -> list[list[str]]:
    celery = [sys.executable, "-m", "celery", "--quiet", "--app=misspoke"]
    short, long = (
        [*celery, "worker", "--pool=solo", f"--queues={queue}", f"--hostname={queue}@%h"]
        for queue in (SHORT_QUEUE, LONG_QUEUE)
    )
    return [short, ["nice", *long], [*celery, "beat"]]


def _free_address(host: str, port: int) -> str:
    """Granian would share a busy port with whatever holds it, so try the port first."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server((str(address[0]), port), family=family).close()
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}:{port}: {error}. Try --port.") from error
    return str(address[0])
