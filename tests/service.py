"""Runs Misspoke as its users do: as commands and servers, each in a process of its own."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

ROOT = Path(__file__).resolve().parents[1]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} did not hold within {seconds} s")
        time.sleep(0.1)
    return result


def kill(process):
    """kill -9, with all its children."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Service:
    def __init__(self, home, code=ROOT, **settings):
        unset = ("DATABASE_URL", "CELERY_BROKER_URL", "DJANGO_SETTINGS_MODULE")
        self.env = {name: value for name, value in os.environ.items() if name not in unset}
        self.env |= {"MISSPOKE_HOME": str(home), "PYTHONPATH": str(code), **settings}
        self.code = code
        self.home, self.port, self.processes = Path(home), free_port(), []
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            kill(process)

    def run(self, *arguments, check=True):
        command = [sys.executable, "-m", "misspoke", *map(str, arguments)]
        done = subprocess.run(command, env=self.env, cwd=self.code, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def start(self, module, *arguments, **options):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        options = {"cwd": ROOT, **options}
        process = subprocess.Popen(command, env=self.env, start_new_session=True, **options)
        self.processes.append(process)
        return process

    def serve(self, *arguments, **options):
        process = self.start("misspoke", "serve", "--port", self.port, *arguments, **options)
        wait_for(lambda: process.poll() is not None or self.is_up())
        assert process.poll() is None
        return process

    def is_up(self):
        try:
            return self.request("/healthz")[0] == 200
        except OSError:
            return False

    def key(self):
        scopes = ("--scope=ingest", "--scope=review", "--scope=read")
        return self.run("api_key", "test", *scopes).stdout.split()[-1]

    def request(self, path, body=None, key=""):
        """The status and the JSON of the reply. With a body it is a POST."""
        data = None if body is None else json.dumps(body).encode()
        request = Request(self.url + path, data, {"Authorization": f"Bearer {key}"})
        try:
            with urlopen(request, timeout=60) as reply:
                return reply.status, json.loads(reply.read() or "null")
        except HTTPError as error:
            return error.code, error.read()
