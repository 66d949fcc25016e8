import errno
import hashlib
import io
import os
import zipfile
from pathlib import Path

import pytest
from django.core.files.storage import FileSystemStorage
from django.core.management import CommandError

from backoffice.jobs.models import Job
from backoffice.jobs.runner import run_now
from backoffice.models import AuditEntry
from detection_logs.privacy.erasure import erase
from tests.cast import store
from tests.training.reviewed import SPLITS, exported, manifest, reviewed_calls, run
from training.datasets import export, storage
from training.datasets.recipe import Format
from training.models import Dataset, Placement

pytestmark = pytest.mark.django_db


def files(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def audited(action):
    return list(AuditEntry.objects.filter(action=action).values_list("actor", flat=True))


def test_the_same_data_gives_the_same_bytes_and_no_second_version(tmp_path):
    store(*reviewed_calls(40))
    exported(tmp_path / "a", "sft")
    Dataset.objects.all().delete()
    Placement.objects.all().delete()
    exported(tmp_path / "b", "sft")
    exported(tmp_path / "b", "sft")
    assert files(tmp_path / "a") == files(tmp_path / "b")
    assert Dataset.objects.count() == 1
    for name, file in manifest(tmp_path / "a")["files"].items():
        assert hashlib.sha256(files(tmp_path / "a")[name]).hexdigest() == file["sha256"]
    assert audited("exported dataset") == ["command line"] * 3


@pytest.mark.parametrize("form", list(Format))
def test_load_dataset_opens_every_format(tmp_path, form):
    datasets = pytest.importorskip("datasets")
    store(*reviewed_calls(40))
    rows = exported(tmp_path / "out", form)
    loaded = datasets.load_dataset(str(tmp_path / "out"), cache_dir=str(tmp_path / "cache"))
    opened = [row | {"split": split} for split in SPLITS for row in loaded.get(split, [])]
    assert [row.keys() for row in opened] == [row.keys() for row in rows]
    assert [row["call"] for row in opened] == [row["call"] for row in rows]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nothing to export. No turn has been reviewed"),
        (["--agent", "nobody"], "no agent named 'nobody'"),
        (["--max-characters", 5], "--max-characters: .* 500, not 5"),
        (["--since", "2026-02-01", "--until", "2026-01-01"], "is after the last"),
        (["--instructions", "missing.txt"], "cannot be read"),
    ],
)
def test_a_bad_export_says_why(arguments, message):
    with pytest.raises(CommandError, match=message):
        run("export", "--format", "sft", *arguments)


