from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from backoffice.jobs.kinds import KINDS
from backoffice.jobs.models import Job
from backoffice.pages import may_open

register = template.Library()

NEWS_FOR = timedelta(hours=1)


@register.inclusion_tag("jobs/_status.html")
def job_status(kind: str) -> dict[str, Any]:
    """Where the newest job of a kind stands, for the page that starts it."""
    job = Job.objects.filter(kind=kind).order_by("pk").last()
    is_news = job and job.finished_at and job.finished_at > timezone.now() - NEWS_FOR
    return {"job": job, "is_news": is_news}


@register.simple_tag(takes_context=True)
def job_button(context: template.RequestContext, kind: str) -> str:
    """Opens the kind's form, which leads back to this page."""
    query = urlencode({"kind": kind, "back": context.request.get_full_path()})
    if not may_open(context.request, form := f"{reverse('admin:jobs_job_add')}?{query}"):
        return ""
    return format_html('<a class="button" href="{}">{}</a>', form, KINDS[kind].title)
