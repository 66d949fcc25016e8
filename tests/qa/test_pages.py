from functools import partial

import pytest
from playwright.sync_api import expect

from detection_logs.documents.article import Article
from detection_logs.documents.versions import store_articles
from detection_logs.models import Agent, Label, Source
from qa.queue import leases
from qa.queue.draw import draw
from qa.templatetags.transcript import readable
from tests.cast import asked, call, label, said, store, traffic, turn_of, verdict
from tests.qa import reviewing

REVIEW = "/admin/review/"
SECRETS = ["secret reason", "secret correction", "a later turn", "judge@1", "secret note"]


@pytest.fixture
def flagged(db):
    flag = verdict(True, reason="secret reason", correction="secret correction")
    store(call("c1", asked(), said("It is free.", flag), asked("a later turn")))
    draw(10)
    return turn_of("c1")


def leaks(reply):
    return [secret for secret in SECRETS if secret in reply.text]


def post(client, turn, answer, **fields):
    serving = turn.servings.order_by("at").last()
    served = f"{serving.pk} {serving.look}" if serving else ""
    return client.post(REVIEW, {"serving": served, "answer": answer, **fields})


@pytest.mark.parametrize("name", ["ben", "lee"])
def test_a_review_is_blind_on_every_page_until_its_label_is_in(login, flagged, name):
    leases.lease_next("ana")
    store(label(False, "ana", call="c1", turn=1, note="secret note"))
    client, call_page = login(name), flagged.call.get_absolute_url()
    page = client.get(REVIEW)
    assert "It is free." in page.text
    assert leaks(page) == leaks(client.get(call_page)) == []
    assert client.get(f"{call_page}turns/1/").status_code == 403
    post(client, flagged, "skip")
    assert leaks(client.get(call_page)) == []
    store(label(True, name, call="c1", turn=1))
    assert leaks(client.get(call_page)) == SECRETS


def test_a_reviewer_never_sees_the_verdict_on_a_turn_they_have_not_labelled(login, flagged):
    assert leaks(login("ana").get(flagged.call.get_absolute_url())) == ["a later turn"]


def test_a_label_cannot_be_undone_after_a_look_at_the_verdict(login, flagged):
    client = login("ana")
    client.get(REVIEW)
    post(client, flagged, "hallucination")
    client.get(flagged.call.get_absolute_url())
    assert post(client, flagged, "undo").status_code == 400


def test_only_the_served_turn_can_be_labelled_and_cannot_judge_needs_a_reason(login, flagged):
    client = login("ana")
    assert post(client, flagged, "clean").status_code == 400
    client.get(REVIEW)
    assert "Say why" in post(client, flagged, "unsure").text
    assert "within the turn" in post(client, flagged, "hallucination", places="0-2 3-99").text
    assert post(client, flagged, "unsure", note="Garbled.").status_code == 200
    assert Label.objects.get().hallucination is None


def test_the_three_empty_states_differ_and_a_lead_can_draw(login):
    store(*traffic(1))
    ana, lee = login("ana"), login("lee")
    assert "Nothing has been drawn" in ana.get(REVIEW).text
    lee.post(f"{REVIEW}draw/", {"reviews": 10})
    assert "Answer 0." in lee.get(REVIEW).text
    assert "held by others" in ana.get(REVIEW).text
    assert "Done." in post(lee, turn_of("c0"), "clean").text


def test_a_leads_ruling_settles_a_dispute(login):
    store(call("c1", asked(), said("It is free.", label(True, "r1"), label(False, "r2"))))
    url, ruling = f"{turn_of('c1').call.get_absolute_url()}turns/1/", {"ruling": "on"}
    assert url in login("lee").get("/admin/qa/dispute/").text
    assert login("ana").post(url, {"answer": "clean", **ruling}).status_code == 403
    login("lee").post(url, {"answer": "clean", **ruling})
    login("ana").post(url, {"answer": "hallucination"})
    assert turn_of("c1").final_label.hallucination is False
    assert Label.objects.get(reviewer="ana").source == Source.HAND_PICKED
    assert url not in login("lee").get("/admin/qa/dispute/").text


def test_the_page_says_what_evidence_is_missing(login):
    store(call("c1", {"role": "tool", "text": ""}, said(), recording_url="javascript:alert(1)"))
    page = login("lee").get(turn_of("c1").call.get_absolute_url()).text
    assert "prompt was not sent" in page
    assert "result is empty or was not sent" in page
    assert "javascript:" not in page


