"""What ops and a lead meet in a day: changes, incidents, alerts and things that wait."""

import csv
import io
import re
from datetime import date, timedelta

import pytest
from django.core import mail
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from text_to_num import text2num

from dashboards.alerts.monitor import watch
from dashboards.alerts.notices import send_notices
from dashboards.alerts.rules import Calm, Trouble
from dashboards.models import Alert, Channel, Rule
from dashboards.search.spoken_amounts import spoken_forms
from detection_logs.models import ApiKey, Call
from misspoke.demo.reviews import review_all
from qa.models import Task
from qa.queue.draw import draw
from tests.cast import asked, call, label, said, store, traffic, verdict
from tests.llm_server import LlmServer, Reply
from tests.qa.reviewing import answer

pytestmark = pytest.mark.django_db

OVERVIEW, SEARCH = "/admin/dashboard/overview/", "/admin/dashboard/search/"
LAST = date(2026, 12, 1)


def five_weeks(agent, usual, lately):
    """Of 30 turns a day, so many are flagged."""
    for back in range(35):
        turns = [said("No.", verdict(n < (lately if back < 7 else usual))) for n in range(30)]
        day = str(LAST - timedelta(days=back))
        yield call(f"{agent}{back}", *turns, agent=agent, started_at=day)


def test_the_overview_leads_with_the_agent_whose_rate_tripled(login):
    store(*five_weeks("hotel", 3, 9), *five_weeks("benefits", 3, 3))
    first, rest = login("olu").get(OVERVIEW).context["blocks"][0].points
    assert first.text.startswith("hotel is flagged more. The detector flagged 30.0%")
    assert rest.text == "No clear change: benefits."

    draw(900)
    review_all(lambda serving: {"hallucination": serving.turn.flagged}, ["ana"])
    for dates in ({}, {"since": "2026-11-25"}):
        changed, _, tiles, *_ = login("olu").get(OVERVIEW, dates).context["blocks"]
        assert changed.points[0].text.startswith(
            "hotel got worse. It said something false in 30.0%"
        )
    assert tiles.title == "25 Nov to 1 Dec 2026: shares of 420 agent turns"
    assert tiles.tiles[1].note.startswith("About 84 turns, of which reviewers found ")


def test_disputes_obey_the_filter_and_only_a_lead_gets_the_link(login):
    tied = said("No.", label(True, "a"), label(False, "b"))
    store(
        call("c1", tied),
        call("h1", said(), agent="hotel"),
        call("old", tied, started_at="2026-01-01"),
    )
    assert "Disputes for a lead: 1." in login("olu").get(OVERVIEW).text
    assert "Disputes for" not in login("lee").get(OVERVIEW, {"agent": "hotel"}).text
    assert [">Rule<" in login(name).get(OVERVIEW).text for name in ("olu", "lee")] == [False, True]


def test_a_shadow_in_the_filter_leads_to_its_own_turns(login):
    store(
        call("c1", said("No.", verdict(), verdict(True, "new@1", shadow=True))),
        *traffic(1, prefix="d"),
    )
    found = login("olu").get(SEARCH, {"detector": "new@1", "flag": "flagged"}, follow=True)
    assert [row[0].text for row in found.context["blocks"][-1].rows] == ["c1"]
    assert "was not live on these turns" in login("olu").get(OVERVIEW, {"detector": "new@1"}).text


def test_the_filter_carries_across_pages_and_back_restores_it(browse):
    store(*traffic(1), *traffic(2, prefix="h", agent="hotel"))
    page = browse("olu", SEARCH)
    with page.expect_navigation():
        page.select_option("[name=agent]", "hotel")
    page.go_back()
    assert (page.input_value("[name=agent]"), page.locator("#turns tbody tr").count()) == ("", 3)
    page.go_forward()
    page.get_by_role("link", name="Ingest health").click()
    page.wait_for_url("**/ingest/**")
    assert page.input_value("[name=agent]") == "hotel"


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("don't", ["curly", "plain"]),
        ("don’t charge", ["curly", "plain"]),
        ("$55.00", ["bare", "cents"]),
        ("$55", ["bare", "cents"]),
        ("$1200", ["comma"]),
        ("$55.50 OR charge", ["curly", "half", "plain"]),
        ('"we don\'t" fee OR OR', ["plain"]),
        ("or", []),
        ("$1200 or fee", ["comma", "plain"]),
        ('"$1200 or fee"', []),
    ],
)
def test_search_takes_words_as_people_type_them(login, words, found):
    texts = {"plain": "We don't charge a fee.", "curly": "I don’t charge.", "bare": "It is $55."}
    texts |= {"cents": "Pay $55.00 now.", "half": "It is $55.50.", "comma": "Just $1,200!"}
    store(*(call(key, said(text)) for key, text in texts.items()))
    rows = login("olu").get(SEARCH, {"words": words}).context["blocks"][-1].rows
    assert sorted(row[0].text for row in rows) == found


