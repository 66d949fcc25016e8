"""Throwaway servers, for tests that kill them or need them set up in their own way."""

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

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def drop_root(self):
        if os.geteuid() == 0:  # Postgres and PgBouncer refuse to run as root.
            shutil.chown(self.folder, "nobody")
            self.options["user"] = "nobody"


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


class RabbitMq(Server):
    """It cuts off a consumer after a second without an acknowledgement, in place of 30 minutes."""

    def __init__(self):
        super().__init__()
        if not (program := shutil.which("rabbitmq-server", path="/usr/lib/rabbitmq/bin")):
            pytest.skip("RabbitMQ is not installed.")
        self.url, self.command, folder = (
            f"amqp://127.0.0.1:{self.port}",
            [program],
            Path(self.folder),
        )
        (folder / "advanced.config").write_text(
            f'[{{rabbit, [{{tcp_listeners, [{{"127.0.0.1", {self.port}}}]}},'
            " {consumer_timeout, 1000}, {channel_tick_interval, 200}]}]."
        )
        files = {"ADVANCED_CONFIG_FILE": "advanced.config", "ENABLED_PLUGINS_FILE": "plugins"}
        files |= {"MNESIA_BASE": "data", "LOG_BASE": "log"}
        own = {name: str(folder / file) for name, file in files.items()}
        own |= {"NODENAME": f"test{self.port}@localhost", "DIST_PORT": str(free_port())}
        self.options["env"] = os.environ | {f"RABBITMQ_{k}": v for k, v in own.items()}
        self.options["env"] |= {"HOME": self.folder, "ERL_EPMD_ADDRESS": "127.0.0.1"}


class PgBouncer(Server):
    """In transaction mode. It resets a connection after each, so nothing can last by luck."""

    def __init__(self, postgres):
        super().__init__()
        if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
            pytest.skip("PgBouncer is not installed.")
        self.drop_root()
        self.url, self.command = f"postgres://test@127.0.0.1:{self.port}/postgres", [program, "ini"]
        self.options["stderr"] = subprocess.DEVNULL
        Path(self.folder, "ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={postgres.port} user=test\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nserver_reset_query_always = 1\n"
        )


class Postgres(Server):
    def __init__(self, *arguments):
        super().__init__()
        on_path = [Path(found).resolve() for found in [shutil.which("initdb")] if found]
        if not (initdbs := on_path or sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
            pytest.skip("Postgres is not installed.")
        self.drop_root()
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
    # Autovacuum cannot see a test's uncommitted rows, and would have joins planned for none.
    with Postgres("-cfsync=off", "-cautovacuum=off", "-clog_min_messages=fatal") as postgres:
        status = subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": postgres.url})
    sys.exit(status)
