import pytest

from backoffice.jobs.kinds import JobError
from backoffice.models import AuditEntry
from detection_logs.models import Prompt
from instructions import decisions, patterns
from instructions.models import Rewrite
from tests.instructions.hotel import PROMPT, REFUND, SHUTTLE, clean, slips, suggest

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
    page.get_by_role("button", name="Accept").click()
    page.get_by_text("Accepted by olu").wait_for()
    assert page.input_value("#accepted") == mended
    fetched = api.get("/prompt", {"agent": "hotel"}).json()
    assert (fetched["version"], fetched["text"], fetched["accepted_by"]) == ("v8", mended, "olu")
    assert api.get("/prompt", {"agent": "hotel", "version": "v7"}).json()["text"] == PROMPT
    assert AuditEntry.objects.filter(actor="olu", action="accepted the rewrite of").exists()


def test_an_edit_with_a_warning_is_shown_before_it_can_be_accepted(browse):
    slips("s", 4, correction="")
    [pattern] = suggest()
    page = browse("olu", pattern.get_absolute_url())
    page.get_by_text("Edit the new prompt").click()
    page.fill("[name=text]", f"{PROMPT}\nOffer every guest a free night.")
    page.get_by_role("button", name="Accept").click()
    page.get_by_text("It grants or promises").wait_for()
    assert not Prompt.objects.filter(version="v8").exists()
    page.get_by_role("button", name="Accept").click()
    page.get_by_text("Accepted by olu").wait_for()


def test_an_edit_about_tone_draws_no_warning():
    slips("s", 4, correction="")
    [pattern] = suggest()
    text = f"{PROMPT}\nBe kind, but promise nothing."
    assert decisions.edit(pattern, pattern.prompt, text, "lee").warnings == []


def test_a_cause_outlasts_the_version_that_mends_its_line_until_the_mistake_returns(login):
    wrong = f"{PROMPT}\nThe airport shuttle costs $12."
    slips("s", 4, SHUTTLE[:1], correction="", prompt=wrong)
    slips("r", 3, REFUND, correction="", prompt=wrong)
    shuttle, refund = suggest()
    assert shuttle.blame == "wrong"
    decisions.accept(decisions.edit(refund, refund.prompt, PROMPT, "lee"), "lee")
    suggest()
    shuttle.refresh_from_db()
    assert (shuttle.blame, shuttle.prompt.version, shuttle.rewrite) == ("wrong", "v7", None)
    assert "v8 has changed that line" in login("lee").get(shuttle.get_absolute_url()).text
    slips("t", 3, SHUTTLE[:1], correction="", version="v8", day=2)
    suggest()
    shuttle.refresh_from_db()
    assert (shuttle.blame, shuttle.prompt.version) == ("silent", "v8")


def test_the_route_needs_its_scope_and_names_what_is_missing(api_with):
    assert api_with("ingest").get("/prompt", {"agent": "hotel"}).status_code == 403
    assert "no agent" in api_with("read").get("/prompt", {"agent": "hotel"}).json()["detail"]


def test_a_reviewer_can_neither_see_nor_decide(login):
    slips("s", 4, correction="")
    [pattern] = suggest()
    ana, url = login("ana"), pattern.get_absolute_url()
    assert ana.get(url).status_code == ana.post(url, {"do": "dismiss"}).status_code == 403


def test_the_list_merges_and_the_card_links_to_its_turns(login, django_assert_max_num_queries):
    slips("s", 5, correction="")
    slips("r", 3, REFUND, correction="")
    large, small = suggest()
    lee = login("lee")
    with django_assert_max_num_queries(12):
        assert "Not replayed" in lee.get(LIST).text
    lee.post(LIST, {"action": "merge", "_selected_action": [large.pk, small.pk]})
    assert lee.get(small.get_absolute_url()).url == large.get_absolute_url()
    assert "8 confirmed" in lee.get(large.get_absolute_url(), {"turns": "confirmed"}).text


