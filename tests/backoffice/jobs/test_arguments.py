"""A job's arguments are typed, wherever they come from."""

import json
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from backoffice.jobs import queue, runner, schedule, tasks
from backoffice.jobs.forms import ArgumentsForm
from backoffice.jobs.kinds import KINDS, JobError
from backoffice.jobs.models import Job
from backoffice.models import AuditEntry
from detection_logs.models import Agent, Detector
from grounding.trained.card import Card
from tests.cast import asked, call, label, said, store

pytestmark = pytest.mark.django_db
JOBS = "/admin/jobs/job/"
SCHEDULE = "/admin/django_celery_beat/periodictask/"


@pytest.fixture
def trained(settings, tmp_path):
    """The folder of the registered detector `mine@1`."""
    settings.HOME = tmp_path
    (folder := tmp_path / "models" / "1").mkdir(parents=True)
    Card(name="mine@1", method="cross-encoder", base_model="any").write(folder)
    return str(folder)


def entry_of(kind, kwargs=None):
    schedule.install_schedule()
    entries = schedule.entries().filter(args=json.dumps([kind]))
    if kwargs is not None:
        entries.update(kwargs=kwargs)
    return entries.get()


def fire(entry):
    """As beat does."""
    entry.refresh_from_db()
    tasks.start(*json.loads(entry.args), **json.loads(entry.kwargs))
    return Job.objects.last()


@pytest.mark.parametrize(
    ("kind", "params", "says"),
    [
        ("draw", {"count": 1}, "count: There is no such argument"),
        ("draw", {"reviews": "many"}, "reviews: Input should be a valid integer.*not 'many'"),
        ("draw", {"reviews": -1}, "greater than or equal to 1, not -1"),
        ("detect", {}, "detector: Field required"),
        ("detect", {"detector": "facts", "since": "last week"}, "since: .* valid date"),
        ("export", {"recipe": {"format": "pdf"}}, "format: .*'sft'"),
        ("export", {"recipe": {"format": "sft"}, "asked_by": "lee"}, "no such argument"),
        ("retention", {"days": 30}, "no such argument"),
    ],
)
def test_wrong_arguments_are_refused_before_a_job_is_made(kind, params, says):
    with pytest.raises(JobError, match=says):
        queue.start(kind, **params)
    assert not Job.objects.exists()


def test_equal_jobs_are_one_however_they_were_asked_for():
    spelt_out = queue.start("detect", detector="facts", shadow=False, since="", budget="5")
    assert spelt_out == queue.start("detect", detector="facts", budget=5)


@pytest.mark.parametrize("kind", [name for name, kind in KINDS.items() if kind.listed])
def test_a_form_left_as_it_opens_gives_the_defaults(kind):
    Detector.objects.create(name="new")
    needed = {"detect": {"detector": "facts"}, "compare": {"challenger": "new"}}
    required = {**needed, "export": {"format": "sft"}}.get(kind, {})
    shown = {field.name: field.value() for field in ArgumentsForm(KINDS[kind])}
    posted = {name: str(value).replace("\n", "\r\n") for name, value in shown.items() if value}
    form = ArgumentsForm(KINDS[kind], posted | required)
    assert form.is_valid(), form.errors
    assert form.params == {**needed, "export": {"recipe": {"format": "sft"}}}.get(kind, {})


def test_a_form_shows_a_fault_beside_its_field(login):
    reply = login("lee").post(f"{JOBS}add/", {"kind": "export", "format": "sft", "unreviewed": -1})
    assert list(reply.context["form"].errors) == ["unreviewed"]
    assert not Job.objects.exists()


def test_who_asked_comes_from_the_login_and_no_page_names_a_folder(login, settings, tmp_path):
    settings.HOME = settings.MEDIA_ROOT = tmp_path
    store(call("c1", asked(), said("It is $5.", label(True))))
    forged = {"by": "ana", "asked_by": "ana", "started_by": "ana", "out": tmp_path / "out"}
    login("lee").post(f"{JOBS}add/", {"kind": "export", "format": "sft", **forged})
    runner.run(Job.objects.get(started_by="lee").pk)
    assert AuditEntry.objects.get(action="exported dataset").actor == "lee"
    assert not (tmp_path / "out").exists()


def test_a_page_chooses_a_detector_by_its_registered_name(login, trained):
    client = login("olu")
    refused = client.post(f"{JOBS}add/", {"kind": "detect", "detector": trained})
    assert list(refused.context["form"].errors) == ["detector"]
    assert trained not in client.get(f"{JOBS}add/?kind=detect").text
    client.post(f"{JOBS}add/", {"kind": "detect", "detector": "mine@1"})
    assert Job.objects.get().params == {"detector": trained}


