import json
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from grounding.schema import Call, Turn
from guard import Reporter


class Service(ThreadingHTTPServer):
    """Gives the scripted replies first, and then stores what it is sent."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.batches, self.max_items = [], [], 5000
        self.open = threading.Event()
        self.open.set()

    @property
    def ids(self):
        return [call["id"] for batch in self.batches for call in batch]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        batch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert (self.path, self.headers["Authorization"]) == ("/api/v1/calls", "Bearer key")
        self.server.open.wait()
        if self.server.replies:
            status, body = self.server.replies.pop(0)
        elif len(batch) > self.server.max_items:
            status, body = 413, "too large"
        else:
            self.server.batches.append(batch)
            status, body = 200, {"stored": len(batch), "unchanged": 0, "errors": []}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.open.set()
        server.shutdown()


@pytest.fixture
def start(service, tmp_path):
    return lambda **options: Reporter(
        service.url, "key", **{"spool": tmp_path / "spool", "interval": 0.01, **options}
    )


def call(id, text="Hello."):
    turns = [Turn(role="caller", text=text)]
    return Call(id=id, agent="a", started_at=datetime(2026, 1, 1, tzinfo=UTC), turns=turns)


def test_calls_arrive_in_order_and_in_batches(service, start):
    with start(interval=60) as reporter:
        for number in range(1200):
            reporter.send(call(number))
    assert service.ids == [str(number) for number in range(1200)]
    assert len(service.batches) <= 4
    assert Call(**service.batches[0][0]) == call(0)


@pytest.mark.parametrize("reply", [(503, {}), (500, ""), (401, {}), (301, ""), (200, "<html>")])
def test_nothing_is_lost_to_an_answer_that_is_not_the_services_receipt(service, start, reply):
    service.replies = [reply] * 2
    with start() as reporter:
        reporter.send(call("one"))
    assert (service.ids, reporter.sent) == (["one"], 1)


def test_a_refused_turn_is_logged_and_does_not_hold_up_the_rest(service, start, caplog):
    errors = [{"item": 0, "field": "text", "message": "It conflicts."}]
    service.replies = [(422, {"stored": 0, "unchanged": 0, "errors": errors})]
    with start() as reporter:
        reporter.send(call("bad"))
        while not reporter.refused:
            time.sleep(0.01)
        reporter.send(call("good"))
    assert service.ids == ["good"]
    assert "text: It conflicts." in caplog.text


def test_a_batch_that_is_too_large_is_halved(service, start):
    service.max_items = 3
    with start(interval=60) as reporter:
        for number in range(20):
            reporter.send(call(number))
    assert len(service.ids) == 20


def test_the_next_process_sends_what_this_one_could_not(service, start, tmp_path):
    service.replies = [(503, {})] * 1000
    reporter = start()
    reporter.send(call("4111111111111111", "It is 4242 4242 4242 4242."))
    assert not reporter.close(timeout=0.05)
    assert not any(b"4242" in file.read_bytes() for file in tmp_path.iterdir())
    assert (tmp_path / "spool").stat().st_mode & 0o077 == 0
    service.replies.clear()
    assert start().close()
    assert service.ids[0] == "4111111111111111"


def test_a_reporter_made_before_a_fork_works_in_each_process_with_no_close(service, tmp_path):
    script = f"""
import multiprocessing
from guard import Reporter
from grounding.schema import Call
reporter = Reporter({service.url!r}, "key", spool={str(tmp_path / "spool")!r})
def send(id):
    reporter.send(Call(id=id, agent="a", started_at="2026-01-01"))
send("before")
for id in ("one", "two"):
    (child := multiprocessing.get_context("fork").Process(target=send, args=[id])).start()
    child.join()
send("after")
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
    assert set(service.ids) == {"before", "one", "two", "after"}


def test_a_full_spool_keeps_the_oldest_and_counts_the_rest(service, start, tmp_path):
    service.open.clear()
    reporter = start(max_bytes=64 * 1024)
    for number in range(200):
        reporter.send(call(number, "word " * 200))
    reporter.close(timeout=0)
    assert 100 < reporter.lost < 170
    assert (tmp_path / "spool").stat().st_size <= 64 * 1024
    service.open.set()
    assert start().close()
    assert set(service.ids) == {str(number) for number in range(200 - reporter.lost)}


def test_a_wrong_address_or_an_empty_key_is_named_at_once():
    with pytest.raises(ValueError, match="starts with http"):
        Reporter("misspoke.internal", "key")
    with pytest.raises(ValueError, match="misspoke api_key"):
        Reporter("http://127.0.0.1", " ")
