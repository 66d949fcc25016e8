import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.core.exceptions import ValidationError

from benchmarks.alerts import RULES, false_alarm_share
from dashboards.alerts import rules
from dashboards.alerts.monitor import watch
from dashboards.alerts.notices import send_notices
from dashboards.models import Alert, Channel, Notice
from detection_logs.models import Agent, DailyCount, Prompt, State
from qa.models import Task
from qa.queue.draw import draw
from tests.cast import call, label, said, store, traffic, verdict

pytestmark = pytest.mark.django_db

NOW = datetime(2026, 12, 1, 11, 0, tzinfo=UTC)
EARLIER = {"prefix": "earlier", "started_at": "2026-12-01T07:00Z"}
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def open_rules():
    return list(Alert.objects.filter(cleared_at=None).values_list("rule", flat=True))


@pytest.fixture
def webhook():
    class Slack(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status == 200:
                server.texts.append(body["text"])
            self.send_response(server.status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Slack) as server:
        server.texts, server.status = [], 200
        Channel.objects.create(name="chat", address=f"http://127.0.0.1:{server.server_port}/secret")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("last_hour", "expected"),
    [
        (traffic(100, flagged=5), []),
        (traffic(100, flagged=45), ["jump"]),
        (traffic(5, flagged=5), []),
        ([call(f"c{n}", said()) for n in range(30)], ["silent"]),
        ([call("c", *[said()] * 700, checked_by="judge@1")], ["silent"]),
    ],
    ids=["usual", "jump", "too few", "no verdicts", "no flags"],
)
def test_the_hourly_rules_work_on_the_first_day(last_hour, expected):
    store(*traffic(300, flagged=12, **EARLIER), *last_hour)
    watch(rules.HOURLY, NOW)
    assert open_rules() == expected


def test_people_are_told_once_when_it_opens_and_once_when_it_clears(webhook, mailoutbox):
    agent = "<!channel>\nBcc: x"
    Channel.objects.create(name="mail", address="ops@example.com")
    store(call("c1", said("No.", verdict(True, severity=0.95)), agent=agent))
    Agent.objects.update(alert_severity=0.9)
    for now in (NOW, NOW + HOUR, NOW + 2 * DAY, NOW + 3 * DAY):
        watch(rules.HOURLY, now)
        send_notices()
    assert [text.startswith("Cleared") for text in webhook.texts] == [False, True]
    assert webhook.texts[0].startswith("&lt;!channel&gt; Bcc: x: A caller heard")
    assert [mail.to for mail in mailoutbox] == [["ops@example.com"]] * 2


def test_a_message_that_could_not_be_sent_is_sent_later(webhook):
    store(*traffic(300, flagged=12, **EARLIER), *traffic(100, flagged=45))
    watch(rules.HOURLY, NOW)
    webhook.status = 500
    assert (send_notices(), "500" in Notice.objects.get().error) == (1, True)
    webhook.status = 200
    assert (send_notices(), len(webhook.texts)) == (0, 1)


def test_a_channel_is_an_email_address_or_a_web_address():
    with pytest.raises(ValidationError):
        Channel(name="x", address="file:///tmp/x").full_clean()


def test_a_shift_in_the_flag_rate_names_the_change_and_stays_open_until_it_ends():
    agent = Agent.objects.create(name="benefits")
    old, new = (Prompt.objects.create(agent=agent, version=name) for name in ("v1", "v2"))
    history = []
    for number, flags in enumerate([80, 70, 90] * 10 + [240] * 8 + [80] * 2):
        day = (NOW + number * DAY).date()
        where = {"day": day, "prompt_id": (old if number < 30 else new).pk, "detector_id": 0}
        for state, count in ((State.PASSED, flags), (State.UNFLAGGED, 2000 - flags)):
            DailyCount.objects.create(agent_id=agent.pk, state=state, count=count, **where)
        watch(rules.DAILY, NOW + (number + 1) * DAY)
        history.append(bool(open_rules()))
    assert history == [False] * 31 + [True] * 8 + [False]
    assert "Prompt v2 began on 31 Dec" in Alert.objects.get().message


def test_the_missed_rate_alerts_only_when_it_is_surely_over_the_target():
    store(*traffic(500))
    draw(100)
    keys = list(Task.objects.values_list("turn__call__key", flat=True))
    store(*(label(n < 4, call=key, turn=1) for n, key in enumerate(keys)))
    watch(rules.DAILY, NOW + DAY)
    assert open_rules() == []
    store(*(label(True, call=key, turn=1) for key in keys[:15]))
    watch(rules.DAILY, NOW + DAY)
    assert open_rules() == ["missed"]


@pytest.mark.parametrize(("days", "expected"), [(1, []), (5, ["backlog"])])
def test_a_backlog_shows_even_though_each_draw_renews_the_queue(days, expected):
    store(*traffic(50))
    draw(10)
    Task.objects.update(created_at=NOW + days * DAY - 20 * HOUR)
    watch(rules.HOURLY, NOW + days * DAY)
    assert open_rules() == expected


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.once
def test_a_rule_fires_falsely_in_at_most_one_quiet_month_in_twenty(rule):
    assert false_alarm_share(rule, turns_a_day=5000, months=60) <= 0.05
