import sqlite3

from tests.cast import call, said
from tests.service import kill, wait_for

PRIVATE = "Her diagnosis is gout"


def test_a_crash_is_logged_without_the_callers_words_or_the_key(service, tmp_path):
    key = service.key()
    with sqlite3.connect(service.home / "misspoke.sqlite3") as database:
        for table in ("detection_logs_verdict", "qa_queue"):  # As a database quotes a bad row.
            database.execute(
                f"CREATE TRIGGER no_{table} BEFORE INSERT ON {table} "
                f"BEGIN SELECT RAISE(ABORT, '{PRIVATE}'); END"
            )
    with (log := tmp_path / "log").open("w") as file:
        server = service.serve(stdout=file, stderr=file)
        sent = [call("c1", said(PRIVATE), checked_by="judge@1"), {"id": "c2", PRIVATE: PRIVATE}]
        assert service.request("/api/v1/calls", sent, key)[0] == 207
        assert service.request("/api/v1/calls", sent, f"{key}x")[0] == 401
        verdict = {"call": "c1", "turn": 0, "detector": "judge@1", "hallucination": True}
        status, body = service.request("/api/v1/verdicts", verdict, key)
        service.run(
            "shell", "-c", "from backoffice.jobs.queue import start; start('draw', reviews=10)"
        )
        wait_for(lambda: "qa/queue/draw.py" in log.read_text())
        kill(server)
    logged = log.read_text()
    assert (status, "write_path/save.py" in logged, "IntegrityError" in logged) == (500, True, True)
    assert PRIVATE not in logged + body.decode()
    assert key not in logged
