"""The page on which a prompt is pasted, and the page of each run."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from backoffice.jobs.kinds import JobError
from backoffice.jobs.models import Job
from backoffice.jobs.queue import start
from backoffice.pages import page, render_page
from detection_logs.detectors.registry import registered_detectors
from detection_logs.models import Agent
from instructions.card import diff_rows, has_llm
from instructions.gate import runs
from instructions.gate.formats import entries_of
from instructions.job_kinds import DECIDE
from instructions.models import GateRun
from instructions.replays.report import Report
from instructions.rewrites.edits import Edit
from instructions.side_by_side import side_by_side

RUNS_SHOWN = 20
PAIRS_A_PAGE = 50


class GateForm(forms.Form):
    agent = forms.ModelChoiceField(Agent.objects.all(), empty_label=None)
    text = forms.CharField(strip=False, widget=forms.Textarea({"rows": 14}))
    model = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "The agent's"}))
    detector = forms.ChoiceField(
        required=False,
        choices=lambda: [("", "The agent's, or llm"), *((x, x) for x in registered_detectors())],
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for field in self.fields.values():
            field.widget.attrs["class"] = "field"

    @transaction.atomic
    def start(self, by: object) -> GateRun:
        given = self.cleaned_data
        detector = registered_detectors().get(given["detector"], "")
        run = runs.create(
            given["agent"], given["text"], by, model=given["model"], detector=detector
        )
        start("gate", by=by, run=run.pk)
        return run


@page(DECIDE)
def gate(request: HttpRequest) -> HttpResponse:
    form = GateForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect(form.start(request.user))
        except JobError as error:
            form.add_error(None, str(error))
    latest = GateRun.objects.select_related("agent", "base").defer("text", "base__text")
    shown: dict[str, Any] = {"form": form, "runs": latest[:RUNS_SHOWN], "has_llm": has_llm()}
    return render_page(request, "instructions/gate.html", "Release gate", **shown)


@page(DECIDE)
def gate_run(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(GateRun.objects.select_related("agent", "base"), pk=pk)
    report, old = Report.model_validate(run.report), run.base.text
    pairs = Paginator(side_by_side(run.replays.all()), PAIRS_A_PAGE)
    return render_page(
        request,
        "instructions/gate_run.html",
        str(run),
        run=run,
        job=Job.objects.filter(kind="gate", params__run=run.pk).order_by("pk").last(),
        report=report,
        entries=entries_of(report),
        diff=diff_rows(Edit.between(old, run.text).diff(old, run.base.version)),
        pairs=pairs.get_page(request.GET.get("page")),
    )
