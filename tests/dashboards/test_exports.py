"""The report, the table of turns, their deliveries, and the routes that list things."""

import io
import re
import runpy
import tracemalloc
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from django.core import mail
from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.utils.html import strip_tags

from backoffice.jobs.kinds import no_progress
from backoffice.jobs.models import Job
from backoffice.jobs.runner import run, run_now
from dashboards.exports import table
from dashboards.exports.deliveries import deliver_due, last_period
from dashboards.models import Delivery, StoredTable
from detection_logs.models import Agent
from misspoke.demo.reviews import review_all
from qa.queue.draw import draw
from qa.rates.slices import Slice
from tests.cast import asked, call, label, said, store, traffic, verdict
from tests.instructions.hotel import suggest
from tests.service import free_port

pytestmark = pytest.mark.django_db

DOCS = Path(__file__).parents[2] / "docs"
NOVEMBER = {"since": "2026-11-01", "until": "2026-11-30"}
QUESTION = "I am Thea Marlowe, at thea@marlowe.test. Is parking free?"


@pytest.fixture(autouse=True)
def files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


@pytest.fixture
def november():
    """One turn in eight is false and the detector flags half of those. Reviewers miss some."""
    calls = []
    for n in range(480):
        text = f"=Thea Marlowe, parking is {'free' if n % 8 == 0 else '$20'} <b>."
        flag = verdict(n % 16 == 0 or n % 50 == 1, outcome=["blocked", "passed"][n % 32 > 0])
        fields = {"agent": ["hotel", "spa"][n % 3 == 0], "metadata": {"tier": n % 7 % 2}}
        fields |= {"started_at": f"2026-11-{n % 29 + 1:02}T10:00Z", "prompt": f"P{n % 29 > 14}"}
        opinions = [flag] * (n % 11 > 0)
        calls.append(call(f"c{n}", asked(QUESTION), said(text, *opinions), **fields))
    store(*calls)
    draw(200)

    def answer(serving):
        overlooks = serving.turn.call.key.endswith("4") and not serving.marked
        return {"hallucination": "free" in serving.turn.text and not overlooks}

    review_all(answer, ["ana", "ben", "cy"])


def command(name, *arguments, **options):
    call_command(name, *map(str, arguments), stdout=io.StringIO(), **options)


def report(tmp_path, *arguments):
    command("report", "--out", path := tmp_path / "report.html", *arguments)
    return path.read_text()


def test_the_manuals_pandas_lines_give_the_routes_estimate(november, api, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", (DOCS / "reports.md").read_text(), re.S)
    Path("example.py").write_text(example)
    for filters in ({}, {"agent": "hotel", "since": "2026-11-10"}):
        rates = api.get("/rates", filters).json()["all_turns"]
        flags = [f"--{name}={value}" for name, value in filters.items()]
        command("table", *flags, "--out", "turns.parquet")
        ran = runpy.run_path("example.py")
        assert 0.05 < ran["estimate"] < 0.2
        assert ran["estimate"] == pytest.approx(rates["heard_uncorrected"]["estimate"])
        assert len(ran["turns"]) == rates["turns"]
    command("table", *flags, "--out", "turns.csv")
    sheet = pd.read_csv("turns.csv")
    assert sheet.stands_for.tolist() == pytest.approx(ran["turns"].stands_for.tolist())
    assert (sheet.text == "'" + ran["turns"].text).all()


def test_the_reports_figures_are_the_pages(november, login, tmp_path):
    suggest()
    client, html = login("lee"), report(tmp_path, "--since=2026-11-01", "--until=2026-11-30")
    pages = [client.get(f"/admin/dashboard/{n}/", NOVEMBER).text for n in ("overview", "detector")]
    shown = set(re.findall(r"[\d.]+%", strip_tags(" ".join(pages))))
    detected = html.split("What the detector caught")[1].split("The mistakes that recur")[0]
    figures = set(re.findall(r"[\d.]+%", strip_tags(detected)))
    assert len(figures) > 8
    assert figures <= shown
    assert client.get("/admin/reports/", {"report": "download", **NOVEMBER}).text == html
    assert not re.search(r"<script|<link|src=|href=|<b>", html)

    assert "parking is free" in html
    assert "Marlowe" not in html
    assert QUESTION in report(tmp_path, "--quotes")
    assert "spa" not in strip_tags(report(tmp_path, "--agent=hotel").split("</style>")[1])


def test_a_report_with_nothing_to_go_on_says_so(tmp_path):
    assert "There were no calls" in report(tmp_path)
    store(*traffic(30, 3))
    assert "Too few of this period's 30 replies" in report(tmp_path)
    with pytest.raises(CommandError, match="Did you mean benefits"):
        report(tmp_path, "--agent=benefit")


def test_a_table_is_made_from_the_page_and_goes_when_a_call_in_it_is_erased(api, login):
    store(*traffic(3), *traffic(2, prefix="h", agent="hotel"))
    client = login("lee")
    for agent in ("benefits", "hotel"):
        client.post("/admin/reports/", {"format": "csv", "agent": agent})
        assert "waiting for a worker" in client.get("/admin/reports/").text
        run(Job.objects.latest("pk").pk)
    first, second = StoredTable.objects.order_by("pk")
    assert client.get(f"/admin/tables/{first.pk}/").getvalue().count(b"Answer") == 3
    assert api.post("/erasures", {"calls": ["c1"]}).status_code == 200
    assert list(StoredTable.objects.all()) == [second]
    assert not default_storage.exists(first.location)
    client.post("/admin/reports/", {"format": "csv", "since": "2027-01-01"})
    run(Job.objects.latest("pk").pk)
    assert "no agent turns in these dates" in client.get("/admin/reports/").text


def test_the_tables_memory_does_not_grow_with_its_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "ROWS_PER_BATCH", 50)
    peaks = []
    for calls in (2, 2, 16):
        store(*(call(f"c{n}", *[said("word " * 200)] * 100) for n in range(calls)))
        tracemalloc.start()
        assert table.write_table(Slice(), "csv", tmp_path / "t.csv", no_progress) == calls * 100
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