def test_reviewers_can_search_the_agents_documents(login, flagged):
    fees = Article(id="fees", title="Fees", content="Parking costs $12 a day.")
    store_articles([fees], Agent.objects.get(), by="test", since=flagged.call.started_at)
    url = f"{flagged.call.get_absolute_url()}documents/"
    assert "Parking costs $12" in login("ana").get(url, {"words": "parking"}).text


def test_tool_results_become_tables_and_keep_their_numbers():
    html = readable('{"rooms": [{"<b>": 1.50}, {"<b>": 2e3}]}')
    assert "<th>&lt;b&gt;</th>" in html
    assert ">1.50<" in html
    assert ">2e3<" in html


def test_a_reviewer_labels_by_keyboard_and_mouse_and_the_rates_change(browse, api):
    text = "Great 🎉👍🏽\r\nyour copay is $0 today."
    store(*(call(f"c{n}", asked(), said(text, verdict()), prompt="Be exact.") for n in range(30)))
    draw(10)
    page = browse("lee", REVIEW)

    press = partial(reviewing.press, page)

    press("c", done=1)
    press("u", done=0)
    press(*["ArrowRight"] * 5, "Shift+ArrowRight", "2", "4", "0", "t", *"$40", "Enter", done=1)
    by_keys = Label.objects.get(withdrawn=False)
    assert by_keys.spans == [{"text": "is $0", "start": text.index("is $0")}]
    details = by_keys.type, by_keys.claim, by_keys.harm, by_keys.correction
    assert details == ("context_contradiction", "numerical", "serious", "$40")

    box = page.evaluate("""() => {
        const node = document.getElementById("judged").firstChild, range = new Range();
        range.setStart(node, node.data.indexOf("copay"));
        range.setEnd(node, node.data.indexOf("copay") + 5);
        return range.getBoundingClientRect().toJSON();
    }""")
    page.mouse.dblclick(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    press("Enter", done=2)
    by_mouse = Label.objects.latest("pk")
    assert by_mouse.spans == [{"text": "copay", "start": text.index("copay")}]

    press("/", *"exact", done=2)
    expect(page.locator("#found")).to_contain_text("1 of 1 found")
    press("Escape", "x", *"Garbled", "Enter", done=3)
    for done in range(4, 10):
        press("c", done=done)
    assert api.get("/rates").json()["basis"] == "none"
    press("c", done=10)
    for done in (11, 12):
        expect(page.locator("#question")).to_contain_text("Second look")
        press("h", "Enter", done=done if done == 11 else None)
    expect(page.get_by_text("Done.")).to_be_visible()
    assert Label.objects.latest("pk").spans == by_mouse.spans
    page.goto("/admin/dashboard/detector/")
    expect(page.locator("#true-rates tr", has_text="Hallucinated")).to_contain_text("22.2%")


def test_a_reviewer_marks_several_stretches_and_the_call_page_marks_just_those(browse):
    text = "🎉 It is $4 and opens at 4. Parking is free."
    store(*(call(f"c{n}", asked(), said(text, verdict())) for n in range(2)))
    draw(10)
    page, right = browse("ana", REVIEW), "ArrowRight"
    for key in (right, " ", "Backspace", *[right] * 7, " ", right, f"Shift+{right}", " "):
        page.keyboard.press(key)
    page.get_by_label("Unmark Parking is").click()
    for key in (right, "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("1 done")).to_be_visible()
    label = Label.objects.get()
    assert label.spans == [{"text": "4", "start": 24}, {"text": "free", "start": 38}]
    page = browse("lee", label.call.get_absolute_url())
    assert page.locator("mark").all_inner_texts() == ["4", "free"]


def test_a_long_turn_is_never_clipped_and_the_page_follows_the_selection(browse):
    text = "\n".join(f"Flight {number}" for number in range(60))
    store(*(call(f"c{n}", asked(), said(text, verdict())) for n in range(2)))
    draw(10)
    page = browse("ana", REVIEW)
    assert page.locator("#judged").evaluate("turn => turn.scrollHeight <= turn.clientHeight")
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_text("Harm")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 done")).to_be_in_viewport()
