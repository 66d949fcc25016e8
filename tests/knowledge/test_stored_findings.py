import csv
import json

import pytest
from django.core.management import CommandError, call_command

from backoffice.jobs.models import Job
from backoffice.jobs.runner import run_now
from detection_logs.documents.article import Article
from detection_logs.documents.versions import agent_named, store_articles
from detection_logs.models import Call
from detection_logs.privacy.erasure import erase
from detection_logs.signals import calls_erased
from knowledge.life_cycle import decide
from knowledge.models import ExpectedQuestion, Finding, GapQuestion
from misspoke.demo.knowledge import build_knowledge
from tests.cast import asked, call, label, said, store, turn_of, verdict
from tests.llm_server import LlmServer

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _own_home(settings, tmp_path, monkeypatch):
    settings.HOME = tmp_path / "home"
    monkeypatch.delenv("MISSPOKE_LLM_MODEL", raising=False)


def put(agent="benefits", **contents):
    articles = [Article(id=key, content=content) for key, content in contents.items()]
    store_articles(articles, agent_named(agent), by="test")


def states():
    run_now("audit")
    return list(Finding.objects.order_by("pk").values_list("state", flat=True))


def test_a_change_queues_one_audit():
    put(a="The late fee is $25.")
    put(b="The late fee is $35.")
    assert Job.objects.filter(kind="audit").count() == 1


def test_a_fix_closes_the_finding_and_a_relapse_opens_it():
    put(a="The late fee is $25.", b="The late fee is $35.")
    assert states() == ["open"]
    put(b="The late fee is $25.")
    assert states() == ["fixed"]
    put(b="The late fee is $35.")
    assert states() == ["open"]


def test_a_dismissal_lasts_until_the_quoted_text_changes(login):
    put(a="The late fee is $25.", b="The late fee is $35.")
    states()
    url = Finding.objects.get().get_absolute_url()
    assert login("ana").post(url, {"state": "dismissed"}).status_code == 403
    login("lee").post(url, {"state": "dismissed"})
    put(b="Welcome!\n\nThe late fee is $35.")
    assert states() == ["dismissed"]
    put(b="The late fee is $45.")
    assert states() == ["dismissed", "open"]


def test_a_conflict_in_shared_documents_is_one_finding_for_all_agents():
    store(call("c1", asked("Hi")), call("c2", asked("Hi"), agent="hotel"))
    put(None, a="The late fee is $25.", b="The late fee is $35.")
    states()
    assert Finding.objects.get().agent is None


def test_only_the_current_prompt_is_audited():
    store(
        call("new", asked("Hi"), prompt="The late fee is $35."),
        call("old", asked("Hi"), prompt="The late fee is $45.", started_at="2026-11-30T10:00:00Z"),
    )
    put(a="The late fee is $25.")
    states()
    assert {quote["value"] for quote in Finding.objects.get().quotes} == {"$25", "$35"}


def test_the_demos_conflict_ranks_first_by_the_calls_in_which_it_was_told():
    question, wrong = asked("What is my specialist copay?"), "On Silver, a specialist is $55."
    store(
        call("flagged", question, said(wrong, verdict(True))),
        call("missed", question, said(wrong, verdict(False), label(True))),
        call("cleared", question, said(wrong, verdict(True), label(False))),
        call("blocked", question, said(wrong, verdict(True, outcome="blocked"))),
        call("bronze", question, said("On the Bronze plan a specialist is $55.", verdict(True))),
        call("other", asked("And the deductible?"), said("It is $55.", verdict(True))),
    )
    build_knowledge()
    first = Finding.objects.first()
    assert {quote["value"] for quote in first.quotes} == {"$40", "$55"}
    assert set(first.turns.all()) == set(map(turn_of, ["flagged", "missed", "cleared", "blocked"]))
    assert (first.told, first.hallucinations) == (3, 3)
    assert Finding.objects.exclude(kind="gap").count() == 4


