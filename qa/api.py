"""The routes of the queue and of the rates."""

from datetime import date
from typing import Annotated, Any

from django.http import HttpResponse, JsonResponse
from ninja import Query, Router, Schema
from ninja.errors import HttpError
from pydantic import BeforeValidator

from detection_logs.keys import KeyWith
from detection_logs.models import Scope
from detection_logs.reading import call_as_json, turn_as_json
from grounding.fields import Count, Name, OptionalName
from jobs import audit
from qa import leasing
from qa.evidence import Basis
from qa.models import Task
from qa.rates import Confusion, measure
from qa.slices import BadSlice, Slice
from qa.stats.intervals import Rate

router = Router(tags=["Review and rates"])

Day = Annotated[date | None, BeforeValidator(lambda value: value or None)]


class Reviewer(Schema):
    reviewer: Name
    agent: OptionalName = ""


class Skipped(Schema):
    reviewer: Name
    call: Name
    turn: Count


class Leased(Schema):
    call: str
    turn: int
    context: dict[str, Any]


class Filters(Schema):
    agent: str = ""
    detector: str = ""
    prompt: str = ""
    since: Day = None
    until: Day = None


class TrueRates(Schema):
    turns: int
    unchecked: int
    flagged: int
    reviewed: int
    sampled: int
    uncovered: int
    basis: Basis
    prevalence: Rate
    missed: Rate
    heard_uncorrected: Rate
    false_negative_rate: Rate
    false_positive_rate: Rate
    precision: Rate
    recall: Rate
    as_reviewed: Confusion
    cannot_judge: float
    declared: bool
    notes: list[str]


def _slice(**names: Any) -> Slice:
    try:
        return Slice.named(**names)
    except BadSlice as error:
        raise HttpError(422, str(error)) from error


@router.post("/queue/next", auth=KeyWith(Scope.REVIEW), response={200: Leased, 204: None})
def lease_next(request: Any, who: Reviewer) -> HttpResponse:
    """Lease the next turn for ten minutes. Asking again gives the same turn until it is done.

    The context is the call up to that turn, with no verdict or label.
    """
    if not (task := leasing.lease_next(who.reviewer, _slice(agent=who.agent).agent)):
        return HttpResponse(status=204)
    turn, call = task.turn, task.turn.call
    shown = ("id", "agent", "started_at", "prompt", "prompt_version", "variables")
    fields = call_as_json(call) | {"prompt": call.prompt_text}
    context = {name: value for name, value in fields.items() if name in shown and value}
    context["turns"] = [turn_as_json(earlier) for earlier in (*turn.earlier(), turn)]
    context["guidelines"] = task.agent.guidelines
    audit.record(request.auth, "was served", call, f"turn {turn.index}, for {who.reviewer}")
    return JsonResponse({"call": call.key, "turn": turn.index, "context": context})


@router.post("/queue/skip", auth=KeyWith(Scope.REVIEW), response={204: None})
def skip(request: Any, turn: Skipped) -> HttpResponse:
    """Give a leased turn back. It goes to someone else, or returns later."""
    if task := Task.objects.filter(turn__call__key=turn.call, turn__index=turn.turn).first():
        leasing.skip(turn.reviewer, task.pk)
    return HttpResponse(status=204)


@router.get("/rates", auth=KeyWith(Scope.READ), response=TrueRates)
def rates(request: Any, filters: Query[Filters]) -> JsonResponse:
    """True rates with 95% intervals. Dates are inclusive, in the project's time zone."""
    if unknown := sorted(request.GET.keys() - Filters.model_fields.keys()):
        raise HttpError(422, f"{unknown[0]!r} is no filter. Use {', '.join(Filters.model_fields)}.")
    return JsonResponse(measure(_slice(**filters.model_dump())).as_json())