@pytest.mark.parametrize("where", ["scratch", "storage"])
def test_a_full_disk_fails_the_job_clearly_and_leaves_nothing(home, tmp_path, monkeypatch, where):
    store(*reviewed_calls(40))
    open_, save = Path.open, FileSystemStorage._save

    def open_on_a_full_disk(path, mode="r", **options):
        full = path.name == "test.jsonl" and mode == "wb"
        return open_(Path("/dev/full") if full else path, mode, **options)

    def save_until_full(storage, name, content):
        save(storage, name, content)
        if name.endswith("test.jsonl"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return name

    if where == "scratch":
        monkeypatch.setattr(Path, "open", open_on_a_full_disk)
    else:
        monkeypatch.setattr(FileSystemStorage, "_save", save_until_full)
    with pytest.raises(CommandError, match="could not be written: No space left on device"):
        exported(tmp_path / "out", "sft")
    job = Job.objects.get()
    assert (job.state, "No space left" in job.error) == (Job.State.FAILED, True)
    assert not Dataset.objects.exists()
    assert files(tmp_path) == {}


def test_a_copy_that_fails_leaves_the_earlier_one_as_it_was(tmp_path, home):
    store(*reviewed_calls(40))
    exported(tmp_path / "out", "raw")
    before = files(tmp_path / "out")
    dataset = Dataset.objects.get(pk=run("export", "--format", "sft")["dataset"])
    (home / "files" / dataset.location / "test.jsonl").write_text("{}\n")
    with pytest.raises(CommandError, match="no longer matches its checksum"):
        exported(tmp_path / "out", "sft")
    assert files(tmp_path / "out") == before


def test_erasing_a_call_withdraws_the_datasets_that_held_it(
    home, login, django_capture_on_commit_callbacks
):
    store(*reviewed_calls(20), *reviewed_calls(20, "d", agent="other"))
    for agent in ("benefits", "other"):
        run("export", "--format", "raw", "--agent", agent)
    with django_capture_on_commit_callbacks(execute=True):
        erase(["c0"], by="test")
    held, other = Dataset.objects.order_by("pk")
    assert (bool(held.withdrawn_at), bool(other.withdrawn_at)) == (True, False)
    assert [f"datasets/{p.name}" for p in (home / "files/datasets").iterdir()] == [other.location]
    assert not Placement.objects.get(call__key="c0").fingerprint
    page = login("lee").get(f"{held.get_absolute_url()}download/", follow=True)
    assert held.manifest["files"]["train.jsonl"]["sha256"] in page.text
    assert "was withdrawn" in page.text
    assert run("export", "--format", "raw")["left_out"]["erased"] == 1


def test_a_call_erased_during_an_export_is_not_frozen(home, monkeypatch):
    store(*reviewed_calls(20))
    describe = export.describe
    monkeypatch.setattr(export, "describe", lambda p: erase(["c0"], by="test") and describe(p))
    with pytest.raises(CommandError, match="erased during the export"):
        run("export", "--format", "raw")
    assert (Dataset.objects.count(), files(home)) == (0, {})


def test_the_schedule_exports_only_when_there_are_enough_new_labels(settings):
    settings.EXPORT_AFTER_LABELS = 10
    made = []
    for prefix, count in (("a", 9), ("b", 1), ("c", 9), ("d", 1)):
        store(*reviewed_calls(count, prefix))
        made.append(len(run_now("export_when_due")["datasets"]))
    assert made == [0, 1, 0, 1]


def test_the_sweep_removes_what_a_killed_export_left(home):
    left, under_way = (home / "files/datasets" / name for name in ("1000-a", "99999999999-b"))
    for folder in (left, under_way):
        folder.mkdir(parents=True)
        (folder / "train.jsonl").write_text("{}")
    storage.sweep()
    assert (left.exists(), under_way.exists()) == (False, True)


def test_datasets_go_to_s3_and_leave_it_on_erasure(
    tmp_path, settings, django_capture_on_commit_callbacks
):
    pytest.importorskip("storages")
    with pytest.importorskip("moto").mock_aws():
        import boto3

        bucket = boto3.resource("s3", "us-east-1").create_bucket(Bucket="datasets")
        options = {"bucket_name": "datasets", "location": "misspoke"}
        s3 = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
        settings.STORAGES = settings.STORAGES | {"default": s3}
        store(*reviewed_calls(20))
        exported(tmp_path / "out", "sft")
        stored = {Path(each.key).name: each.get()["Body"].read() for each in bucket.objects.all()}
        assert stored == files(tmp_path / "out")
        with django_capture_on_commit_callbacks(execute=True):
            erase(["c0"], by="test")
        assert not list(bucket.objects.all())


def test_a_download_needs_its_permission_and_is_audited(tmp_path, login):
    store(*reviewed_calls(20))
    exported(tmp_path / "out", "sft")
    address = f"{Dataset.objects.get().get_absolute_url()}download/"
    assert [login(name).get(address).status_code for name in ("ana", "olu")] == [403, 403]
    archive = zipfile.ZipFile(io.BytesIO(login("lee").get(address).getvalue()))
    assert {name: archive.read(name) for name in archive.namelist()} == files(tmp_path / "out")
    assert audited("downloaded dataset") == ["command line", "lee"]


@pytest.mark.parametrize("name", ["README.md", "train.jsonl", "manifest.json"])
def test_an_export_overwrites_no_file_of_the_user(tmp_path, name):
    store(*reviewed_calls(10))
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("{}")
    with pytest.raises(CommandError, match=f"holds {name}"):
        exported(tmp_path / "out", "sft")
    assert files(tmp_path / "out") == {name: b"{}"}
