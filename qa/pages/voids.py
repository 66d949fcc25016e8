"""Lets a lead void a reviewer's labels of some days: a preview first, and an undo after."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from backoffice.pages import page, render_page
from detection_logs.models import Label
from qa.models import Void
from qa.rates.words import counted
from qa.reviewers.voids import preview, undo_void, void_labels

MAX_LISTED = 50


def _day(label: str) -> forms.DateField:
    return forms.DateField(label=label, widget=forms.DateInput({"type": "date", "class": "field"}))


def _reviewers() -> list[tuple[str, str]]:
    names = Label.objects.filter(withdrawn=False).values_list("reviewer", flat=True).distinct()
    return [("", "Choose…"), *((name, name) for name in names.order_by("reviewer"))]


class VoidForm(forms.Form):
    reviewer = forms.ChoiceField(choices=_reviewers, widget=forms.Select({"class": "field"}))
    since = _day("Labelled from")
    until = _day("To")

    def clean(self) -> None:
        since, until = map(self.cleaned_data.get, ("since", "until"))
        if since and until and since > until:
            raise forms.ValidationError(f"The first day, {since}, is after the last, {until}.")


@page("qa.rule")
def void_page(request: HttpRequest) -> HttpResponse:
    lead = request.user.get_username()
    if (number := request.POST.get("undo", "")).isdecimal():
        void = get_object_or_404(Void, pk=number[:18])
        undo_void(void, by=lead)
        messages.success(request, f"The labels of {void.reviewer} count again.")
        return redirect("qa:void")
    asked = request.POST or (request.GET if "since" in request.GET else None)
    form = VoidForm(asked, initial=request.GET.dict())
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        if request.method == "POST":
            void = void_labels(**form.cleaned_data, by=lead)
            messages.success(request, f"Voided {counted(void.labels.count(), 'label')}.")
            return redirect("qa:void")
        context["preview"] = preview(**form.cleaned_data)
    voids = Void.objects.annotate(count=Count("labels")).order_by("-pk")[:MAX_LISTED]
    return render_page(request, "qa/void.html", "Void labels", voids=voids, **context)
