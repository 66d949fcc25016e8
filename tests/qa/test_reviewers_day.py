"""A reviewer's day, in a browser."""

import io
import json
import wave

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from detection_logs.importers.pull import recordings
from detection_logs.importers.pull.connector import Recording
from detection_logs.models import Call, Label, Source
from qa.queue.draw import draw
from tests.cast import PASSWORD, asked, call, said, store, traffic, verdict
from tests.qa.reviewing import answer, press

REVIEW = "/admin/review/"
SMALL = {"viewport": {"width": 1280, "height": 720}}
FARES = [
    {"cabin": f"cabin_{n}", "bags": n, "note": "Seats are assigned at the gate."} for n in range(40)
]


def flight(key, text="Basic economy comes with two free bags.", **fields):
    result = json.dumps({"fares": [*FARES, {"cabin": "basic_economy", "free_bags": 0}]})
    tool = {"role": "tool", "name": "fares", "text": result}
    prompt = (
        "\n".join(f"Rule {n} is about pets." for n in range(60)) + "\nNever upgrade basic-economy."
    )
    return call(
        key,
        asked(offset_ms=0),
        tool,
        said(text, verdict(), offset_ms=4000),
        prompt=prompt,
        **fields,
    )


def serious_findings(page):
    found = Axe().run(page).response["violations"]
    serious = (each for each in found if each["impact"] in ("serious", "critical"))
    return [(each["id"], node["html"][:150]) for each in serious for node in each["nodes"]]


def test_logging_in_by_keyboard_leads_to_the_page_that_was_asked_for(browse):
    page = browse("ana", f"{REVIEW}mine/")
    page.context.clear_cookies()
    page.reload()
    page.fill("[name=username]", "ana")
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Search your labels")).to_be_visible()


def test_the_evidence_that_bears_comes_first_and_search_reaches_each_match(browse):
    store(flight("c1"))
    draw(10)
    page = browse("ana", REVIEW, **SMALL)
    expect(page.get_by_text("Call c1")).to_be_visible()
    expect(page.locator("#closest .excerpt").first).to_contain_text("basic_economy")
    page.keyboard.type("/basic economy")
    expect(page.locator("#found")).to_contain_text("1 of 2")
    expect(page.locator(".data").get_by_text("basic_economy")).to_be_in_viewport()
    page.keyboard.press("Enter")
    box = page.evaluate("[...CSS.highlights.get('choosing')][0].getBoundingClientRect().toJSON()")
    assert 0 < box["top"] < 720
    for key in ("Escape", "h"):
        page.keyboard.press(key)
    assert serious_findings(page) == []


def test_a_held_or_doubled_key_labels_no_unread_turn(browse):
    store(*traffic(5))
    draw(10)
    page = browse("ana", REVIEW, **SMALL)
    page.keyboard.type("hn")
    for _ in range(25):
        page.keyboard.down("Enter")
        page.wait_for_timeout(30)
    page.keyboard.up("Enter")
    press(page, done=1)
    page.evaluate("""() => {
        const clean = () => document.querySelector("[value=clean]");
        const submit = (at) => {
            const how = {bubbles: true, cancelable: true, submitter: clean()};
            const event = new SubmitEvent("submit", how);
            clean().form.dispatchEvent(Object.defineProperty(event, "timeStamp", {value: at}));
        };
        // The second press comes 150 ms after the first, when the next turn is already there.
        const now = performance.now();
        const observer = new MutationObserver(() => setTimeout(submit, 0, now + 150));
        observer.observe(document.getElementById("review"), {childList: true});
        submit(now);
    }""")
    press(page, done=2)
    press(page, done=2)
    assert list(Label.objects.order_by("pk").values_list("hallucination", flat=True)) == [
        True,
        False,
    ]


def test_on_a_long_turn_the_buttons_and_errors_stay_in_view(browse):
    store(flight("c1", "\n".join(f"Flight {number}" for number in range(80))))
    draw(10)
    page = browse("ana", REVIEW, **SMALL)
    expect(page.get_by_role("button", name="Clean")).to_be_in_viewport()
    press(page, "x", "Enter")
    expect(page.get_by_text("Say why you cannot judge")).to_be_in_viewport()


