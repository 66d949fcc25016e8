import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from detection_logs.models import Call, Label, Turn, Verdict
from tests.importers.payloads import ANSWER, ASKED, PROMPT, START
from tests.importers.vendors import KEY, Vendor, written

TOLD, QUESTION = {"role": "system", "content": PROMPT}, {"role": "user", "content": ASKED}
REPLY, THANKS = {"role": "assistant", "content": ANSWER}, {"role": "user", "content": "Thanks."}
BYE = {"role": "assistant", "content": "Goodbye."}
SAID = [("caller", ASKED), ("agent", ANSWER), ("caller", "Thanks."), ("agent", "Goodbye.")]


def observation(id, trace, seconds, asked, said, **more):
    own = {"id": id, "traceId": trace, "projectId": "p", "startTime": written(START + seconds)}
    own |= {"sessionId": "s1", "traceName": "benefits", "parentObservationId": f"root-{trace}"}
    return (
        own | {"type": "GENERATION", "input": json.dumps(asked), "output": json.dumps(said)} | more
    )


def score(name, value, kind, id, **more):
    times = dict.fromkeys(("timestamp", "createdAt", "updatedAt"), written(START + 60))
    own = {"id": name + id, "projectId": "p", "name": name, "value": value, "source": "EVAL"}
    own |= {"dataType": "NUMERIC", "environment": "default", "subject": {"kind": kind, "id": id}}
    return own | times | more


SORT = {"role": "system", "content": "Name the caller's intent."}
OBSERVATIONS = [
    observation("root-t1", "t1", 0, ASKED, ANSWER, type="SPAN", parentObservationId=None),
    observation("g0", "t1", 1, [SORT, QUESTION], {"role": "assistant", "content": "COPAY"}),
    observation("g1", "t1", 2, [TOLD, QUESTION], REPLY),
    observation("g2", "t2", 9, {"messages": [TOLD, QUESTION, REPLY, THANKS]}, BYE),
    observation("g3", "t3", 20, [QUESTION], REPLY, environment="langfuse-llm-as-a-judge"),
]
BY_HAND = {
    "source": "ANNOTATION",
    "authorUserId": "u7",
    "dataType": "BOOLEAN",
    "comment": "It is 40.",
}
SCORES = [
    score("Hallucination", 0.9, "trace", "t1"),
    score("faithfulness", 0.8, "observation", "g2"),
    score("helpfulness", 0.1, "observation", "g2"),
    score("hallucination", True, "observation", "g1", **BY_HAND),
]


def assert_imported():
    call = Call.objects.get()
    assert (call.key, call.agent.name, call.prompt_text) == ("s1", "benefits", PROMPT)
    assert list(Turn.objects.order_by("index").values_list("role", "text")) == SAID
    verdicts = Verdict.objects.order_by("turn_index").values_list("turn_index", "hallucination")
    assert list(verdicts) == [(1, True), (3, False)]
    labels = Label.objects.values_list("turn_index", "reviewer", "hallucination", "note")
    assert list(labels) == [(1, "u7", True, "It is 40.")]


def lines(rows):
    return "\n".join(map(json.dumps, rows))


def test_its_api_gives_calls_verdicts_and_labels_once(db, monkeypatch):
    for name, half in zip(("PUBLIC", "SECRET"), KEY.split(":"), strict=True):
        monkeypatch.setenv(f"LANGFUSE_{name}_KEY", half)
    with Vendor("langfuse") as vendor:
        vendor.rows = {"observations": OBSERVATIONS, "scores": SCORES}
        vendor.before = lambda path: 429 if len(vendor.requests) % 3 == 0 else None
        for _ in range(2):
            call_command("pull", "langfuse", "--base-url", vendor.url, stdout=io.StringIO())
    assert_imported()
    vendor.validate_replies("langfuse.api")


@pytest.mark.parametrize(
    "files",
    [
        {"scores.jsonl": lines(SCORES), "observations.jsonl": lines(OBSERVATIONS[::-1])},
        {"all.json": json.dumps({"data": [*SCORES, *OBSERVATIONS], "meta": {}}, indent=1)},
    ],
)
def test_an_export_gives_the_same_in_any_order(ingest, files):
    assert ingest(files, "--dry-run")["stored"]
    assert not Call.objects.exists()
    assert [bool(ingest(files)["stored"]) for _ in range(2)] == [True, False]
    assert_imported()


def test_an_older_export_of_traces_alone_gives_their_input_and_output(ingest):
    trace = {"id": "t1", "project_id": "p", "timestamp": "2026-12-01 10:00:00", "name": "benefits"}
    assert not ingest({"traces.jsonl": lines([trace | {"input": ASKED, "output": ANSWER}])})[
        "errors"
    ]
    assert list(Turn.objects.order_by("index").values_list("role", "text")) == SAID[:2]


def test_a_score_whose_direction_is_unclear_is_refused(ingest):
    [error] = ingest({"s.jsonl": lines([score("no_hallucination", 1, "trace", "t1")])})["errors"]
    assert "MISSPOKE_OTLP_SCORES" in error["message"]


def test_ops_cannot_bring_in_labels_this_way(login):
    file = SimpleUploadedFile("all.jsonl", lines([*OBSERVATIONS, *SCORES]).encode())
    page = login("olu").post(reverse("importers:upload"), {"files": file, "import": 1}).text
    assert "may not label" in page
    assert (Verdict.objects.count(), Label.objects.count()) == (2, 0)
