"""What waits for a person?"""

from collections.abc import Iterator
from datetime import timedelta
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone

from backoffice import audit
from backoffice.jobs.models import Job
from backoffice.pages import may_open, render_page
from dashboards.blocks import Point, Summary
from dashboards.links import link
from dashboards.models import Alert
from detection_logs.models import Source
from instructions.models import Pattern, Rewrite
from knowledge.models import Finding
from qa.models import FinalLabel, Task
from qa.rates.slices import Slice
from qa.rates.words import counted
from qa.reviewers.scores import scores_of
from training.comparisons import promotion

WEEK, MONTH = timedelta(days=7), timedelta(days=30)


def todo_page(request: HttpRequest) -> HttpResponse:
    sections = {
        "Wrong now": [*open_alerts(Slice()), *failed_jobs()],
        "Review": [*review_work(Slice()), *_reviewers_to_check()],
        "To decide": list(_proposals()),
    }
    blocks = []
    for title, points in sections.items():
        own = [point for point in points if may_open(request, point.link)]
        blocks.append(Summary(title, own or [Point("Nothing waits for you.")]))
    return render_page(request, "dashboards/page.html", "To do", blocks=blocks)


def open_alerts(part: Slice) -> Iterator[Point]:
    alerts = Alert.objects.filter(Slice(part.agent).q(), cleared_at=None).select_related("agent")
    for alert in alerts.order_by("-pk"):
        is_handled = alert.acknowledged_at or alert.is_silenced
        text = f"{alert}. {alert.message} {alert.status if is_handled else ''}"
        yield Point(text, alert.get_absolute_url(), "Handle it", "warn" if is_handled else "bad")


def failed_jobs() -> Iterator[Point]:
    # Whoever ran a command has seen its error.
    unseen = Job.objects.filter(state=Job.State.FAILED).exclude(started_by=audit.COMMAND_LINE)
    if failed := unseen.filter(finished_at__gt=timezone.now() - WEEK).count():
        url = f"{reverse('admin:jobs_job_changelist')}?state__exact=failed"
        yield Point(f"{counted(failed, 'job')} failed in the last 7 days.", url, "See why", "warn")


def review_work(part: Slice) -> Iterator[Point]:
    disputes = FinalLabel.disputes().filter(part.q("turn__"))
    if first := disputes.select_related("turn").first():
        url = reverse("qa:turn", args=[first.turn.call_id, first.turn.index])
        yield Point(f"Disputes for a lead: {disputes.count():,}.", f"{url}?from=disputes", "Rule")
    tasks, review = Task.objects.filter(part.q("turn__")), reverse("qa:review")
    review += f"?{urlencode({'agent': part.agent})}" if part.agent else ""
    if seconds := tasks.filter(source=Source.SECOND).count():
        text = f"Second looks waiting: {seconds:,}. They keep the intervals wide."
        yield Point(text, review, "Review")
    if disagreements := tasks.filter(source__in=(Source.COMPARISON, Source.RECHECK)).count():
        yield Point(f"Looks waiting to compare two detectors: {disagreements:,}.", review, "Review")
    if firsts := tasks.filter(source=Source.QUEUE).count():
        yield Point(f"First looks waiting: {firsts:,}.", review, "Review")
    elif not Task.objects.filter(Slice(part.agent).q(), source=Source.QUEUE).exists():
        yield Point("No turns are waiting for a first look.", reverse("qa:draw"), "Draw some")


def _reviewers_to_check() -> Iterator[Point]:
    month = Slice(since=timezone.localdate() - MONTH)
    for reviewer, score in sorted(scores_of(month).by_reviewer.items()):
        if score.concern:
            url = f"{link('review', month)}#by-reviewer"
            yield Point(f"{reviewer} {score.concern}.", url, "Check", "warn")


def _proposals() -> Iterator[Point]:
    for comparison, agent in promotion.proposals():
        text = f"{comparison.challenger} has proved better than {comparison.incumbent} for {agent}."
        yield Point(text, comparison.get_absolute_url(), "See the evidence")
    proposed = Rewrite.objects.filter(state=Rewrite.State.PROPOSED).values("pattern")
    if rewrites := Pattern.objects.filter(state=Pattern.State.OPEN, pk__in=proposed).count():
        url = reverse("admin:instructions_pattern_changelist")
        yield Point(f"Recurring mistakes with a proposed rewrite: {rewrites:,}.", url, "Read them")
    if findings := Finding.objects.filter(state=Finding.State.OPEN).count():
        url = reverse("admin:knowledge_finding_changelist")
        yield Point(f"Open findings in the knowledge base: {findings:,}.", url, "Read them")