def test_a_gap_leaves_out_what_tools_answer_and_closes_once_it_is_answered():
    lookup = {"role": "tool", "name": "balance", "text": "12"}
    store(
        call("c1", asked("Do you cover hearing aids?"), said("Yes, fully.", verdict(True))),
        call("c2", asked("What is my balance?"), lookup, said("It is $12.")),
    )
    ExpectedQuestion.objects.create(agent=agent_named("benefits"), text="Are hearing aids covered?")
    put(a="The late fee is $25.")
    assert states() == states() == ["open"]
    assert Finding.objects.values_list("asked", "hallucinations").get() == (2, 1)
    put(b="Hearing aids are covered up to $900.")
    assert states() == ["fixed"]
    put(b="Welcome.")
    assert states() == ["open"]


def test_erasing_a_call_takes_its_questions_with_it():
    store(call("c1", asked("Do you cover hearing aids?"), said("Yes.", verdict(True))))
    put(a="The late fee is $25.")
    assert states() == ["open"]
    assert "hearing" not in str([*Finding.objects.values(), *Job.objects.values()])
    calls_erased.send(Call, call_ids=[Call.objects.get().pk], expired=False)
    assert (Finding.objects.count(), GapQuestion.objects.count()) == (0, 0)


def test_the_command_is_a_gate(tmp_path, capsys):
    folder = tmp_path / "help"
    folder.mkdir()
    (folder / "fees.md").write_text("Close it within $180 days.")
    (folder / "bad.pdf").write_text("x")
    call_command("audit", folder, "--json", "--fail-on", "high")
    result = json.loads(capsys.readouterr().out)
    [quote] = result["findings"][0]["quotes"]
    assert (quote["document"], quote["text"]) == ("fees.md", "Close it within $180 days.")
    assert result["unreadable"][0].startswith("bad.pdf")
    for path, status in ((folder, 1), (tmp_path / "absent", 2)):
        with pytest.raises(CommandError) as stopped:
            call_command("audit", path, "--fail-on", "medium")
        assert stopped.value.returncode == status


def test_a_lead_sees_the_quotes_side_by_side_and_confirms(browse, monkeypatch):
    monkeypatch.setattr("knowledge.life_cycle.start", lambda kind: None)
    put(a="The late fee is $25 <b>.", b="The late fee is $35 <b>.")
    states()
    page = browse("lee", "/admin/knowledge/finding/")
    page.get_by_role("link", name="says $25").click()
    quotes = [page.get_by_text(f"The late fee is ${n} <b>.") for n in (25, 35)]
    quotes[1].wait_for()  # The admin hides a page until its script has run.
    left, right = (quote.bounding_box() for quote in quotes)
    assert left["y"] == right["y"]
    assert left["x"] < right["x"]
    page.get_by_role("button", name="Confirm").click()
    page.get_by_text("Confirmed by lee").wait_for()
    assert states() == ["confirmed"]


def dismiss_all():
    decide(Finding.objects.all(), "dismissed", by="lee")


def test_a_dismissal_outlasts_another_statement_of_a_side_but_not_a_third_value():
    put(None, a="The late fee is $25.", b="The late fee is $35.")
    states()
    dismiss_all()
    put(c="Our late fee is $25.")
    assert states() == ["dismissed"]
    put(d="The late fee is $45.")
    assert states() == ["dismissed", "open"]


def test_a_list_of_faults_shrinks_in_place_and_a_dismissal_covers_only_its_lines():
    put(a="Call [insert number].", b="Write to [insert address].")
    assert states() == ["open"]
    put(a="Call us.")
    assert states() == ["open"]
    dismiss_all()
    put(c="Pay [insert amount].")
    assert states() == ["dismissed", "open"]
    assert [quote["document"] for quote in Finding.objects.get(state="open").quotes] == ["c"]


