"""The blind review page. A POST answers with the next turn, so that nothing else reloads."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from backoffice import audit
from backoffice.pages import page, render_page
from detection_logs.models import Agent, Label, Turn
from qa.models import Serving
from qa.pages.label_form import LabelForm, filled_in, turn_context
from qa.queue import leases


@page("qa.review")
@require_http_methods(["GET", "POST"])
def review(request: HttpRequest) -> HttpResponse:
    reviewer = request.user.get_username()
    agent = Agent.objects.filter(name=request.GET.get("agent", "").replace("\0", "")).first()
    if request.method == "GET":
        context = _next(reviewer, agent)
        return render_page(
            request, "qa/review.html", "Review", agents=Agent.objects.all(), **context
        )
    if request.POST.get("answer") == "undo":
        if not (undone := leases.undo(reviewer)):
            return _refusal("There is no label that you can still undo.")
        return render(request, "qa/_review.html", _next(reviewer, agent, undone))
    if problem := _act(request, reviewer):
        return _refusal(problem)
    return render(request, "qa/_review.html", _next(reviewer, agent))


def _refusal(reason: str) -> HttpResponse:
    return HttpResponseBadRequest(reason, content_type="text/plain; charset=utf-8")


def _act(request: HttpRequest, reviewer: str) -> str:
    # The turn may be labelled even after its lease ends. If a colleague has done it since, this
    # label overlaps theirs.
    served = Serving.objects.filter(reviewer=reviewer, answered=False).select_related("turn__call")
    number, _, look = request.POST.get("serving", "").partition(" ")
    serving = served.filter(pk=number[:18]).first() if number.isdecimal() else None
    if not serving or look != serving.look:
        return "This turn is no longer yours, perhaps because of another tab. Reload the page."
    if request.POST.get("answer") == "skip":
        leases.skip(serving)
        return ""
    form = LabelForm(request.POST, serving.turn)
    if not form.is_valid():
        return form.message
    form.save(reviewer)
    return ""


def _next(reviewer: str, agent: Agent | None, undone: Label | None = None) -> dict[str, Any]:
    # An undone turn must show, although it may be of another agent than the one now chosen.
    serving = leases.lease_next(reviewer, None if undone else agent)
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    today = Label.objects.filter(reviewer=reviewer, received_at__gte=midnight, withdrawn=False)
    done, left = today.count(), leases.open_to(reviewer, agent).count()
    context: dict[str, Any] = {
        "agent": agent,
        "blind": True,
        "done": done,
        "left": left,
        "total": done + left,
        "can_undo": leases.last_undoable(reviewer) is not None,
    }
    if not serving:
        return context | {"idle": leases.why_idle(reviewer, agent)}
    turn = Turn.objects.select_related("call__agent", "call__prompt").get(pk=serving.turn_id)
    audit.record(reviewer, "was served", turn.call, f"turn {turn.index}")
    context |= turn_context(turn) | {"serving": serving, "places": serving.marked}
    if undone and undone.turn_id == turn.pk and undone.hallucination:
        context |= filled_in(undone, turn)
    return context
