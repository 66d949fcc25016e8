"""Keeps a few child processes running until this one is told to stop."""

import ctypes
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence

SECONDS_TO_STOP = 10
PR_SET_PDEATHSIG = 1


def supervise(main: Sequence[str], helpers: Sequence[Sequence[str]]) -> int:
    """Restart a helper that dies. When `main` ends, stop them all and return its exit status."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    leader = _start(main)
    children: list[subprocess.Popen[bytes] | None] = [None] * len(helpers)
    try:
        while not stop.wait(1) and leader.poll() is None:
            for position, child in enumerate(children):
                if child is None or child.poll() is not None:
                    children[position] = _start(helpers[position])
        return 0 if stop.is_set() else leader.returncode
    finally:
        _stop([leader, *filter(None, children)])


def _start(command: Sequence[str]) -> subprocess.Popen[bytes]:
    """On Linux the child stops even if this process is killed, so no orphan keeps the port."""
    if sys.platform != "linux":
        return subprocess.Popen(command)
    prctl = ctypes.CDLL(None).prctl
    return subprocess.Popen(command, preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGTERM))


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            process.kill()  # The sweep gives its job to the next worker.
