"""A Misspoke of its own in a scratch folder, so that made-up calls never mix with real ones."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

START_SECONDS = 120


class Service:
    def __init__(self, home: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        self._environment = os.environ | {"MISSPOKE_HOME": str(home)}
        for name in ("DATABASE_URL", "CELERY_BROKER_URL", "DJANGO_SETTINGS_MODULE"):
            self._environment.pop(name, None)
        scopes = ["--scope", "ingest", "--scope", "review", "--scope", "read"]
        made = subprocess.check_output(
            _misspoke("api_key", "guard", *scopes), env=self._environment
        )
        self.key = made.decode().split()[-1]
        headers = {"Authorization": f"Bearer {self.key}", "Connection": "close"}
        self.api = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=30)

    def start(self) -> None:
        """Its first start prints the admin's password."""
        command = _misspoke("serve", "--port", str(self._port))
        self._process = subprocess.Popen(command, env=self._environment)
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if httpx.get(f"{self.url}/healthz", timeout=START_SECONDS).is_success:
                    return
            time.sleep(0.5)
        self.stop()
        raise RuntimeError("`misspoke serve` did not start. Its output is above.")

    def wait(self) -> None:
        self._process.wait()

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()


def _misspoke(*arguments: str) -> list[str]:
    return [sys.executable, "-m", "misspoke", *arguments]
