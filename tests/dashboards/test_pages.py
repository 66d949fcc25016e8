import csv
import html
import io
import re

import plotly.graph_objects as go
import pytest
from playwright.sync_api import expect

from dashboards.blocks import Chart
from dashboards.pages import search
from dashboards.urls import DASHBOARDS
from detection_logs.models import Agent
from detection_logs.write_path import write_raw
from qa.models import Task
from qa.queue.draw import draw
from tests.cast import asked, call, label, said, store, verdict

MARKUP = '<a href="//x.test">x</a><img src=x onerror=alert(1)>'


def url(name):
    return f"/admin/dashboard/{name}/"


@pytest.fixture
def month(db):
    """Every name and text holds markup. One turn in five is flagged; one in ten more is missed."""
    calls = []
    for n in range(300):
        flagged, version = n % 5 == 0, f"v{int(n % 20 > 9)}{MARKUP}"
        live = verdict(flagged, MARKUP, severity=0.5 * flagged + n / 600, latency_ms=900)
        shadow = verdict(n % 10 == 1, "new@1", shadow=True, severity=0.5)
        sent = call(
            f"c{n}",
            asked(MARKUP),
            said(f"=1+{n} {MARKUP}", live, shadow),
            agent=MARKUP,
            prompt=MARKUP,
            prompt_version=version,
            started_at=f"2026-11-{n % 20 + 1:02}T10:00Z",
            metadata={"language": [MARKUP, "es"][n % 2], "tier": n % 3},
        )
        calls.append(sent)
    store(*calls, verdict(call=MARKUP, turn=3))
    write_raw([{"id": MARKUP, MARKUP: 1}], sender=MARKUP)
    Agent.objects.update(guidelines=MARKUP)
    draw(120)
    false = {f"c{n}" for n in range(300) if n % 5 == 0 or n % 10 == 1}
    keys = Task.objects.values_list("turn__call__key", flat=True)
    details = {"turn": 1, "type": "fabrication", "note": MARKUP, "span": MARKUP}
    store(*(label(key in false, MARKUP, call=key, **details) for key in keys))


def found(client, **query):
    reply = client.get(url("search"), {**query, "csv": "turns"})
    return list(csv.DictReader(io.StringIO(reply.getvalue().decode("utf-8-sig"))))


@pytest.mark.parametrize(
    ("query", "calls"),
    [
        ({"words": "COPAY specialist"}, "ab"),
        ({"words": 'copay "$55"'}, "a"),
        ({"words": "pay"}, ""),
        ({"words": "'; --"}, ""),
        ({"flag": "blocked"}, "a"),
        ({"flag": "heard"}, "bc"),
        ({"flag": "unchecked"}, "c"),
        ({"label": "clean"}, "b"),
        ({"label": "none"}, "ac"),
        ({"claim": "numerical"}, "a"),
        ({"metadata": "language = es"}, "b"),
        ({"metadata": "tier=2"}, "ac"),
        ({"metadata": "vip=true"}, "c"),
        ({"judged_by": "new@1", "flag": "flagged"}, "b"),
        ({"reviewer": "ana"}, "b"),
        ({"until": "2026-11-30"}, ""),
    ],
)
def test_search_finds_the_turns(login, query, calls):
    wrong = said(
        "Your specialist copay is $55.", verdict(True, outcome="blocked", claim="numerical")
    )
    shadow = verdict(True, "new@1", shadow=True)
    right = said("The copay for a specialist is $40, not 55.", verdict(), shadow, label())
    store(
        call("a", wrong, metadata={"tier": 2}),
        call("b", right, metadata={"language": "es"}),
        call("c", asked("specialist copay"), said("Hello."), metadata={"tier": "2", "vip": True}),
    )
    client = login("olu")
    assert "".join(sorted(row["Call"] for row in found(client, **query))) == calls
    assert client.get(url("search"), query).text.count("#turn-") == len(calls)


@pytest.mark.parametrize(("word", "listed"), [("always", {5, 6, 7, 8, 9}), ("seldom", {0})])
def test_a_common_word_lists_the_latest_turns_and_a_rare_one_is_still_found(
    login, monkeypatch, word, listed
):
    monkeypatch.setattr(search, "MAX_LISTED", 5)
    for n in range(10):
        text = "always" if n else "always seldom"
        store(call(f"c{n}", said(text), started_at=f"2026-11-{n + 1:02}T10:00Z"))
    *_, table = login("olu").get(url("search"), {"words": word}).context["blocks"]
    assert {row[0].text for row in table.rows} == {f"c{n}" for n in listed}


def test_a_download_holds_every_match_and_no_formula(login, month):
    rows = found(login("olu"))
    assert len(rows) == 300
    assert all(row["Text"].startswith("'=1+") for row in rows)


def test_every_link_and_download_on_every_dashboard_works(login, month):
    client, seen = login("olu"), set()
    for name, query in [*((name, {}) for name in DASHBOARDS), ("detector", {"split": "language"})]:
        page = client.get(url(name), query)
        assert "<img src=x" not in page.text
        for block in page.context["blocks"]:
            if isinstance(block, Chart):
                go.Figure(block.figure)
        for address in re.findall(r'href="(/admin/dashboard/[^"]+|\?csv[^"]+)"', page.text):
            address = html.unescape(address if address[0] == "/" else url(name) + address)
            if address not in seen:
                seen.add(address)
                assert client.get(address).status_code == 200, address
    assert len(seen) > 40


