"""The page from which the report and the table of turns are made."""

from typing import Any

from django import forms
from django.core.files.storage import default_storage
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from backoffice import audit
from backoffice.jobs import queue
from backoffice.jobs.forms import ArgumentsForm
from backoffice.jobs.kinds import kind_named
from backoffice.pages import render_page
from backoffice.visibility import current_limit, limited_to
from dashboards.exports.report import report_html
from dashboards.filters import DayField, default_dates
from dashboards.models import StoredTable
from detection_logs.models import Agent
from qa.rates.slices import Slice


class ReportForm(forms.Form):
    agents = forms.ModelMultipleChoiceField(
        Agent.objects.all(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none for every agent.",
    )
    since = DayField("From")
    until = DayField("To")
    with_quotes = forms.BooleanField(required=False, label="Quote callers, with their details")

    def __init__(self, data: Any) -> None:
        since, until = default_dates(Slice())
        super().__init__(data, initial={"since": since, "until": until}, label_suffix="")
        self.auto_id = "report_%s"
        for name in ("since", "until"):
            self.fields[name].widget.attrs["class"] = "field"

    def clean(self) -> None:
        since, until = map(self.cleaned_data.get, ("since", "until"))
        if since and until and since > until:
            raise forms.ValidationError(f"The first day, {since}, is after the last, {until}.")


def exports_page(request: HttpRequest) -> HttpResponse:
    report = ReportForm(request.GET if "report" in request.GET else None)
    if report.is_valid():
        return _report(request, report.cleaned_data)
    table = ArgumentsForm(kind_named("export_turns"), request.POST or None)
    if table.is_valid():
        queue.start("export_turns", by=request.user, **table.params)
        return redirect("dashboards:exports")
    tables = StoredTable.objects.prefetch_related("agents").order_by("-pk")
    shown: dict[str, Any] = {"report": report, "table": table, "tables": tables}
    return render_page(request, "dashboards/exports.html", "Reports and tables", **shown)


def download_table(request: HttpRequest, pk: int) -> HttpResponseBase:
    table = get_object_or_404(StoredTable.objects, pk=pk)
    audit.record(request.user, "downloaded", "a table of turns", f"{table.since} to {table.until}")
    return FileResponse(
        default_storage.open(table.location), as_attachment=True, filename=str(table)
    )


def _report(request: HttpRequest, asked: dict[str, Any]) -> HttpResponse:
    part = Slice(since=asked["since"], until=asked["until"])
    with limited_to([agent.pk for agent in asked["agents"]] or current_limit()):
        response = HttpResponse(report_html(part, with_quotes=asked["with_quotes"]))
    audit.record(request.user, "exported", "a report", f"{part.since} to {part.until}")
    if request.GET["report"] == "download":
        response["Content-Disposition"] = 'attachment; filename="accuracy-report.html"'
    return response
