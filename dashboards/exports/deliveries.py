"""Reports by email and tables into storage, for each week or month that has ended."""

from collections.abc import Iterator
from datetime import date, timedelta

from django.core.mail import EmailMessage

from backoffice import audit
from backoffice.jobs.kinds import JobError, Progress
from backoffice.visibility import limited_to
from dashboards.exports.report import report_html
from dashboards.exports.table import store_table
from dashboards.models import Delivery, TableFormat
from detection_logs.models import DailyCount
from qa.rates.slices import Slice
from qa.rates.words import period

DAY = timedelta(days=1)
TIME_TO_REVIEW = {Delivery.Every.WEEK: 2 * DAY, Delivery.Every.MONTH: 4 * DAY}


def deliver_due(today: date, progress: Progress) -> Iterator[str]:
    """Yields what went wrong. One that fails holds up no other, and is tried again the next day."""
    for delivery in Delivery.objects.all():
        since, until = last_period(Delivery.Every(delivery.every), today)
        if delivery.done_until and delivery.done_until >= until:
            continue
        try:
            with limited_to(list(delivery.agents.values_list("pk", flat=True)) or None):
                _deliver(delivery, Slice(since=since, until=until), progress)
            delivery.done_until, delivery.failure = until, ""
        except (OSError, JobError) as error:
            delivery.failure = str(error)
            yield f"{delivery}: {error}"
        delivery.save(update_fields=["done_until", "failure"])


def last_period(every: Delivery.Every, today: date) -> tuple[date, date]:
    day = today - TIME_TO_REVIEW[every]
    if every == Delivery.Every.WEEK:
        until = day - (day.weekday() + 1) * DAY
        return until - 6 * DAY, until
    until = day.replace(day=1) - DAY
    return until.replace(day=1), until


def _deliver(delivery: Delivery, part: Slice, progress: Progress) -> None:
    assert part.since
    assert part.until
    if delivery.table and DailyCount.objects.filter(part.q(), count__gt=0).exists():
        store_table(part, TableFormat(delivery.table), progress, by=audit.SCHEDULE)
    if delivery.addresses:
        dates = period(part.since, part.until)
        subject = " ".join(f"Accuracy report: {delivery.name}, {dates}".split())
        body = "The report is attached. It opens in a browser, and prints as it is."
        email = EmailMessage(subject, body, to=delivery.addresses)
        html = report_html(part, with_quotes=delivery.with_quotes)
        email.attach(f"accuracy-{part.until}.html", html, "text/html")
        email.send()
        audit.record(audit.SCHEDULE, "sent report", delivery, dates)
