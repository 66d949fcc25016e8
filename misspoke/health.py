"""What a load balancer and Prometheus ask of the service."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Any

from django.db import Error, connection
from django.db.models import Count, Max, Min, Sum
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from ninja.errors import HttpError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from backoffice.jobs.models import Job
from dashboards.models import Alert, Notice
from detection_logs.keys import KeyWith
from detection_logs.models import Agent, DailyCount, Refusal, Scope, State
from qa.models import Task


def healthz(request: HttpRequest) -> JsonResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return JsonResponse({"database": "down"}, status=503, headers={"Retry-After": "5"})
    return JsonResponse({"database": "up"})


def metrics(request: HttpRequest) -> HttpResponse:
    try:
        if not KeyWith(Scope.READ)(request):
            raise HttpError(401, "Send a key with the `read` scope.")
    except HttpError as error:
        return JsonResponse({"detail": str(error)}, status=error.status_code)
    return HttpResponse(generate_latest(Service()), content_type=CONTENT_TYPE_LATEST)


class Service(Collector):
    """Every figure is read from the database, so any web process gives the same answer."""

    def collect(self) -> Iterator[Metric]:
        now, agents = timezone.now(), dict(Agent.objects.values_list("pk", "name"))
        turns = DailyCount.objects.values_list("agent_id", "state").annotate(Sum("count"))
        yield _gauge(
            "turns",
            "Stored agent turns.",
            ["agent", "state"],
            ((agents[agent], State(state).name.lower(), count) for agent, state, count in turns),
        )
        refusals = Refusal.objects.filter(at__gt=now - timedelta(hours=1))
        for noun, whole in (("items", False), ("requests", True)):
            count = refusals.filter(whole=whole).aggregate(n=Sum("count", default=0))["n"]
            yield _gauge(f"refused_{noun}", f"Refused {noun} of the last hour.", [], [(count,)])
        tasks = Task.objects.values_list("agent__name", "source").annotate(Count("pk"))
        yield _gauge("reviews_waiting", "Wanted reviews.", ["agent", "source"], tasks)
        alerts = Alert.objects.filter(cleared_at=None).values_list("agent__name", "rule")
        yield _gauge("alerts", "Open alerts.", ["agent", "rule"], alerts.annotate(Count("pk")))
        unsent = Notice.objects.filter(sent_at=None).count()
        yield _gauge("notices_unsent", "Alert messages not yet delivered.", [], [(unsent,)])
        jobs = Job.objects.values_list("kind", "state").annotate(Count("pk"))
        yield _gauge("jobs", "Job rows.", ["kind", "state"], jobs)
        oldest = Job.objects.filter(state=Job.State.QUEUED).aggregate(at=Min("created_at"))["at"]
        waited = (now - (oldest or now)).total_seconds()
        yield _gauge(
            "job_wait_seconds", "How long the oldest queued job has waited.", [], [(waited,)]
        )
        done = Job.objects.filter(state=Job.State.DONE).values_list("kind")
        yield _gauge(
            "job_done_timestamp_seconds",
            "When each kind of job last finished.",
            ["kind"],
            ((kind, at.timestamp()) for kind, at in done.annotate(Max("finished_at"))),
        )


def _gauge(name: str, meaning: str, labels: Sequence[str], rows: Iterable[Any]) -> Metric:
    gauge = GaugeMetricFamily(f"misspoke_{name}", meaning, labels=labels)
    for *values, number in rows:
        gauge.add_metric(values, number)
    return gauge
