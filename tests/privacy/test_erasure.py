import io
import json
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from backoffice.jobs.runner import run_now
from backoffice.models import AuditEntry
from detection_logs.detectors.contexts import context_of
from detection_logs.detectors.models import LlmReply
from detection_logs.importers.models import Payload
from detection_logs.models import Agent, Call, Prompt, Turn
from detection_logs.privacy import retention
from detection_logs.privacy.erasure import erase
from detection_logs.signals import calls_erased
from knowledge.models import Finding, GapQuestion
from qa.queue.draw import draw
from tests.cast import asked, call, label, said, store, traffic, turn_of, verdict
from tests.importers import payloads
from tests.importers.test_otlp import evaluation, log
from tests.privacy.search import places_with

WORD = "Zebedee"


def rates_now(api):
    """Rounded, since the order in which a database returns rows moves a sum's last digit."""
    return json.loads(api.get("/rates").text, parse_float=lambda text: round(float(text), 10))


def private_call(id="p1", **fields):
    words = {"span": WORD, "correction": f"Not {WORD}.", "type": "fabrication"}
    return call(
        id,
        asked(f"I am {WORD}."),
        {"role": "tool", "name": f"find_{WORD}", "arguments": {"name": WORD}, "text": WORD},
        said(
            f"{WORD}, you owe $5.",
            verdict(True, text=f"{WORD}, you owe $5.", reason=f"{WORD} owes 9.", **words),
            label(True, note=f"Poor {WORD}.", **words),
        ),
        prompt=f"You are calling {WORD}.",
        recording_url=f"https://files.example/{WORD}.wav",
        metadata={"name": WORD},
        variables={WORD: True},
        tools=[{"type": "function", "function": {"name": "find", "description": f"Finds {WORD}."}}],
        **fields,
    )


def spread_copies(api):
    store(
        verdict(True, call="p1", text=f"Blocked for {WORD} entirely.", outcome="blocked"),
        verdict(True, call="p1", turn=40, reason=WORD),
        label(call="p1", quote=f"{WORD} never said this at all"),
    )
    api.post("/calls", call("p1", asked(f"Another {WORD}."), prompt=f"Also for {WORD}."))
    broken = payloads.retell("p1", said=WORD)
    del broken["call"]["start_timestamp"]
    for body in (broken, payloads.text(broken)[:-9], {"new_format": ["p1", WORD]}):
        api.post("/webhooks/retell", body)
    api.post(
        *log(1, evaluation(label="fail", explanation=WORD, **{"gen_ai.conversation.id": "p1"}))
    )
    stored = Call.objects.get(key="p1")
    LlmReply.objects.create(key="k", call=stored, text=WORD)
    GapQuestion.objects.create(
        finding=Finding.objects.create(kind="gap", level=1), call=stored, text=WORD
    )
    return broken


@pytest.mark.parametrize("version", ["", "v1"])
def test_an_erased_calls_words_are_nowhere_even_after_a_re_send(transactional_db, api, version):
    store(private_call(prompt_version=version), *traffic(30, flagged=5, prompt="Be brief."))
    broken = spread_copies(api)
    draw(10)
    call_command("export", "--format=raw", stdout=io.StringIO(), stderr=io.StringIO())
    places = places_with(WORD)
    assert len(places) >= 11
    assert any(place.endswith(".jsonl") for place in places)
    rates = rates_now(api)

    reply = api.post("/erasures", {"calls": ["p1"]})
    assert reply.json() == {"erased": 1, "already_erased": 0, "unknown": []}
    assert places_with(WORD) == set()

    assert api.post("/calls", private_call()).json()["unchanged"] == 1
    for payload in (broken, payloads.retell("p1", said=WORD)):
        assert api.post("/webhooks/retell", payload).json()["unchanged"] == 1
    assert places_with(WORD) == set()
    assert api.get("/calls/p1").status_code == 410
    assert api.get("/calls/c1").json()["prompt"] == "Be brief."
    assert rates_now(api) == rates
    assert AuditEntry.objects.get(action="erased", subject="p1").actor == "key test"


