import json
from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from detection_logs.documents.article import Article
from detection_logs.documents.models import Document, Version
from detection_logs.documents.passages import closest_passages
from detection_logs.documents.versions import agent_named, store_articles

pytestmark = pytest.mark.django_db


def month(number):
    return datetime(2025, number, 1, tzinfo=UTC)


def put(content, agent=None, since=None):
    article = Article(id="parking", title="Parking", content=content)
    return store_articles([article], agent_named(agent), by="test", since=since)


def seen(agent, at=None):
    return [p.text for p in closest_passages(agent_named(agent).pk, "where do I park?", at)]


def test_passages_are_as_they_stood_at_the_time():
    put("It is $12.", since=month(2))
    put("It is $15.", since=month(4))
    assert [seen("hotel", month(n)) for n in (1, 3, 4)] == [[], ["It is $12."], ["It is $15."]]


def test_an_agents_own_document_hides_the_shared_one_from_it_alone():
    put("It is $12.")
    put("It is free.", "hotel")
    assert (seen("hotel"), seen("clinic")) == (["It is free."], ["It is $12."])


def test_the_api_stores_versions_and_names_what_it_refuses(api):
    first = {"id": "a/b.md", "title": "Fees", "content": "It is $12.", "agent": "hotel"}
    reply = api.post("/documents", [first, {"id": "c"}])
    assert reply.status_code == 207
    assert reply.json()["errors"] == [{"item": 1, "field": "content", "message": "Field required"}]
    assert api.post("/documents", first).json() == {"stored": 0, "unchanged": 1, "errors": []}

    second = {**first, "content": "It is $15."}
    api.post("/documents", second)
    assert api.get("/documents/a/b.md", {"agent": "hotel"}).json() == second
    assert api.get("/documents/a/b.md").status_code == 404

    assert api.delete("/api/v1/documents/a/b.md?agent=hotel").status_code == 204
    assert api.get("/documents/a/b.md", {"agent": "hotel"}).status_code == 404
    assert Version.objects.count() == 2


def test_sending_documents_needs_the_ingest_scope(api_with):
    assert api_with("read").post("/documents", {"id": "a", "content": "x"}).status_code == 403


def test_an_upload_stores_what_it_can_and_names_the_rest(login):
    files = [SimpleUploadedFile("fees.md", b"It is $12."), SimpleUploadedFile("bad.docx", b"x")]
    page = login("lee").post("/admin/documents/document/add/", {"files": files}, follow=True)
    assert "bad.docx: could not be read" in page.text
    assert Document.objects.get().key == "fees.md"
    assert login("ana").get("/admin/documents/document/add/").status_code == 403


def test_editing_in_the_admin_makes_a_version(login):
    put("It is $12.")
    url = Document.objects.get().get_absolute_url()
    assert "It is $12." in login("ana").get(url).text
    form = {"title": "Parking", "content": "It is $15."}
    form |= {"versions-TOTAL_FORMS": 0, "versions-INITIAL_FORMS": 0}
    assert login("lee").post(url, form).status_code == 302
    assert [(v.content, v.author) for v in Version.objects.all()] == [
        ("It is $15.", "lee"),
        ("It is $12.", "test"),
    ]


def test_the_command_prunes_only_after_a_clean_read(tmp_path, capsys):
    put("It is $12.")
    (tmp_path / "fees.md").write_text("Breakfast is $9.")
    (tmp_path / "bad.pdf").write_text("x")
    with pytest.raises(CommandError, match="The rest is stored"):
        call_command("documents", tmp_path, "--prune")
    assert Document.objects.filter(removed=False).count() == 2

    (tmp_path / "bad.pdf").unlink()
    capsys.readouterr()
    call_command("documents", tmp_path, "--prune", "--json")
    assert json.loads(capsys.readouterr().out)["removed"] == 1
    assert seen("hotel") == []


def test_a_null_title_is_no_title(api):
    assert api.post("/documents", {"id": "d", "title": None, "content": "Hi."}).status_code == 200
    assert api.get("/documents/d").json()["title"] == ""


def test_an_edit_is_overwritten_neither_by_a_stale_form_nor_by_an_unchanged_file(login):
    put("It is $12.")
    url, contents = (
        Document.objects.get().get_absolute_url(),
        Version.objects.values_list("content", flat=True),
    )
    form = {"title": "Parking", "based_on": Version.objects.get().pk}
    form |= {"versions-TOTAL_FORMS": 0, "versions-INITIAL_FORMS": 0}
    login("lee").post(url, form | {"content": "It is <i $15."})
    page = login("olu").post(url, form | {"content": "It is $12 a day."})
    assert all(part in page.text for part in ("lee changed", "+It is &lt;i $15.", "$12 a day."))
    put("It is $12.")
    assert list(contents.all()) == ["It is <i $15.", "It is $12."]
    again = {
        "content": "It is $15 a day.",
        "based_on": page.context["adminform"].form["based_on"].value(),
    }
    assert login("olu").post(url, form | again).status_code == 302
    put("It is $20.")
    assert list(contents[:2]) == ["It is $20.", "It is $15 a day."]
