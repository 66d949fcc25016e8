import json

import pytest
from django.contrib.auth.models import Group, User
from django.core.files.uploadedfile import SimpleUploadedFile

from detection_logs.models import Call, Label
from qa.models import Queue
from tests.cast import asked, call, label, said, store, traffic

FILES = {
    "sheet.csv": lambda name: f"call,turn,reviewer,label\nc0,1,{name},yes\n",
    "turns.csv": lambda name: (
        f"call,agent,started_at,turn,role,text,reviewer,label\nc9,a,2026-12-01,0,agent,Hi.,{name},no"
    ),
    "lone.jsonl": lambda name: json.dumps(label(True, name, call="c0", turn=1)),
    "calls.jsonl": lambda name: json.dumps(call("c9", asked(), said("Hi.", label(True, name)))),
}


@pytest.fixture(autouse=True)
def calls(login):
    """cy is in ops as well as a reviewer, and so may upload."""
    store(*traffic(2))
    login("cy")
    User.objects.get(username="cy").groups.add(Group.objects.get(name="ops"))


def upload(client, name, text, **options):
    files = SimpleUploadedFile(name, text.encode())
    return client.post("/admin/upload/", {"files": files, "import": "", **options})


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize(
    ("user", "reviewer", "refusal"),
    [
        ("olu", "ana", "may not label"),
        ("olu", "olu", "may not label"),
        ("cy", "ana", "Only a lead"),
        ("cy", "cy", None),
        ("lee", "ana", None),
    ],
)
def test_labels_need_the_right_to_label_and_only_a_lead_names_another(
    login, file, user, reviewer, refusal
):
    errors = upload(login(user), file, FILES[file](reviewer)).context["errors"]
    assert [refusal in error.message for error in errors] == [True] * bool(refusal)
    assert Label.objects.count() == (not refusal)


@pytest.mark.parametrize(("given", "stored"), [("ana", []), ("", ["cy"])])
def test_the_reviewer_option_is_no_way_round(login, given, stored):
    upload(login("cy"), "sheet.csv", "call,turn,label\nc0,1,yes\n", reviewer=given)
    assert [str(each.reviewer) for each in Label.objects.all()] == stored


def test_ops_upload_calls(login):
    upload(login("olu"), "calls.jsonl", json.dumps(call("c9", asked(), said())))
    assert Call.objects.filter(key="c9").exists()


@pytest.mark.parametrize("user", ["cy", "lee"])
def test_only_a_lead_declares_a_sample(login, user):
    period = {"agent": "benefits", "since": "2026-12-01", "until": "2026-12-01"}
    upload(login(user), "sheet.csv", FILES["sheet.csv"](user), sampled="overall", **period)
    assert Queue.objects.exists() == (user == "lee")
