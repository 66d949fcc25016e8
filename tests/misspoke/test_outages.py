"""A job whose model fails ends with a clear error, and stores nothing by halves."""

import pytest
from django.utils import timezone

from backoffice.jobs.models import Job
from backoffice.jobs.queue import start
from backoffice.jobs.runner import run
from detection_logs.documents.article import Article
from detection_logs.documents.versions import store_articles
from detection_logs.models import Verdict
from knowledge.models import Finding
from tests.cast import asked, call, said, store
from tests.instructions.hotel import slips
from tests.llm_server import LlmServer, Reply

pytestmark = pytest.mark.django_db


def finished(kind, **params):
    run((job := start(kind, **params)).pk)
    return Job.objects.get(pk=job.pk)


@pytest.mark.parametrize(
    ("reply", "says"),
    [(Reply(delay=60), "in 1 s"), (Reply(status=429), "429"), (Reply(raw=b"<html>"), "not a chat")],
    ids=["hangs", "limits", "rubbish"],
)
def test_an_llm_that_fails(monkeypatch, reply, says):
    store(call("c1", asked(), said("Your copay is $0."), started_at=timezone.now()))
    with LlmServer() as llm:
        llm.configure(monkeypatch)
        monkeypatch.setenv("MISSPOKE_LLM_TIMEOUT", "1")
        llm.default = reply
        job = finished("detect", detector="llm")
    assert (job.state, says in job.error) == (Job.State.FAILED, True), job.error
    assert not Verdict.objects.exists()


def test_a_model_that_cannot_be_downloaded(monkeypatch, settings, tmp_path):
    settings.HOME = tmp_path
    monkeypatch.setenv("MISSPOKE_EMBEDDING_MODEL", "nobody/no-such-model")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    store_articles([Article(id="a", content="The fee is $25. The fee is $35.")], None, by="test")
    audit = finished("audit")
    assert (audit.state, "MISSPOKE_EMBEDDING_MODEL" in audit.error) == (Job.State.FAILED, True)
    assert not Finding.objects.exists()
    slips("s", 6)
    assert "Only shared words were compared" in str(finished("suggest").result["left_out"])
