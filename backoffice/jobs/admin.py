from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django_celery_beat import models as beat
from unfold.decorators import display

from backoffice.jobs import queue, schedule
from backoffice.jobs.forms import ArgumentsForm, ScheduleForm
from backoffice.jobs.kinds import KINDS, UPKEEP, JobError, JobKind
from backoffice.jobs.models import Job
from backoffice.lists import ReadOnlyAdmin
from backoffice.pages import render_page
from backoffice.visibility import current_limit

STATE_COLOURS = {"done": "success", "failed": "danger", "running": "info", "queued": "warning"}


def _kinds_for(request: HttpRequest) -> list[JobKind]:
    allowed = (kind for kind in KINDS.values() if request.user.has_perm(kind.permission))
    seen = (kind for kind in allowed if current_limit() is None or not kind.for_all)
    return sorted((kind for kind in seen if kind.listed), key=lambda kind: kind.title)


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["title", "status", "progress", "attempts", "started_by", "created_at", "error"]
    list_filter = ["state"]
    fields = [*list_display, "params", "result", "started_at", "finished_at"]
    actions = ["retry", "cancel"]
    change_form_before_template = "jobs/_own_status.html"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request) and bool(_kinds_for(request))

    def add_view(self, request: HttpRequest, *_: Any, **__: Any) -> HttpResponse:
        """First the kinds that the user may start, then the chosen one's form."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        if not (name := request.POST.get("kind") or request.GET.get("kind")):
            return render_page(request, "jobs/kinds.html", "Start a job", kinds=_kinds_for(request))
        if not (kind := KINDS.get(name)):
            raise Http404
        if kind not in _kinds_for(request):
            raise PermissionDenied
        form = ArgumentsForm(kind, request.POST if request.method == "POST" else None)
        if not form.is_valid():
            return render_page(request, "jobs/form.html", kind.title, form=form, button="Start")
        job = queue.start(kind.name, by=request.user, **form.params)
        if url_has_allowed_host_and_scheme(back := request.GET.get("back", ""), None):
            return HttpResponseRedirect(back)
        return redirect("admin:jobs_job_change", job.pk)

    @admin.display(description="job")
    def title(self, job: Job) -> str:
        return job.title

    @display(description="state", label=STATE_COLOURS)
    def status(self, job: Job) -> str:
        return job.state

    def progress(self, job: Job) -> str:
        if job.state == Job.State.DONE or not job.total:
            return job.step if job.state == Job.State.RUNNING else ""
        return f"{job.done:,} of {job.total:,} {job.step}"

    @admin.action(description="Run again", permissions=["add"])
    def retry(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        started = set()
        for job in self._permitted(request, jobs):
            try:
                started.add(queue.start(job.kind, by=request.user, **job.params))
            except JobError as error:
                messages.error(request, str(error))
        self.message_user(request, f"Queued: {len(started)}.")

    @admin.action(description="Cancel", permissions=["add"])
    def cancel(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        cancelled = sum(map(queue.cancel, self._permitted(request, jobs)))
        self.message_user(request, f"Cancelled: {cancelled}.")

    def _permitted(self, request: HttpRequest, jobs: QuerySet[Job]) -> list[Job]:
        permitted, others = [], set()
        for job in jobs:
            if request.user.has_perm(KINDS[job.kind].permission if job.kind in KINDS else UPKEEP):
                permitted.append(job)
            else:
                others.add(self.title(job))
        for title in sorted(others):
            messages.error(request, f"{title}: your group may not start or stop this job.")
        return permitted


admin.site.unregister(
    [
        beat.PeriodicTask,
        beat.CrontabSchedule,
        beat.IntervalSchedule,
        beat.SolarSchedule,
        beat.ClockedSchedule,
    ]
)


@admin.register(beat.PeriodicTask)
class ScheduleAdmin(ReadOnlyAdmin):
    list_display = ["name", "when", "enabled", "last_run_at", "problem"]
    ordering = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return schedule.entries().select_related("crontab").order_by("name")

    def when(self, entry: beat.PeriodicTask) -> str:
        return entry.crontab.human_readable

    def problem(self, entry: beat.PeriodicTask) -> str:
        try:
            schedule.arguments_of(entry)
        except JobError as error:
            return f"{error} It does not run until this is mended."
        return ""

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        if not request.user.has_perm("django_celery_beat.change_periodictask"):
            raise PermissionDenied
        if not (entry := self.get_object(request, object_id)):
            raise Http404
        if not request.user.has_perm(schedule.kind_of(entry).permission):
            raise PermissionDenied
        form = ScheduleForm(entry, request.POST if request.method == "POST" else None)
        if not form.is_valid():
            shown: dict[str, Any] = {"form": form, "button": "Save", "problem": self.problem(entry)}
            return render_page(request, "jobs/form.html", entry.name, **shown)
        enabled, when = form.cleaned_data["enabled"], form.cleaned_data["when"]
        schedule.change_entry(entry, enabled, when, form.params, request.user)
        messages.success(request, f"{entry.name}: saved.")
        return redirect("admin:django_celery_beat_periodictask_changelist")