def test_a_prompt_stays_while_it_is_registered_or_another_call_reads_it(api):
    api.post("/prompts", {"agent": "benefits", "version": "v1", "text": "Registered."})
    store(call("a", prompt_version="v1"), call("b", prompt="Shared."), call("c", prompt="Shared."))
    erase(["a", "b"], by="test")
    assert sorted(Prompt.objects.values_list("text", flat=True)) == ["Registered.", "Shared."]


def test_an_unknown_id_erases_nothing_and_its_call_can_still_arrive(api):
    store(private_call())
    with pytest.raises(CommandError, match=r"under 'p2'. Nothing was erased.*--reserve"):
        call_command("erase", "p1", "p2")
    reply = api.post("/erasures", {"calls": ["p1", "p2"]})
    assert (reply.status_code, reply.json()["erased"], reply.json()["unknown"]) == (404, 0, ["p2"])
    assert list(Call.objects.values_list("key", "erased_at")) == [("p1", None)]
    assert store(private_call("p2")).stored == 1


def test_an_id_is_reserved_only_on_purpose(api):
    out = io.StringIO()
    call_command("erase", "p1", "--reserve", "--json", stdout=out, stderr=io.StringIO())
    assert json.loads(out.getvalue()) == {"erased": 0, "already_erased": 0, "unknown": ["p1"]}
    assert api.post("/erasures", {"calls": ["p2"], "reserve": True}).json()["unknown"] == ["p2"]
    assert store(private_call(), private_call("p2")).unchanged == 2
    assert not Turn.objects.exists()


def test_a_call_of_which_only_a_verdict_or_a_refused_piece_came_can_be_erased(api):
    store(verdict(True, call="early", turn=1, reason=WORD))
    api.post("/calls", call("refused", asked(offset_ms=WORD)))
    assert len(places_with(WORD)) >= 2
    assert erase(["early", "refused"], by="test").erased == 2
    assert places_with(WORD) == set()


def test_erasing_needs_more_than_a_platforms_key_and_a_clear_request(api, api_with):
    store(private_call())
    for scope in ("ingest", "review", "read"):
        assert api_with(scope).post("/erasures", {"calls": ["p1"]}).status_code == 403
    for body in ({"calls": []}, {"call": "p1"}, {"calls": ["p1", "x" * 201]}, ["p1"]):
        assert api.post("/erasures", body).status_code == 422
    assert api.post("/erasures", "{").status_code == 400
    assert Call.objects.get().erased_at is None


def test_ops_erase_from_the_call_page_and_others_cannot(login):
    store(private_call())
    page, olu, lee = Call.objects.get().get_absolute_url(), login("olu"), login("lee")
    assert "/admin/erase/?call=p1" in olu.get(page).text
    assert "/admin/erase/" not in lee.get(page).text
    assert lee.post("/admin/erase/", {"calls": "p1"}).status_code == 403
    olu.get("/admin/erase/?call=p1")
    assert WORD in olu.get(page).text
    ids = {"calls": " p1\r\nlater\r\n"}
    assert "Nothing was erased" in olu.post("/admin/erase/", ids).text
    assert WORD in olu.get(page).text
    reply = olu.post("/admin/erase/", ids | {"reserve": "on"}).text
    assert "Erased 1 call." in reply
    assert "Reserved later" in reply
    assert WORD not in olu.get(page).text