@pytest.mark.parametrize(("keys", "sentences"), [("h", 7), ("", 20)])
def test_the_controls_do_not_cover_the_end_of_the_turn(browse, keys, sentences):
    store(flight("c", "The fare is three forty, which is ninety dollars less. " * sentences))
    draw(10)
    page = browse("ana", REVIEW, **SMALL)
    expect(page.locator("#find")).to_be_in_viewport()
    press(page, *keys)
    turn, controls = (page.locator(part).bounding_box() for part in ("#judged", ".controls"))
    assert 0 < turn["y"] < turn["y"] + turn["height"] <= controls["y"]


def test_undo_shows_its_turn_whatever_agent_is_chosen(login):
    store(*traffic(1), *traffic(1, prefix="h", agent="hotel"))
    draw(10)
    undone = answer("ana").call
    other = "hotel" if undone.key == "c0" else "benefits"
    page = login("ana").post(f"{REVIEW}?agent={other}", {"answer": "undo"})
    assert page.context["call"] == undone
    assert page.context["left"] == 1


def test_a_hallucination_is_corrected_to_clean_with_one_key(browse):
    store(flight("c"))
    draw(10)
    turn = answer("ana", True, span="two")
    page = browse("ana", f"/admin/calls/{turn.call_id}/turns/{turn.index}/?from=mine")
    with page.expect_navigation():
        press(page, "c")
    assert Label.objects.latest("pk").hallucination is False


def test_undo_keeps_the_marks_and_the_note(login):
    store(flight("c"))
    draw(10)
    answer("ana", True, span="two", note="It has none.")
    page = login("ana").post(REVIEW, {"answer": "undo"})
    assert page.context["places"] == [(25, 28)]
    assert "It has none." in page.text


def test_a_detector_that_passed_every_sentence_shows_once(login):
    passed = [verdict(chunk=n, severity=n / 10) for n in range(3)]
    store(call("c", said("One. Two. Three.", *passed)))
    page = login("lee").get(Call.objects.get().get_absolute_url()).text
    assert (page.count("not flagged"), page.count("not flagged 0.20")) == (1, 1)


@pytest.mark.parametrize("typed", ["don't", "don’t"])
def test_my_labels_are_found_by_either_apostrophe(login, typed):
    store(flight("a", "Pets don't pay."), flight("b", "Bags don’t pay."), flight("c"))
    draw(10)
    for _ in range(3):
        answer("ana", False)
    found = login("ana").get(f"{REVIEW}mine/", {"words": typed}).context["labels"]
    assert sorted(each.call.key for each in found) == ["a", "b"]


def test_a_label_is_found_again_and_corrected_with_its_details(browse):
    store(flight("c1"), flight("c2", "Pets fly free."))
    draw(10)
    details = {"type": "fabrication", "harm": "minor", "correction": "None.", "note": "Ask Ops"}
    for _ in range(4):
        answer("ana", True, span="free", **details)
    page = browse("ana", f"{REVIEW}mine/", **SMALL)
    page.get_by_label("Search your labels").fill("pets ops")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Change", exact=True)).to_have_count(1)
    assert serious_findings(page) == []
    page.get_by_role("link", name="Change", exact=True).click()
    expect(page.get_by_label("Unmark free")).to_be_visible()
    press(page, "0", "Enter")
    expect(page.get_by_text("Saved your label on call c2")).to_be_visible()
    new = Label.objects.get(source=Source.HAND_PICKED)
    assert {name: getattr(new, name) for name in details} == details | {"harm": "serious"}
    assert new.spans == [{"text": "free", "start": 9}]


@pytest.mark.parametrize("where", ["review", "call"])
def test_the_recording_starts_at_the_turn(browse, monkeypatch, where):
    with wave.open(sound := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 1, 8000, 0, "NONE", ""))
        writer.writeframes(b"\x80" * 8000 * 60)
    monkeypatch.setattr(recordings, "_from_platform", lambda _: Recording(audio=sound.getvalue()))
    store(flight("c1", recording_url="https://example.com/c1.wav"))
    draw(10)
    page = browse("lee", REVIEW if where == "review" else "/admin/detection_logs/call/")
    if where == "review":
        page.keyboard.press("p")
    else:
        page.get_by_role("link", name="c1").click()
        page.get_by_text("Play from here").click()
    played = "document.querySelector('audio').played"
    page.wait_for_function(f"() => {played}.length && {played}.end({played}.length - 1) > 0.3")
    assert page.evaluate(f"{played}.start({played}.length - 1)") == pytest.approx(3, abs=0.2)
