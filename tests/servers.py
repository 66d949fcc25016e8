"""Throwaway Redis and Postgres servers, for tests that kill them."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest

from tests.service import free_port, kill, wait_for


class Server:
    def __init__(self):
        self.port, self.folder = free_port(), tempfile.mkdtemp(prefix="misspoke-server-")
        self.options = {"cwd": self.folder, "stdout": subprocess.DEVNULL, "start_new_session": True}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        def is_up():
            if self.process is None or self.process.poll() is not None:
                self.process = subprocess.Popen(self.command, **self.options)
            return self.answers()

        self.process = None
        wait_for(is_up)

    def kill(self):
        kill(self.process)


class Redis(Server):
    """It keeps nothing on disk, so killing it loses every message."""

    def __init__(self):
        super().__init__()
        if not shutil.which("redis-server"):
            pytest.skip("redis-server is not installed.")
        self.url = f"redis://127.0.0.1:{self.port}"
        self.command = [
            "redis-server",
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--save",
            "",
        ]

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Postgres(Server):
    def __init__(self, *arguments):
        super().__init__()
        on_path = [Path(found).resolve() for found in [shutil.which("initdb")] if found]
        if not (initdbs := on_path or sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
            pytest.skip("Postgres is not installed.")
        if os.geteuid() == 0:  # Postgres refuses to run as root.
            shutil.chown(self.folder, "nobody")
            self.options["user"] = "nobody"
        create = [initdbs[-1], "--no-sync", "-Atrust", "-Utest", "-EUTF8", "--locale=C", "data"]
        subprocess.run(create, check=True, **self.options)
        self.url = f"postgres://test@127.0.0.1:{self.port}/postgres"
        self.command = [initdbs[-1].with_name("postgres"), "-Ddata", f"-p{self.port}", "-k", ""]
        self.command += arguments

    def kill(self):
        """Each backend leads its own process group, so they are killed one by one."""
        subprocess.run(["pkill", "-9", "--parent", str(self.process.pid)], check=False)
        super().kill()

    def answers(self):
        try:
            return bool(self.query("SELECT 1"))
        except psycopg.OperationalError:
            return False

    def query(self, sql):
        with psycopg.connect(self.url) as connection:
            return connection.execute(sql).fetchall()


if __name__ == "__main__":  # Runs a command with DATABASE_URL set to a throwaway Postgres.
    with Postgres("-cfsync=off") as postgres:
        status = subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": postgres.url})
    sys.exit(status)
