"""The upload page. A file is never kept: the preview and the import each receive it afresh."""

import io
from base64 import b64encode
from pathlib import PurePath
from typing import IO, Any, TextIO, cast

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse

from backoffice.pages import page, render_page
from detection_logs.importers.files.file_import import Import
from detection_logs.importers.files.options import OptionsForm
from detection_logs.importers.files.readers import SUFFIXES
from detection_logs.importers.files.refused import RefusedRows
from detection_logs.importers.label_rights import LEAD

MAX_UPLOAD_BYTES = 16 * 1024 * 1024
MAX_ERRORS_SHOWN = 100


@page("importers.upload")
def upload_page(request: HttpRequest) -> HttpResponse:
    form = OptionsForm(request.POST if request.method == "POST" else None)
    is_lead = request.user.has_perm(LEAD)
    for field in form.fields.values():
        field.widget.attrs["class"] = "field"
    context: dict[str, Any] = {"form": form, "suffixes": SUFFIXES}
    files = request.FILES.getlist("files")
    if form.is_valid():
        if not files:
            form.add_error(None, "Choose a file.")
        elif form.cleaned_data["sampled"] and not is_lead:
            form.add_error("sampled", "Only a lead may declare a sample.")
        elif sum(file.size or 0 for file in files) > MAX_UPLOAD_BYTES:
            form.add_error(None, "An upload may take 16 MiB. Split the file, or upload fewer.")
        else:
            if not is_lead and not form.cleaned_data["reviewer"]:
                form.cleaned_data["reviewer"] = request.user.get_username()
            context |= _run(request, form, files) | {"applied": _applied(form)}
    return render_page(request, "importers/upload.html", "Upload calls and labels", **context)


def _applied(form: OptionsForm) -> list[tuple[object, object]]:
    """The options are folded away, and one may be left over from another file."""
    given = (field for field in form if form.cleaned_data[field.name])
    return [(field.label, field.value() or form.cleaned_data[field.name]) for field in given]


def _run(request: HttpRequest, form: OptionsForm, files: list[UploadedFile]) -> dict[str, Any]:
    dry_run = "import" not in request.POST
    refused: dict[str, io.StringIO] = {}

    def create(suffix: str) -> TextIO:
        return refused.setdefault(PurePath(name).stem + suffix, io.StringIO())

    with Import(form.options(), by=request.user, dry_run=dry_run) as run:
        for file in files:
            name = file.name or "upload"
            run.add(name, cast(IO[bytes], file.file), RefusedRows(create, run.options.encoding))
        run.declare_sample()
    downloads = {
        name: b64encode(rows.getvalue().encode(errors="surrogateescape")).decode()
        for name, rows in refused.items()
    }
    errors = run.result.errors[:MAX_ERRORS_SHOWN]
    return {"result": run.result, "dry_run": dry_run, "errors": errors, "downloads": downloads}