@pytest.mark.parametrize("reviewed", [20, 12])
def test_retention_removes_old_text_and_leaves_the_rates(api, monkeypatch, reviewed):
    monkeypatch.setattr(retention, "CALLS_PER_BATCH", 70)
    old, recent = (timezone.now() - timedelta(days=days) for days in (31, 29))
    store(private_call(started_at=old))
    for prefix, started_at, wrong_one_in in (("old", old, 2), ("new", recent, 9)):
        store(*traffic(150, flagged=20, prefix=prefix, started_at=started_at))
        draw(20)
        for n in range(reviewed):
            task = api.post("/queue/next", {"reviewer": "ana"}).json()
            store(label(n % wrong_one_in == 0, call=task["call"], turn=task["turn"]))
    store(call("other", said(), agent="b", started_at=old))
    Agent.objects.filter(name="benefits").update(retention_days=30)
    rates = rates_now(api)
    assert rates["basis"] == "sample"

    assert run_now("retention") == {"benefits": 151}
    assert run_now("retention") == {"benefits": 0}
    assert rates_now(api) == rates
    assert {turn.call.key[:3] for turn in Turn.objects.exclude(text="")} == {"new", "oth"}
    assert not any(place.startswith("detection_logs") for place in places_with(WORD))


def test_a_request_reaches_a_call_that_has_already_expired(db):
    store(private_call(started_at="2020-01-01"))
    Agent.objects.update(retention_days=1)
    heard = []

    def listen(expired, **_):
        heard.append(expired)

    calls_erased.connect(listen)
    run_now("retention")
    assert erase(["p1"], by="test").already_erased == 1
    calls_erased.disconnect(listen)
    assert heard == [True, False]


def test_a_kept_payload_lasts_no_longer_than_the_shortest_retention(api):
    for body in ("old", "new"):
        api.post("/webhooks/vapi", body)
    Payload.objects.filter(body="old").update(at=timezone.now() - timedelta(days=8))
    Agent.objects.create(name="strict", retention_days=7)
    run_now("expire_payloads")
    assert Payload.objects.get().body == "new"


def version_text(api):
    return api.get("/prompt", {"agent": "benefits", "version": "v1"}).json()["text"]


def test_a_call_that_only_named_the_version_does_not_keep_an_erased_prompt(api):
    store(private_call(prompt_version="v1"), call("named", prompt_version="v1"))
    read = api.get("/calls/named").json()
    assert "prompt" not in read
    assert store(read).unchanged == 1
    erase(["p1"], by="test")
    assert (version_text(api), places_with(WORD)) == ("", set())


@pytest.mark.parametrize("first", [True, False])
def test_a_registered_prompt_outlives_a_call_that_sent_it_too(api, first):
    steps = [
        lambda: api.post("/prompts", {"agent": "benefits", "version": "v1", "text": "Be brief."}),
        lambda: store(call("a", prompt="Be brief.", prompt_version="v1")),
    ]
    for step in steps if first else reversed(steps):
        step()
    erase(["a"], by="test")
    store(call("named", prompt_version="v1"))
    read = api.get("/calls/named").json()
    assert (read["prompt"], store(read).unchanged) == ("Be brief.", 1)


def test_a_prompt_expires_with_the_call_that_sent_it(api):
    store(private_call(prompt_version="v1", started_at="2020-01-01"))
    store(call("named", prompt_version="v1", started_at=timezone.now()))
    Agent.objects.update(retention_days=60)
    run_now("retention")
    assert version_text(api) == ""


def test_a_call_that_only_names_a_version_is_never_shown_another_callers_prompt(api, login):
    store(call("p1", prompt=f"You are calling {WORD}.", prompt_version="v1"))
    store(call("named", asked(), said("Hi.", verdict(True)), prompt_version="v1"))
    draw(5)
    served = api.post("/queue/next", {"reviewer": "ana"})
    assert served.json()["call"] == "named"
    page = login("olu").get(Call.objects.get(key="named").get_absolute_url())
    for shown in (served.text, page.text, context_of(turn_of("named")).prompt):
        assert WORD not in shown


def test_the_prompt_of_a_refused_piece_is_erased_with_its_call(api):
    store(call("p1", prompt_version="v0"), call("named", prompt_version="v1"))
    assert api.post("/calls", private_call(prompt_version="v1")).status_code == 422
    erase(["p1"], by="test")
    assert places_with(WORD) == set()