def test_a_card_goes_stale_when_the_prompt_moves_on_and_is_drafted_again(login):
    slips("s", 4, correction="")
    [pattern] = suggest()
    clean("c", 1, version="v9", prompt=f"{PROMPT}\nBe warm and brief.", day=2)
    form = {"do": "accept", "rewrite": pattern.rewrite.pk}
    assert "This rewrite is stale" in login("lee").post(pattern.get_absolute_url(), form).text
    assert suggest()[0].rewrite.base.version == "v9"
    assert "has changed since" in login("lee").post(pattern.get_absolute_url(), form).text
    assert Prompt.objects.count() == 2


def test_a_rejection_stands_and_cannot_be_decided_twice():
    slips("s", 4, correction="")
    rewrite = suggest()[0].rewrite
    decisions.reject(rewrite, "lee")
    with pytest.raises(JobError, match="decided or replaced"):
        decisions.accept(rewrite, "olu")
    suggest()
    assert list(Rewrite.objects.values_list("state", "decided_by")) == [("rejected", "lee")]


MINE, YOURS = "Never quote a shuttle fare.", "Refunds are the manager's to give."


def two_edits(first=f"{PROMPT}\n{MINE}", second=f"{PROMPT}\n{YOURS}"):
    slips("s", 5, correction="")
    slips("r", 3, REFUND, correction="")
    texts = zip(suggest(), (first, second), strict=True)
    return [decisions.edit(pattern, pattern.prompt, text, "lee") for pattern, text in texts]


@pytest.mark.parametrize("button", ["accept", "reject", "dismiss", "replay", "no such"])
def test_every_button_saves_what_was_typed_even_if_it_then_fails(login, button):
    slips("s", 4, correction="")
    [pattern] = suggest()
    form = {"do": button, "base": pattern.prompt_id, "version": "v7", "text": f"A.\r\n{MINE}"}
    login("lee").post(pattern.get_absolute_url(), form)
    assert Rewrite.objects.get(origin="person").new_text == f"A.\n{MINE}"


def test_accepting_one_card_moves_the_edit_on_another_to_the_new_version():
    mine, yours = two_edits()
    decisions.accept(mine, "lee")
    suggest()
    with pytest.raises(JobError, match="already a version named v7"):
        decisions.accept(yours.pattern.rewrite, "lee", "v7")
    both = decisions.accept(yours.pattern.rewrite, "lee")
    assert (both.version, both.text) == ("v9", f"{PROMPT}\n{MINE}\n{YOURS}")


def test_an_edit_that_clashes_with_the_new_version_waits_for_its_author(login):
    mine, yours = two_edits(*(PROMPT.replace("11 am", time) for time in ("noon", "10 am")))
    decisions.accept(mine, "lee")
    suggest()
    assert yours.pattern.rewrite == yours
    page = login("lee").get(yours.pattern.get_absolute_url())
    assert "changes the same sentences" in page.text
    assert "10 am" in page.context["box"]


def test_a_merge_or_a_later_edit_sets_an_edit_aside_where_it_can_be_read(login):
    pattern = patterns.merge([rewrite.pattern for rewrite in two_edits()], "lee")
    assert YOURS in pattern.rewrite.words
    decisions.edit(pattern, pattern.prompt, f"{PROMPT}\nBe exact.", "olu")
    suggest()
    page = login("lee").get(pattern.get_absolute_url())
    assert [each.words.strip() for each, _ in page.context["earlier"]] == [YOURS, MINE]
    assert f"+{MINE}" in page.text


def test_a_prompts_page_keeps_its_lines_and_their_indents(browse):
    clean("c", 1, prompt=(prompt := "Rules:\n\n    - Be <b>brief</b>."))
    page = browse("olu", f"/admin/detection_logs/prompt/{Prompt.objects.get().pk}/change/")
    assert prompt in page.inner_text("#content")
