"""The routes of the queue and of the rates."""

from datetime import date
from typing import Annotated, Any, Literal

from django.http import HttpResponse, JsonResponse
from ninja import Query, Router, Schema
from ninja.errors import HttpError
from pydantic import BeforeValidator, Field

from backoffice import audit
from detection_logs.call_json import call_as_json, turn_as_json
from detection_logs.keys import KeyWith
from detection_logs.models import Scope
from detection_logs.write_path.limited_senders import stored_keys
from grounding.fields import Count, Name, OptionalName
from qa.queue import leases
from qa.rates.evidence import Basis
from qa.rates.groups import rates_as_json
from qa.rates.report import AllTurns
from qa.rates.slices import Slice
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
    look: Literal["first", "second"]
    marked: list[str] = Field([], description="On a second look, the words to check.")


class Filters(Schema):
    agent: str = ""
    detector: str = ""
    prompt: str = ""
    since: Day = None
    until: Day = None
    metadata: str = Field("", description="As key=value.")


class RateFilters(Filters):
    group_by: str = Field("", description="day, week, agent, prompt or metadata.KEY")


class AsReviewed(Schema):
    tp: int
    fn: int
    fp: int
    tn: int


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
    as_reviewed: AsReviewed
    misplaced: int = Field(description="Of `fn`, the turns that were flagged on other words.")
    waiting: int = Field(description="Open second looks and disputes.")
    all_turns: AllTurns
    cannot_judge: float
    declared: bool
    notes: list[str]
    groups: list[dict[str, Any]] = Field([], description="With `group_by`: the same, with a `key`.")


@router.post("/queue/next", auth=KeyWith(Scope.REVIEW), response={200: Leased, 204: None})
def lease_next(request: Any, who: Reviewer) -> HttpResponse:
    """Lease the next turn for ten minutes. Asking again gives the same turn until it is done.

    The context is the call up to that turn, with no verdict or label. Send the label with the
    `call` and `turn` given here. Any label answers a second look, even the same one again.
    """
    if not (serving := leases.lease_next(who.reviewer, Slice.named(who.agent).agent)):
        return HttpResponse(status=204)
    turn, call = serving.turn, serving.turn.call
    assert call.agent
    shown = ("id", "agent", "started_at", "prompt", "prompt_version", "variables")
    fields = call_as_json(call) | {"prompt": call.prompt_text}
    context = {name: value for name, value in fields.items() if name in shown and value}
    turns = [
        *map(turn_as_json, turn.earlier()),
        turn_as_json(turn) | {"index": serving.shown_index},
    ]
    # What was heard, or a time that only a verdict gave, would tell that something was blocked.
    if turn.inferred and not any("offset_ms" in each for each in turns[:-1]):
        turns[-1].pop("offset_ms", None)
    context["turns"] = [{name: each[name] for name in each if name != "heard"} for each in turns]
    context["guidelines"] = call.agent.guidelines
    audit.record(request.auth, "was served", call, f"turn {turn.index}, for {who.reviewer}")
    leased = {"call": call.shown_id, "turn": serving.shown_index, "look": serving.look}
    marked = {"marked": serving.marked_words} if serving.marked else {}
    return JsonResponse({**leased, **marked, "context": context})


@router.post("/queue/skip", auth=KeyWith(Scope.REVIEW), response={204: None})
def skip(request: Any, turn: Skipped) -> HttpResponse:
    """Give a leased turn back. It goes to someone else, or returns later."""
    keys = stored_keys([turn.call]).values()
    served = leases.unanswered(turn.reviewer).filter(turn__call__key__in=keys)
    if serving := served.filter(shown_index=turn.turn).order_by("-at").first():
        leases.skip(serving)
    return HttpResponse(status=204)


@router.get("/rates", auth=KeyWith(Scope.READ), response=TrueRates)
def rates(request: Any, filters: Query[RateFilters]) -> JsonResponse:
    """True rates with 95% intervals. Dates are inclusive, in the project's time zone."""
    refuse_unknown(request, RateFilters)
    part = Slice.named(**filters.model_dump(exclude={"group_by"}))
    return JsonResponse(rates_as_json(part, filters.group_by))


def refuse_unknown(request: Any, filters: type[Schema]) -> None:
    """A misspelt filter would otherwise give an answer about everything."""
    if unknown := sorted(request.GET.keys() - filters.model_fields.keys()):
        raise HttpError(422, f"{unknown[0]!r} is no filter. Use {', '.join(filters.model_fields)}.")
