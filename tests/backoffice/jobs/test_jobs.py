import json
from datetime import timedelta

import pytest
from django.utils import timezone
from django_celery_beat.models import PeriodicTask
from kombu.exceptions import OperationalError

from backoffice.jobs import queue, runner
from backoffice.jobs.kinds import KINDS, job
from backoffice.jobs.models import Job
from backoffice.jobs.schedule import install_schedule

pytestmark = pytest.mark.django_db


@pytest.fixture
def work(monkeypatch):
    """Declares the kind "test" with the given function."""
    monkeypatch.setitem(KINDS, "test", None)
    monkeypatch.setattr(runner, "SECONDS_BETWEEN_REPORTS", 0)
    return job("test", "A test", needs="jobs.add_job")


@pytest.fixture
def sent(monkeypatch):
    messages = []
    monkeypatch.setattr(
        "celery.current_app.send_task",
        lambda name, args, queue, **_: messages.append((*args, queue)),
    )
    return messages


def run(kind="test", **params):
    queued = queue.start(kind, **params)
    runner.run(queued.pk)
    return Job.objects.get(pk=queued.pk)


def test_a_second_message_for_a_job_does_nothing(work):
    runs = []
    work(lambda progress, n: runs.append(n) or {"n": n})
    done = run(n=3)
    runner.run(done.pk)
    assert (runs, done.state, done.result) == ([3], "done", {"n": 3})


def test_an_equal_job_waits_for_the_running_one(work):
    inner = []
    work(lambda progress: inner.append(run().state))
    run()
    assert inner == ["queued"]
    assert queue.start("test") == queue.start("test")


def test_a_crash_is_tried_three_times_and_a_known_failure_once(work):
    work(lambda progress: 1 / 0)
    assert [run().state for _ in range(3)] == ["queued", "queued", "failed"]
    assert Job.objects.get().error == "ZeroDivisionError: division by zero"
    failed = run("train", run=1)
    assert (failed.state, failed.error) == ("failed", "There is no run 1.")


def test_cancelling_stops_the_work_at_its_next_report(work):
    steps = []

    def count(progress):
        for step in range(5):
            progress(step, 5)
            steps.append(step)
            if step == 2:
                queue.cancel(Job.objects.get())

    work(count)
    stopped = run()
    assert (steps, stopped.state, stopped.done) == ([0, 1, 2], "cancelled", 2)


def test_a_worker_that_lost_its_lease_cannot_write_the_result(work, sent):
    def stall(progress):
        if Job.objects.get().attempts == 2:
            return "second"
        Job.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
        queue.sweep()
        runner.run(sent[0][0])
        return "first"

    work(stall)
    assert run().result == "second"


def test_the_sweep_sends_what_the_broker_lost_to_the_right_queue(
    monkeypatch, sent, django_capture_on_commit_callbacks
):
    def refuse(*_, **__):
        raise OperationalError("down")

    with monkeypatch.context() as broken:
        broken.setattr("celery.current_app.send_task", refuse)
        with django_capture_on_commit_callbacks(execute=True):
            short, long = queue.start("draw"), queue.start("tidy")
    Job.objects.update(due_at=timezone.now())
    queue.sweep()
    queue.sweep()
    assert sorted(sent) == [(short.pk, "celery"), (long.pk, "long")]


def test_the_schedule_is_installed_once_and_keeps_the_admins_edits():
    install_schedule()
    scheduled = PeriodicTask.objects.filter(task="jobs.start")
    scheduled.update(enabled=False)
    install_schedule()
    kinds = [json.loads(entry.args)[0] for entry in scheduled.filter(enabled=False)]
    assert len(kinds) == len(set(kinds)) == scheduled.count()
    assert {"daily_draw", "rates", "alerts"} <= set(kinds)


@pytest.mark.parametrize("kind", [kind.name for kind in KINDS.values() if kind.cron])
def test_every_scheduled_job_finishes_on_an_empty_installation(kind):
    done = run(kind)
    assert (done.state, done.error) == ("done", "")


def test_a_command_takes_over_from_one_that_was_killed(work):
    work(lambda progress: "finished")
    killed = queue.start("test")
    Job.objects.update(state="running", leased_until=timezone.now() + timedelta(seconds=0.2))
    assert runner.run_now("test") == "finished"
    assert Job.objects.exclude(pk=killed.pk).get().state == "done"