def test_so_does_the_agents_page_which_keeps_a_folder_that_was_set_before(login, trained):
    agent, client = Agent.objects.create(name="hotel", judged_by="/srv/older"), login("olu")
    address = f"/admin/detection_logs/agent/{agent.pk}/change/"
    others = {"daily_reviews": 5, "missed_target": 0.1}
    others |= {"defaults-TOTAL_FORMS": 0, "defaults-INITIAL_FORMS": 0}

    def choose(value):
        client.post(address, {"judged_by": value, **others})
        return Agent.objects.get().judged_by

    shown = client.get(address).context["adminform"].form["judged_by"].value()
    assert [choose(shown), Agent.objects.get().daily_reviews] == ["/srv/older", 5]
    assert [choose("/tmp"), choose("mine@1"), choose("")] == ["/srv/older", trained, ""]


@pytest.mark.parametrize(
    ("kind", "params"),
    [
        ("export", {"recipe": {"format": "sft"}, "out": "/x"}),
        ("detect", {"detector": "/srv/x"}),
    ],
)
def test_a_page_does_not_repeat_a_commands_job_on_a_folder(login, kind, params):
    queue.cancel(job := queue.start(kind, **params))
    reply = login("admin").post(JOBS, {"action": "retry", "_selected_action": job.pk}, follow=True)
    assert "Only a command" in reply.text
    assert Job.objects.count() == 1


def test_a_schedule_is_saved_from_its_fields(login):
    entry, form = entry_of("suggest"), {"enabled": "on", "when": "15 4 * * mon", "turns": 10}
    login("olu").post(f"{SCHEDULE}{entry.pk}/change/", form | {"kwargs": '{"turns": "junk"}'})
    job = fire(entry)
    assert (job.state, job.params) == ("queued", {"turns": 10, "llm": False})
    assert (schedule.cron_of(entry), job.started_by) == ("15 4 * * mon", "schedule")


@pytest.mark.parametrize(
    "wrong",
    [
        {"when": "daily"},
        {"when": "61 4 * * *"},
        {"when": "0 4 31 2 *"},
        {"when": "0 4 * * someday"},
        {"when": "*/0 4 * * *"},
        {"when": f"0 {'1,' * 60}1 * * *"},
        {"turns": 0},
        {"detector": "/srv/model"},
        {"agent": "nobody"},
    ],
)
def test_a_schedule_that_could_not_run_is_not_saved(login, wrong):
    entry = entry_of("suggest")
    reply = login("olu").post(f"{SCHEDULE}{entry.pk}/change/", {"when": "0 5 * * *"} | wrong)
    assert list(reply.context["form"].errors) == list(wrong)
    assert entry_of("suggest").enabled


def test_an_entry_that_no_longer_fits_fails_in_plain_sight_until_it_is_saved(login):
    entry, client = entry_of("suggest", '{"trns": 5}'), login("olu")
    failed = fire(entry)
    assert (failed.state, "trns" in failed.error) == ("failed", True)
    assert "trns" in client.get(SCHEDULE).text
    client.post(f"{SCHEDULE}{entry.pk}/change/", {"enabled": "on", "when": "0 3 * * *"})
    assert fire(entry).state == "queued"


def test_what_the_first_release_stored_still_runs():
    upgrade = import_module("backoffice.jobs.migrations.0003_typed_arguments")
    entries = (
        entry_of("retention", '{"days": 30}'),
        entry_of("audit", '{"nli": false, "llm": false}'),
    )
    stored = {
        "export": {"recipe": {"format": "sft", "since": None}, "out": "", "asked_by": "lee"},
        "detect": {"detector": "facts", "agent": "", "since": "", "until": "", "budget": None},
    }
    Job.objects.bulk_create(Job(kind=kind, params=params) for kind, params in stored.items())
    upgrade.forget_named_askers(apps, editor := connection.schema_editor())
    upgrade.mend_schedule(apps, editor)
    import_module("knowledge.migrations.0003_calls_told").forget_nli(apps, editor)
    jobs = [(KINDS[job.kind], job.params) for job in Job.objects.all()]
    read = [kind.as_params(kind.read(params)) for kind, params in jobs]
    assert sorted(map(list, read)) == [["detector"], ["recipe"]]
    assert [(job.state, job.params) for job in map(fire, entries)] == [
        ("queued", {}),
        ("queued", {"llm": False}),
    ]


def test_ops_start_a_job_in_a_browser(browse):
    page = browse("olu", f"{JOBS}add/")
    page.get_by_role("link", name="Judge stored turns").click()
    page.get_by_label("Detector").select_option("facts")
    page.get_by_label("Since").fill("2026-12-01")
    page.get_by_label("In shadow, as").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Start").click()
    assert Job.objects.get().params == {"detector": "facts", "since": "2026-12-01", "shadow": True}
