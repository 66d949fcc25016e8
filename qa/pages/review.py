"""The blind review page. A POST answers with the next turn, so that nothing else reloads."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from backoffice.pages import page, render_page
from detection_logs.models import Agent, Label, Source, Turn
from jobs import audit
from qa import leasing
from qa.pages.labelling import LabelForm, turn_context

SERVED = "qa served turn"
"""The session's key for the turn on the page, which may be labelled even after its lease ends."""


@page("qa.review")
@require_http_methods(["GET", "POST"])
def review(request: HttpRequest) -> HttpResponse:
    reviewer = request.user.get_username()
    agent = Agent.objects.filter(name=request.GET.get("agent", "").replace("\0", "")).first()
    if request.method == "GET":
        context = _next(request, reviewer, agent)
        return render_page(
            request, "qa/review.html", "Review", agents=Agent.objects.all(), **context
        )
    if problem := _act(request, reviewer):
        return HttpResponseBadRequest(problem, content_type="text/plain; charset=utf-8")
    return render(request, "qa/_review.html", _next(request, reviewer, agent))


def _act(request: HttpRequest, reviewer: str) -> str:
    answer = request.POST.get("answer")
    if answer == "undo":
        return "" if leasing.undo(reviewer) else "There is no label that you can still undo."
    served = request.session.get(SERVED) or 0
    turn = Turn.objects.filter(pk=served).select_related("call").first()
    if not turn or request.POST.get("turn") != str(served):
        return "This turn is no longer yours, perhaps because of another tab. Reload the page."
    if answer == "skip":
        leasing.skip(reviewer, turn.pk)
        return ""
    form = LabelForm(request.POST, turn)
    if not form.is_valid():
        return form.message
    # The task decides the source. If a colleague has since done it, this label overlaps theirs.
    form.save(reviewer, Source.OVERLAP if hasattr(turn, "judgement") else Source.QUEUE)
    return ""


def _next(request: HttpRequest, reviewer: str, agent: Agent | None) -> dict[str, Any]:
    task = leasing.lease_next(reviewer, agent)
    request.session[SERVED] = task.pk if task else None
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    today = Label.objects.filter(reviewer=reviewer, received_at__gte=midnight, withdrawn=False)
    done, left = today.count(), leasing.open_to(reviewer, agent).count()
    context = {
        "agent": agent,
        "blind": True,
        "done": done,
        "left": left,
        "total": done + left,
        "can_undo": leasing.last_undoable(reviewer) is not None,
    }
    if not task:
        return context | {"idle": leasing.why_idle(reviewer, agent)}
    turn = Turn.objects.select_related("call__agent", "call__prompt").get(pk=task.pk)
    audit.record(reviewer, "was served", turn.call, f"turn {turn.index}")
    return context | turn_context(turn)