def test_a_number_leads_to_the_turns_behind_it(login, month):
    client = login("olu")
    table = next(b for b in client.get(url("overview")).context["blocks"] if "By agent" in str(b))
    flagged = table.rows[0][2]
    assert (flagged.text, "Found 60 turns" in client.get(flagged.link).text) == ("20.0%", True)


@pytest.mark.parametrize("query", [{"agent": "nobody"}, {"since": "soon"}, {"until": "0001-01-01"}])
def test_a_bad_filter_is_explained(login, query):
    reply = login("olu").get(url("overview"), query)
    assert (reply.status_code, "notice bad" in reply.text) == (400, True)


@pytest.mark.parametrize("name", DASHBOARDS)
def test_a_page_takes_a_bounded_number_of_queries(
    login, month, name, django_assert_max_num_queries
):
    client = login("olu")
    with django_assert_max_num_queries(35):
        client.get(url(name))


def test_every_chart_is_drawn_and_markup_stays_text(browse, month):
    page = browse("admin", url("overview"))
    charts = 0
    for name in DASHBOARDS:
        page.goto(url(name))
        charts += (count := page.locator(".plot").count())
        expect(page.locator(".plot .cartesianlayer")).to_have_count(count, timeout=30_000)
        assert page.locator('.ms img, .ms a[*|href*="//x.test"]').count() == 0
    assert charts == 6
    page.locator("#turns td a").first.click()
    expect(page.locator(".speech.caller")).to_contain_text(MARKUP)


def test_with_no_data_each_page_says_what_to_do(browse):
    page = browse("olu", "/")
    for name in DASHBOARDS:
        page.goto(url(name))
        expect(page.locator(".blocks")).to_contain_text(re.compile("Upload|No turn matches"))
        expect(page.locator(".blocks")).not_to_contain_text("`")


def test_dates_with_no_turns_lead_to_those_that_have_some(login):
    store(call("c", asked(), said("Yes.", verdict()), started_at="2024-05-15T10:00Z"))
    page = login("olu").get(url("overview"), {"agent": "benefits", "until": "2026-12-01"}).text
    assert "The latest are from 15 May 2024" in page
    assert "overview/?agent=benefits&amp;until=2024-05-15" in page
    assert "Nothing to measure yet" not in page


def test_one_day_is_drawn_as_a_day_and_no_sample_as_no_chart(browse):
    store(call("c", asked(), said("Yes.", verdict())))
    page = browse("olu", url("overview") + "?since=2026-12-01&until=2026-12-01")
    expect(page.locator(".xtick").nth(1)).to_contain_text("Dec 1")
    expect(page.locator(".plot")).to_have_count(1)


@pytest.mark.parametrize(
    ("words", "calls"),
    [
        ('"$10"', "ab"),
        ("$10", "ab"),
        ('"$10,000"', "c"),
        ('"550"', ""),
        ('"is $10"', "ab"),
        ('"fee is" fee', "b"),
        ('"(a+b)"', "e"),
    ],
)
def test_a_phrase_or_an_amount_matches_whole(login, words, calls):
    texts = {
        "a": "It is $10.",
        "b": "The FEE is\n$10, once.",
        "c": "It is $10,000 or $10,550.",
        "d": "Coffee is $10.50, or $100 with no fee.",
        "e": "Take (a+b) twice.",
    }
    store(*(call(key, said(text)) for key, text in texts.items()))
    assert "".join(sorted(row["Call"] for row in found(login("olu"), words=words))) == calls


def test_a_search_says_when_other_dates_were_not_searched(login):
    store(call("old", said("A shuttle."), started_at="2025-01-05"), call("new", said("Hello.")))
    client = login("olu")
    query = {"words": "shuttle", "until": "2026-12-01"}
    notice, table = client.get(url("search"), query).context["blocks"]
    [point] = notice.points
    assert (point.text, table.rows) == ("Only 30 Sep to 1 Dec 2026 was searched.", [])
    *_, table = client.get(point.link).context["blocks"]
    assert [row[0].text for row in table.rows] == ["old"]


def test_a_rate_is_not_said_to_cover_turns_that_were_not_sampled(login):
    store(*(call(f"c{n}", said("Yes.", verdict(), label())) for n in range(12)))
    draw(10)
    blocked = said("No.", verdict(True, outcome="blocked"), label(True))
    store(call("late", blocked, said("Bye.", verdict())))
    client = login("olu")
    _, _, tiles, *_ = client.get(url("overview")).context["blocks"]
    tile = tiles.tiles[2]
    assert (tile.cell.text, tile.cell.aside) == ("0.0%", "exact")
    assert tiles.title.endswith("of 12 agent turns, without 2 that have not been sampled")
    assert "of 12 checked turns, without 2" in client.get(url("detector")).text
