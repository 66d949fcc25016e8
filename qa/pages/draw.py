"""Lets a lead draw from a page, without waiting for the daily job."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from backoffice.jobs.kinds import JobError
from backoffice.jobs.runner import run_now
from backoffice.pages import page
from qa.queue.draw import MAX_REVIEWS


class DrawForm(forms.Form):
    reviews = forms.IntegerField(min_value=1, max_value=MAX_REVIEWS)


@page("qa.rule")
@require_POST
def draw_now(request: HttpRequest) -> HttpResponse:
    form = DrawForm(request.POST)
    if not form.is_valid():
        messages.error(request, f"Ask for 1 to {MAX_REVIEWS:,} reviews.")
        return redirect("qa:review")
    try:
        drawn = run_now("draw", by=request.user, reviews=form.cleaned_data["reviews"])
    except JobError as error:
        messages.error(request, str(error))
    else:
        if not drawn["reviews"]:
            messages.warning(
                request, "Nothing is due: every turn has a label or is waiting for one."
            )
    return redirect("qa:review")
