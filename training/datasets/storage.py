"""A dataset's files in Django's storage: in, out, and gone."""

import hashlib
import secrets
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from backoffice import audit
from backoffice.jobs.kinds import JobError
from detection_logs import sql
from training.datasets.recipe import CARD, MANIFEST, Split
from training.models import DATASETS_LOCK, Dataset, Placement

ROOT = "datasets"
FILES = [*(split.file for split in Split), CARD, MANIFEST]
ABANDONED_AFTER_SECONDS = 24 * 3600


@contextmanager
def writing(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise JobError(
            f"{what} could not be written: {error.strerror or error}{where}. "
            "No part of it was kept. Put that right, and run this again."
        ) from error


@contextmanager
def scratch() -> Iterator[Path]:
    root = settings.HOME / "scratch"
    root.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=root) as folder:
        yield Path(folder)


@contextmanager
def stored(folder: Path) -> Iterator[str]:
    """Copies the folder to a new location, and removes that again if the block fails."""
    location = f"{ROOT}/{int(time.time())}-{secrets.token_hex(4)}"
    try:
        for name in FILES:
            with (folder / name).open("rb") as file:
                default_storage.save(f"{location}/{name}", File(file))
        yield location
    except BaseException:
        with suppress(Exception):  # The first error is the one to tell. `sweep` tries again.
            _remove(location)
        raise


def copy_out(dataset: Dataset, folder: Path) -> None:
    """No file in `folder` changes until all have been read and checked."""
    check_available(dataset)
    with writing(f"The copy in {folder}"):
        _refuse_to_overwrite(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".") as draft:
            for name in FILES:
                with Path(draft, name).open("wb") as copy:
                    copy.writelines(_chunks(dataset, name))
            for name in FILES:
                Path(draft, name).replace(folder / name)


def _refuse_to_overwrite(folder: Path) -> None:
    """Only an earlier export may be replaced."""
    taken = [name for name in FILES if (folder / name).exists()]
    if taken and not (MANIFEST in taken and b'"left_out"' in (folder / MANIFEST).read_bytes()):
        raise JobError(
            f"{folder} holds {', '.join(taken)}, which the dataset would overwrite. "
            "Choose another folder."
        )


def as_zip(dataset: Dataset) -> Iterator[bytes]:
    pipe = _Pipe()
    with ZipFile(pipe, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name in FILES:
            with archive.open(name, "w", force_zip64=True) as member:
                for chunk in _chunks(dataset, name):
                    member.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()


class _Pipe(BytesIO):
    def tell(self) -> int:
        raise OSError  # This is how a zip file learns that it may not go back.

    def drain(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


def has_files(dataset: Dataset) -> bool:
    return all(default_storage.exists(f"{dataset.location}/{name}") for name in FILES)


def check_available(dataset: Dataset) -> None:
    if dataset.withdrawn_at:
        why = "a call in it was erased or masked"
        raise JobError(f"{dataset} was withdrawn, since {why}. Export again.")
    if not has_files(dataset):
        raise JobError(f"The files of {dataset} are missing from {dataset.location} in storage.")


def _chunks(dataset: Dataset, name: str) -> Iterator[bytes]:
    digest = hashlib.sha256()
    with default_storage.open(f"{dataset.location}/{name}") as file:
        for chunk in file.chunks():
            digest.update(chunk)
            yield chunk
    recorded = dataset.manifest["files"].get(name)
    if recorded and recorded["sha256"] != digest.hexdigest():
        raise JobError(f"{name} of {dataset} no longer matches its checksum.")


def withdraw(call_ids: Collection[int], **_: Any) -> None:
    """The files of every dataset that held one of these calls go. Its manifest stays."""
    sql.lock(DATASETS_LOCK, [0], shared=True)
    Placement.objects.filter(call__in=call_ids).update(fingerprint=b"")
    holding = Dataset.available().filter(holdings__call__in=call_ids)
    datasets = list(Dataset.objects.filter(pk__in=holding).order_by("pk"))
    for dataset in datasets:
        dataset.withdrawn_at = timezone.now()
        dataset.save(update_fields=["withdrawn_at"])
        audit.record("erasure", "withdrew dataset", dataset)
    if datasets:
        transaction.on_commit(sweep, robust=True)


def sweep() -> None:
    """Removes the files of withdrawn datasets, and what a killed export left behind."""
    long_ago = time.time() - ABANDONED_AFTER_SECONDS
    for folder in (settings.HOME / "scratch").glob("*"):
        if folder.stat().st_mtime < long_ago:
            shutil.rmtree(folder)
    known = dict(Dataset.objects.values_list("location", "withdrawn_at"))
    with suppress(FileNotFoundError):  # Nothing has been stored yet.
        for name in default_storage.listdir(ROOT)[0]:
            location, made = f"{ROOT}/{name}", name.partition("-")[0]
            if known.get(location, made.isdecimal() and int(made) < long_ago):
                _remove(location)


def _remove(location: str) -> None:
    for name in FILES:
        default_storage.delete(f"{location}/{name}")
    default_storage.delete(location)
