"""Keeps a few child processes running until this one is told to stop."""

import signal
import subprocess
import threading
from collections.abc import Sequence

SECONDS_TO_STOP = 10


def supervise(main: Sequence[str], helpers: Sequence[Sequence[str]]) -> int:
    """Restart a helper that dies. When `main` ends, stop them all and return its exit status."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    leader = subprocess.Popen(main)
    children: list[subprocess.Popen[bytes] | None] = [None] * len(helpers)
    try:
        while not stop.wait(1) and leader.poll() is None:
            for position, child in enumerate(children):
                if child is None or child.poll() is not None:
                    children[position] = subprocess.Popen(helpers[position])
        return 0 if stop.is_set() else leader.returncode
    finally:
        _stop([leader, *filter(None, children)])


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            process.kill()  # The sweep gives its job to the next worker.
