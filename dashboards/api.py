"""The routes that list things. Each pages by id, which ingest cannot disturb."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.http import JsonResponse
from ninja import Query, Router, Schema
from pydantic import Field

from backoffice import audit
from dashboards.models import Alert
from detection_logs.api import router as router_of_calls
from detection_logs.call_json import call_as_json, label_as_json
from detection_logs.keys import KeyWith
from detection_logs.models import FLAGGED, Agent, Call, Label, Scope
from instructions.models import Pattern
from knowledge.models import Finding
from qa.api import Filters, refuse_unknown
from qa.rates.slices import Slice, calls_with
from qa.rates.turn_rows import TurnRows

router = Router(tags=["Lists"], auth=KeyWith(Scope.READ))

Json = dict[str, Any]


class Paging(Schema):
    cursor: int = Field(0, ge=0, lt=2**63, description="The `next` of the page before.")
    limit: int = Field(100, ge=1, le=1000)


class OfAgent(Paging):
    agent: str = ""


class OfTurns(Filters, Paging):
    pass


class TurnFilters(OfTurns):
    flagged: bool | None = None
    reviewed: bool | None = None
    hallucination: bool | None = None


class LabelFilters(OfTurns):
    reviewer: str = Field("", max_length=200, pattern="^[^\0]*$")


class StateFilters(OfAgent):
    state: str = Field("", max_length=20, pattern="^[a-z]*$")


class AlertFilters(OfAgent):
    open: bool | None = None


class Page(Schema):
    items: list[Json]
    next: str | None = Field(description="Null on the last page.")


def _slice(request: Any, filters: Paging) -> Slice:
    refuse_unknown(request, type(filters))
    return Slice.named(**filters.model_dump(include=set(Filters.model_fields)))


def _page(
    rows: QuerySet[Any], paging: Paging, shown: Callable[[QuerySet[Any]], list[tuple[int, Json]]]
) -> JsonResponse:
    found = shown(rows.filter(pk__gt=paging.cursor).order_by("pk")[: paging.limit + 1])
    following = str(found[-2][0]) if len(found) > paging.limit else None
    return JsonResponse({"items": [item for _, item in found[: paging.limit]], "next": following})


def _each(as_json: Callable[[Any], Json]) -> Callable[[QuerySet[Any]], list[tuple[int, Json]]]:
    return lambda rows: [(row.pk, as_json(row)) for row in rows]


def _fields(row: Any, *names: str) -> Json:
    owner = {"id": row.pk, "agent": row.agent and row.agent.name}
    return owner | {name: getattr(row, name) for name in names}


@router.get("/agents", response=Page)
def list_agents(request: Any, filters: Query[Paging]) -> JsonResponse:
    refuse_unknown(request, Paging)
    names = ("name", "daily_reviews", "missed_target", "retention_days")
    return _page(Agent.objects.all(), filters, _each(lambda a: {n: getattr(a, n) for n in names}))


@router_of_calls.get("/calls", response=Page, auth=router.auth)
def list_calls(request: Any, filters: Query[OfTurns]) -> JsonResponse:
    """Without their prompts and turns. `GET /calls/{id}` gives a whole one."""
    part = _slice(request, filters)
    calls = Call.objects.filter(replace(part, detector=None, metadata="").q(), agent__isnull=False)
    if part.metadata:
        calls = calls.filter(pk__in=calls_with(part.metadata))
    if part.detector:
        calls = calls.filter(pk__in=calls.filter(turns__detector=part.detector))
    audit.record(request.auth, "listed", "calls")

    def shown(call: Call) -> Json:
        fields = {name: value for name, value in call_as_json(call).items() if name != "prompt"}
        return fields | {"erased": bool(call.erased_at)}

    return _page(calls.select_related("agent", "prompt", "checked_by"), filters, _each(shown))


@router.get("/turns", response=Page)
def list_turns(request: Any, filters: Query[TurnFilters]) -> JsonResponse:
    """Agent turns, as in the table of turns."""
    rows = TurnRows(_slice(request, filters))
    turns = rows.turns
    if filters.flagged is not None:
        turns = (turns.filter if filters.flagged else turns.exclude)(state__in=FLAGGED)
    if filters.reviewed is not None:
        turns = turns.filter(final_label__isnull=not filters.reviewed)
    if filters.hallucination is not None:
        turns = turns.filter(final_label__hallucination=filters.hallucination)
    audit.record(request.auth, "listed", "turns")
    return _page(turns, filters, lambda some: [(pk, row._asdict()) for pk, row in rows.of(some)])


@router_of_calls.get("/labels", response=Page, auth=router.auth)
def list_labels(request: Any, filters: Query[LabelFilters]) -> JsonResponse:
    """Every revision, in order of arrival."""
    labels = Label.objects.filter(_slice(request, filters).q("turn__"), turn__isnull=False)
    if filters.reviewer:
        labels = labels.filter(reviewer=filters.reviewer)

    def shown(label: Label) -> Json:
        where = {"call": label.call.shown_id, "turn": label.turn_index}
        how = {"source": label.source, "withdrawn": label.withdrawn}
        return where | label_as_json(label, label.at) | how

    audit.record(request.auth, "listed", "labels")
    return _page(labels.select_related("call"), filters, _each(shown))


@router.get("/patterns", response=Page)
def list_patterns(request: Any, filters: Query[StateFilters]) -> JsonResponse:
    patterns = Pattern.objects.filter(_slice(request, filters).q()).select_related("agent")
    patterns = patterns.filter(state=filters.state) if filters.state else patterns
    names = ("title", "state", "confirmed", "unreviewed", "frequency")
    return _page(patterns, filters, _each(lambda pattern: _fields(pattern, *names)))


@router.get("/findings", response=Page)
def list_findings(request: Any, filters: Query[StateFilters]) -> JsonResponse:
    findings = Finding.objects.filter(_slice(request, filters).q()).select_related("agent")
    findings = findings.filter(state=filters.state) if filters.state else findings
    names = ("kind", "level", "state", "explanation", "quotes")
    return _page(findings, filters, _each(lambda finding: _fields(finding, *names)))


@router.get("/alerts", response=Page)
def list_alerts(request: Any, filters: Query[AlertFilters]) -> JsonResponse:
    alerts = Alert.objects.filter(_slice(request, filters).q()).select_related("agent")
    alerts = alerts if filters.open is None else alerts.filter(cleared_at__isnull=filters.open)
    names = ("rule", "message", "opened_at", "cleared_at", "acknowledged_by", "silenced_until")
    return _page(alerts, filters, _each(lambda alert: _fields(alert, *names)))
