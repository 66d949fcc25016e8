"""Lets a lead draw from a page, without waiting for the daily job."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from backoffice.jobs.forms import ArgumentsForm
from backoffice.jobs.kinds import JobError, kind_named
from backoffice.jobs.runner import run_now
from backoffice.pages import page, render_page
from detection_logs.models import Source
from qa.models import Task


@page("qa.rule")
def draw_page(request: HttpRequest) -> HttpResponse:
    """It ends here and not on the review page, which would lease a turn to whoever drew."""
    form = ArgumentsForm(kind_named("draw"), request.POST or None)
    if form.is_valid():
        try:
            drawn = run_now("draw", by=request.user, **form.params)
        except JobError as error:
            form.add_error(None, str(error))
        else:
            (messages.success if drawn["reviews"] else messages.warning)(request, drawn["summary"])
            return redirect("qa:draw")
    waiting = Task.objects.filter(source=Source.QUEUE).count()
    return render_page(request, "qa/draw.html", "Draw turns for review", form=form, waiting=waiting)