SPOKEN = {
    "fee": "There is a seventy-five dollar fee.",
    "spaced": "It is Seventy five dollars.",
    "more": "It is one hundred and seventy-five dollars.",
    "long": "That makes twelve hundred eighty-five dollars, or 5% more.",
    "share": "You get five percent back.",
}


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("$75", ["fee", "spaced"]),
        ("75", ["fee", "spaced"]),
        ("seventy-five", ["fee", "spaced"]),
        ('"seventy five dollar"', ["fee"]),
        ("seventy five dollars", ["spaced"]),
        ("one hundred and seventy-five, dollars", ["more"]),
        ("$175.00", ["more"]),
        ("$1,285", ["long"]),
        ("5%", ["long", "share"]),
        ("$5 OR 70 OR $12", []),
    ],
)
def test_search_finds_an_amount_that_was_said_in_words(login, words, found):
    store(*(call(key, said(text)) for key, text in SPOKEN.items()))
    for flag in ("", "heard"):
        rows = login("olu").get(SEARCH, {"words": words, "flag": flag}).context["blocks"][-1].rows
        assert sorted(row[0].text for row in rows) == found


@given(st.integers(0, 999_999))
def test_every_spoken_form_reads_back_as_its_amount(number):
    for words in spoken_forms(str(number)):
        assert text2num(re.sub("^a ", "one ", words), "en") == number


def test_search_lists_the_newest_says_when_it_cut_and_exports_every_caller(login, monkeypatch):
    monkeypatch.setattr("dashboards.pages.search.MAX_LISTED", 3)
    times = ["12-01T09:00", "10-20T09:00", "12-01T23:00", "11-30T09:00", "12-01T10:00"]
    twice = said("It is free."), said("Yes, free.")
    store(*(call(at, *twice, started_at=f"2026-{at}", metadata={"to": at}) for at in times))
    about, table = login("olu").get(SEARCH, {"words": "free"}).context["blocks"]
    assert [row[0].text for row in table.rows] == ["12-01T23:00", "12-01T23:00", "12-01T10:00"]
    assert about.points[0].text.startswith("More than 3 turns match.")
    sheet = login("olu").get(about.points[0].link).getvalue().decode("utf-8-sig")
    callers = list(csv.DictReader(io.StringIO(sheet)))
    assert [(row["Call"], row["Turns"]) for row in callers] == [
        (at, "2") for at in sorted(times)[::-1]
    ]
    assert callers[0]["Page"].startswith("http://127.0.0.1:8000/admin/calls/")


def test_search_knows_a_calls_id_and_tells_a_blocked_turn_from_one_that_was_heard(login):
    blocked = said("It is free.", verdict(True, outcome="blocked"))
    store(call("c-1", blocked), call("c-2", said("It is free.")))
    ops = login("olu")
    assert Call.objects.get(key="c-1").get_absolute_url() in ops.get(SEARCH, {"words": "c-1"}).text
    [about] = ops.get(SEARCH, {"words": "free"}).context["blocks"][0].points
    assert "Flagged, blocked" in ops.get(about.link).getvalue().decode()
    heard = ops.get(about.more[-1][0]).context["blocks"][-1].rows
    assert [row[0].text for row in heard] == ["c-2"]


@pytest.mark.parametrize("page", ["overview", "detector", "review"])
def test_a_filter_that_leaves_no_turns_says_so_and_asks_for_no_upload(login, page):
    store(call("a", said("No."), agent="hotel", prompt="Be kind.", prompt_version="v7"))
    store(call("b", said("No."), agent="gym"))
    ops, address = login("olu"), f"/admin/dashboard/{page}/"
    shown = ops.get(address, {"agent": "gym", "prompt": "v7"}).text
    assert "No turns match this filter" in shown
    assert "Upload a file" not in shown
    assert 'value="v7"' not in ops.get(address, {"agent": "gym"}).text


def test_an_alert_is_acknowledged_and_silenced_by_name_and_speaks_again_after(login):
    def check(reading):
        watch({Rule.JUMP: lambda agent, now: reading}, timezone.now())
        send_notices()
        return len(mail.outbox)

    store(*traffic(1))
    Channel.objects.create(name="team", address="team@example.com")
    assert check(trouble := Trouble("Up.", SEARCH)) == 1
    assert f"http://127.0.0.1:8000{SEARCH}" in mail.outbox[0].body
    page, tomorrow = Alert.objects.get().get_absolute_url(), timezone.now() + timedelta(days=1)
    login("olu").post(page, {"acknowledge": ""})
    login("lee").post(page, {"silence": "", "until": f"{tomorrow:%Y-%m-%dT%H:%M}"})
    shown = login("lee").get("/admin/todo/").text
    assert ("olu took it on" in shown, "lee silenced it until" in shown) == (True, True)
    assert check(Calm.WELL) == check(trouble) == 1
    login("olu").post(Alert.objects.latest("pk").get_absolute_url(), {"unsilence": ""})
    assert check(trouble) == check(trouble) == 2


def test_a_webhook_that_redirects_has_failed_and_its_channel_says_so(login):
    with LlmServer() as hook:
        hook.default = Reply(status=302, headers={"Location": hook.url})
        channel = Channel.objects.create(name="chat", address=hook.url)
        login("admin").post("/admin/dashboards/channel/", {"test": channel.pk})
    assert "It answered 302" in login("admin").get("/admin/dashboards/channel/").text
    assert (Channel.objects.get().last_sent_at, len(hook.requests)) == (None, 1)