def test_a_finding_whose_text_stands_is_not_called_fixed():
    put(a="Parking is cheap.")
    quotes = [{"document": "a", "text": "Parking is cheap."}]
    for by_llm in (False, True):
        fields = {"kind": "contradiction", "level": 1, "quotes": quotes, "by_llm": by_llm}
        Finding.objects.create(agent=agent_named("benefits"), fingerprint=str(by_llm), **fields)
    assert sorted(states()) == ["open", "withdrawn"]


def test_only_a_fabrication_makes_a_gap_of_a_single_question():
    for key, question, kind in [
        ("c1", "Do you cover hearing aids?", "fabrication"),
        ("c2", "Is there a gym discount?", "context_contradiction"),
    ]:
        store(call(key, asked(question), said("Yes.", verdict(True, type=kind))))
    put(a="The late fee is $25.", b="We cover glasses.")
    states()
    gap = Finding.objects.get()
    assert (gap.questions.get().call.key, gap.nearest.key) == ("c1", "b")


def test_a_finding_goes_with_the_last_call_that_sent_the_prompt_it_quotes():
    store(call("c1", asked("Hi"), prompt="The late fee is $35."))
    put(a="The late fee is $25.")
    assert states() == ["open"]
    erase(["c1"], by="olu")
    assert not Finding.objects.exists()


def test_the_gate_ignores_known_findings_and_not_new_ones(tmp_path, capsys):
    (folder := tmp_path / "help").mkdir()
    for name, text in {"a": "Late fee: $25", "b": "Late fee: $35", "c": "=Call TBD."}.items():
        (folder / f"{name}.md").write_text(text)
    call_command("audit", folder, "--json", "--csv", tmp_path / "sheet.csv")
    (known := tmp_path / "known.json").write_text(capsys.readouterr().out)
    rows = list(csv.DictReader((tmp_path / "sheet.csv").read_text("utf-8-sig").splitlines()))
    assert [row["text"] for row in rows] == ["Late fee: $25", "Late fee: $35", "'=Call TBD."]
    (folder / "a.md").write_text("Hello.\n\nLate fee: $25")
    call_command("audit", folder, "--known", known, "--fail-on", "low")
    (folder / "d.md").write_text("Write to TBD.")
    for file, status in ((known, 1), (folder / "a.md", 2)):
        with pytest.raises(CommandError) as stopped:
            call_command("audit", folder, "--known", file, "--fail-on", "low")
        assert stopped.value.returncode == status
    assert [line for line in capsys.readouterr().out.splitlines() if ".md:" in line] == [
        "  d.md:1: Write to TBD."
    ]


def test_the_list_shows_the_audits_progress_and_downloads_as_it_is_filtered(login):
    put(a="The late fee is $25.", b="The late fee is $35.", c="Call TBD.")
    lead, url = login("lee"), "/admin/knowledge/finding/"
    assert "waiting for a worker" in lead.get(url).text
    states()
    sheet = b"".join(lead.post(f"{url}?kind__exact=malformed", {"export": ""})).decode("utf-8-sig")
    assert [row["text"] for row in csv.DictReader(sheet.splitlines())] == ["Call TBD."]


def test_the_cost_is_printed_and_what_the_llm_found_outlasts_an_audit_without_it(
    monkeypatch, capsys
):
    put(a="Streaming counts as Media.", b="We class films online under Fun.")
    sides = [
        {"document": "a", "quote": "Streaming counts as Media.", "value": "Media"},
        {"document": "b", "quote": "films online under Fun", "value": "Fun"},
    ]
    with LlmServer() as llm:
        llm.configure(monkeypatch)
        llm.script({"conflicts": [{"sides": sides}]}, {"explanation": "Two.", "conflict": True})
        for groups in (1, 0):
            call_command("audit")
            assert f"The LLM has {groups} of 1 groups to read" in capsys.readouterr().err
    assert len(llm.requests) == 2
    monkeypatch.delenv("MISSPOKE_LLM_MODEL")
    assert states() == ["open"]
    put(b="We class films online under Media.")
    assert states() == ["fixed"]