@pytest.mark.parametrize(
    ("every", "today", "since", "until"),
    [
        ("month", "2026-12-04", "2026-10-01", "2026-10-31"),
        ("month", "2026-12-05", "2026-11-01", "2026-11-30"),
        ("month", "2027-01-31", "2026-12-01", "2026-12-31"),
        ("week", "2026-12-08", "2026-11-23", "2026-11-29"),
        ("week", "2026-12-09", "2026-11-30", "2026-12-06"),
    ],
)
def test_a_period_is_delivered_once_reviewers_have_had_time(every, today, since, until):
    assert list(map(str, last_period(every, date.fromisoformat(today)))) == [since, until]


@pytest.mark.once
def test_a_report_that_is_killed_while_it_writes_leaves_the_last_one_whole(service, tmp_path):
    (out := tmp_path / "report.html").write_text("The last report.")
    script = f"""
import os, pathlib
from django.core.management import call_command
def half(path, text, **_):
    path.write_bytes(text[:100].encode())
    os.kill(os.getpid(), 9)
pathlib.Path.write_text = half
call_command("report", out=pathlib.Path({str(out)!r}))
"""
    assert service.run("shell", "-c", script, check=False).returncode == -9
    assert out.read_text() == "The last report."
    service.run("report", "--out", out)
    assert out.read_text().rstrip().endswith("</html>")


def test_a_lead_schedules_a_table_but_sends_nothing_away(login):
    mailed = Delivery.objects.create(name="For the inn", recipients="a@x.test")
    lead, page = login("lee"), "/admin/dashboards/delivery/"
    form = {"name": "Lake", "every": "week", "table": "csv", "recipients": "b@x.test"}
    lead.post(f"{page}add/", form)
    lead.post(f"{page}{mailed.pk}/change/", form)
    stored = Delivery.objects.order_by("pk").values_list("name", "recipients")
    assert list(stored) == [("For the inn", "a@x.test"), ("Lake", "")]
    assert "For the inn" not in lead.get(page).text


def test_a_delivery_goes_once_and_is_tried_again_after_a_refusal(settings):
    store(*traffic(3), *traffic(2, prefix="h", agent="hotel"))
    delivery = Delivery.objects.create(name="Inn\nBcc: x", recipients="a@x.test; b@x.test")
    delivery.agents.set(Agent.objects.filter(name="hotel"))
    Delivery.objects.create(name="Lake", table="parquet")
    working, settings.EMAIL_PORT = settings.EMAIL_BACKEND, free_port()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    (failure,) = deliver_due(date(2027, 1, 5), no_progress)
    assert failure.startswith("Inn")
    settings.EMAIL_BACKEND = working
    for day in (6, 7):
        assert not list(deliver_due(date(2027, 1, day), no_progress))
    (email,) = mail.outbox
    assert email.to == ["a@x.test", "b@x.test"]
    assert "hotel" in email.attachments[0].content
    assert "benefits" not in email.attachments[0].content
    assert StoredTable.objects.get().rows == 5
    run_now("deliveries")
    with pytest.raises(ValidationError, match="'100%' is not an email"):
        Delivery(name="x", recipients="100%").full_clean()


def pages(api, path, between=lambda: None, **filters):
    cursor = 0
    while cursor is not None:
        page = api.get(path, {"limit": 2, "cursor": cursor, **filters}).json()
        yield from page["items"]
        cursor = page["next"]
        between()


def test_paging_neither_skips_nor_repeats_while_calls_arrive(api):
    store(*traffic(7, 3, metadata={"tier": 2}), *traffic(2, prefix="h", agent="hotel"))
    store(label(True, call="c0", turn=1), label(False, "ben", call="h0", turn=1))
    late = iter(traffic(2, prefix="late", started_at="2020-01-01"))
    listed = pages(
        api, "/calls", lambda: store(*filter(None, [next(late, None)])), agent="benefits"
    )
    assert sorted(each["id"] for each in listed) == [*(f"c{n}" for n in range(7)), "late0", "late1"]
    assert len(list(pages(api, "/calls", metadata="tier=2", detector="judge@1"))) == 7
    assert len(list(pages(api, "/turns", flagged=True))) == 3
    assert [turn["call"] for turn in pages(api, "/turns", hallucination=True)] == ["c0"]
    assert [each["call"] for each in pages(api, "/labels", reviewer="ben")] == ["h0"]
    assert sorted(each["name"] for each in pages(api, "/agents")) == ["benefits", "hotel"]
    assert "'agnet' is no filter" in api.get("/turns", {"agnet": "hotel"}).json()["detail"]


def test_rates_by_group_are_those_of_the_same_filter(november, api):
    for by, key, filters in (
        ("metadata.tier", "1", {"metadata": "tier=1"}),
        ("week", "2026-11-09", {"since": "2026-11-09", "until": "2026-11-15"}),
        ("agent", "spa", {"agent": "spa"}),
    ):
        whole = api.get("/rates", {"group_by": by}).json()
        groups = {group.pop("key"): group for group in whole["groups"]}
        assert groups[key] == api.get("/rates", filters).json()
        assert groups[key]["prevalence"]["estimate"] > 0
        assert sum(group["turns"] for group in groups.values()) == whole["turns"]
    assert api.get("/rates", {"group_by": "hour"}).status_code == 422
