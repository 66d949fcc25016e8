from typing import Any

from django import template

from backoffice.jobs.kinds import KINDS
from backoffice.jobs.models import Job

register = template.Library()


@register.inclusion_tag("jobs/_status.html")
def job_status(kind: str) -> dict[str, Any]:
    """Where the newest job of a kind stands, for the page that starts it."""
    return {"job": Job.objects.filter(kind=kind).order_by("pk").last(), "title": KINDS[kind].title}
