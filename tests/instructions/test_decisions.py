import pytest

from backoffice.jobs.kinds import JobError
from backoffice.models import AuditEntry
from detection_logs.models import Prompt
from instructions import decisions
from instructions.follow_up import follow_up
from instructions.models import Pattern, Rewrite
from tests.instructions.hotel import PROMPT, REFUND, clean, slips, suggest

pytestmark = pytest.mark.django_db

LIST = "/admin/instructions/pattern/"


def test_an_owner_edits_and_accepts_a_rewrite_in_the_browser(browse, api):
    slips("s", 4, correction="We have no <b>shuttle</b>.")
    suggest()
    page = browse("olu", LIST)
    page.get_by_role("link", name="shuttle").click()
    assert "We have no <b>shuttle</b>." in page.inner_text(".diff .good")
    page.get_by_text("Edit the new prompt").click()
    page.fill("[name=text]", mended := f"{PROMPT}\nNever quote a shuttle fare.")
    page.get_by_role("button", name="Save the edit").click()
    page.get_by_role("button", name="Accept").click()
    page.get_by_text("Accepted by olu").wait_for()
    assert page.input_value("#accepted") == mended
    fetched = api.get("/prompt", {"agent": "hotel"}).json()
    assert (fetched["version"], fetched["text"], fetched["accepted_by"]) == ("v8", mended, "olu")
    assert api.get("/prompt", {"agent": "hotel", "version": "v7"}).json()["text"] == PROMPT
    assert AuditEntry.objects.filter(actor="olu", action="accepted the rewrite of").exists()


def test_the_route_needs_its_scope_and_names_what_is_missing(api_with):
    assert api_with("ingest").get("/prompt", {"agent": "hotel"}).status_code == 403
    assert "no agent" in api_with("read").get("/prompt", {"agent": "hotel"}).json()["detail"]


def test_a_reviewer_can_neither_see_nor_decide(login):
    slips("s", 4)
    [pattern] = suggest()
    ana, url = login("ana"), pattern.get_absolute_url()
    assert ana.get(url).status_code == ana.post(url, {"do": "dismiss"}).status_code == 403


def test_the_list_merges_and_the_card_links_to_its_turns(login, django_assert_max_num_queries):
    slips("s", 5)
    slips("r", 3, REFUND)
    large, small = suggest()
    lee = login("lee")
    with django_assert_max_num_queries(12):
        assert "Not replayed" in lee.get(LIST).text
    lee.post(LIST, {"action": "merge", "_selected_action": [large.pk, small.pk]})
    assert lee.get(small.get_absolute_url()).url == large.get_absolute_url()
    assert "8 unreviewed" in lee.get(large.get_absolute_url(), {"turns": "unreviewed"}).text


def test_a_card_goes_stale_when_the_prompt_moves_on_and_is_drafted_again(login):
    slips("s", 4)
    [pattern] = suggest()
    clean("c", 1, version="v9", prompt=f"{PROMPT}\nBe warm and brief.", day=2)
    form = {"do": "accept", "rewrite": pattern.rewrite.pk}
    assert "This rewrite is stale" in login("lee").post(pattern.get_absolute_url(), form).text
    assert suggest()[0].rewrite.base.version == "v9"
    assert "has changed since" in login("lee").post(pattern.get_absolute_url(), form).text
    assert Prompt.objects.count() == 2


def test_a_second_accepted_rewrite_builds_on_the_first():
    slips("s", 5)
    slips("r", 3, REFUND)
    first, second = suggest()
    decisions.accept(first.rewrite, "lee")
    with pytest.raises(JobError, match="moved on to v8"):
        decisions.accept(second.rewrite, "lee")
    suggest()
    with pytest.raises(JobError, match="already a version named v7"):
        decisions.accept(second.rewrite, "lee", "v7")
    both = decisions.accept(second.rewrite, "lee")
    assert both.version == "v9"
    assert first.rewrite.words in both.text
    assert second.rewrite.words in both.text


def test_a_rejection_stands_and_cannot_be_decided_twice():
    slips("s", 4)
    rewrite = suggest()[0].rewrite
    decisions.reject(rewrite, "lee")
    with pytest.raises(JobError, match="decided or replaced"):
        decisions.accept(rewrite, "olu")
    suggest()
    assert list(Rewrite.objects.values_list("state", "decided_by")) == [("rejected", "lee")]


def test_the_follow_up_shows_the_fall_and_reopens_the_card_when_it_is_back(login):
    slips("s", 10)
    clean("c", 10)
    rewrite = suggest()[0].rewrite
    shipped = {"version": "their-own-name", "prompt": decisions.accept(rewrite, "lee").text}
    assert follow_up(rewrite) is None

    clean("d", 40, day=2, **shipped)
    slips("t", 1, day=2, **shipped)
    [pattern] = suggest()
    followed = follow_up(rewrite)
    assert (followed.before.share, followed.after.found, followed.after.turns) == (0.5, 1, 41)
    assert pattern.state == Pattern.State.ACCEPTED
    assert "It has fallen" in login("lee").get(pattern.get_absolute_url()).text

    slips("u", 5, day=25, **shipped)
    clean("e", 5, day=25, **shipped)
    [pattern] = suggest()
    assert (pattern.state, pattern.rewrite.base.version) == ("open", "their-own-name")
    assert "It is back" in login("lee").get(pattern.get_absolute_url()).text