def test_ingest_health_counts_every_refused_item_and_request(api, login):
    api.post("/calls", [{"id": n} for n in range(100)])
    sheet = SimpleUploadedFile("qa.csv", b"call,turn,reviewer,label\nc1,1,a,perhaps\nc1,2,a,hm\n")
    login("lee").post("/admin/upload/", {"files": sheet, "import": ""})
    for body in ("{", "[1,"):
        api.post("/verdicts", body)
    Client().post("/api/v1/calls", [], "application/json")
    tiles = login("olu").get("/admin/dashboard/ingest/").context["blocks"][1].tiles
    assert [tile.cell.text for tile in tiles if "Refused" in tile.title] == ["102", "3"]


def test_unchecked_turns_lead_ops_to_the_judge_and_tell_a_lead_whom_to_ask(login):
    store(call("c", said("No.")))
    ops, lead = (login(name).get("/admin/dashboard/ingest/").text for name in ("olu", "lee"))
    assert ("kind=detect" in ops, "kind=detect" in lead) == (True, False)
    assert "Ops can have one of ours judge" in lead
    started = login("olu").post("/admin/jobs/job/add/?kind=detect", {"detector": "facts"})
    assert "data-reload-when-done" in login("olu").get(started.url).text


def test_upload_says_what_it_applied_and_names_the_forms_own_fields(login):
    store(call("c1", asked(), said()))
    sheet = SimpleUploadedFile("qa.csv", b"call,turn,label\nc1,1,yes\nc1,1,perhaps\n")
    page = login("lee").post("/admin/upload/", {"files": sheet, "reviewer": "outside"}).text
    assert "Read with <strong>Reviewer</strong> outside." in page
    assert ("“Value” (under Options)" in page, "--value" in page) == (True, False)


def test_a_draw_leases_nothing_and_says_why_it_drew_nothing(login):
    def drawn(reviews):
        return login("lee").post("/admin/review/draw/", {"reviews": reviews}, follow=True).text

    assert "there are no agent turns yet" in drawn(10)
    store(*traffic(22))
    assert "Asked for 20 reviews" in drawn(20)
    assert not Task.objects.exclude(leased_to="").exists()
    for _ in range(10):
        answer("ana")
    assert "10 reviews are waiting already" in drawn(5)
    assert "Asked for 2 reviews" in drawn(50)
    assert "has a label, or is waiting for one" in drawn(50)


def test_an_empty_list_says_what_it_is_for_and_a_search_says_that_nothing_matches(login):
    lead, disputes = login("lee"), "/admin/qa/dispute/"
    assert "A second look settles most" in lead.get(disputes).text
    assert "Nothing matches" in lead.get("/admin/detection_logs/call/?q=none").text


def test_a_lead_goes_from_one_dispute_to_the_next(login):
    store(*(call(key, said("No.", label(True, "a"), label(False, "b"))) for key in "ab"))
    lee = login("lee")
    address = lee.get("/admin/todo/").context["blocks"][1].points[0].link
    for _ in "ab":
        assert 'name="ruling" checked' in lee.get(address).text
        address = lee.post(address, {"answer": "clean", "ruling": "on"}).json()["next"]
    assert address == "/admin/qa/dispute/"


def test_a_lead_is_told_of_a_reviewer_who_is_often_overturned(login):
    store(*traffic(20, started_at=timezone.now().isoformat()))
    draw(20)
    review_all(lambda serving: {"hallucination": not serving.marked}, ["ana"])
    assert "ana was overturned on 20 of 20 turns" in login("lee").get("/admin/todo/").text


def test_no_page_is_a_dead_end(login):
    login("admin")
    assert "Ask admin to put you in the right group" in login("nobody").get("/admin/").text
    for address, status in ((OVERVIEW, 403), ("/admin/nothing/", 404), ("/admin/calls/9/", 404)):
        reply = login("ana").get(address)
        assert (reply.status_code, "Review turns" in reply.text) == (status, True)


def test_reloading_the_new_key_makes_no_second_one(login):
    admin, form = login("admin"), {"name": "k", "scopes": "read", "csrfmiddlewaretoken": "once"}
    assert "msp_" in admin.post("/admin/detection_logs/apikey/add/", form).text
    assert admin.post("/admin/detection_logs/apikey/add/", form).status_code == 302
    assert ApiKey.objects.count() == 1


@pytest.mark.parametrize(("words", "count"), [("olu", 2), ("c0", 2), ("olu c0", 1), ("ol", 0)])
def test_the_audit_log_is_searched_by_person_and_call(login, words, count):
    store(*traffic(2))
    for name, link in (("olu", 0), ("olu", 1), ("lee", 0)):
        login(name).get(Call.objects.get(key=f"c{link}").get_absolute_url())
    assert (
        login("admin").get("/admin/backoffice/auditentry/", {"q": words}).context["cl"].result_count
        == count
    )
