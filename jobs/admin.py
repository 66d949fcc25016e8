from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django_celery_beat import models as beat
from unfold.decorators import display
from unfold.widgets import UnfoldAdminSelectWidget

from backoffice.lists import Admin, ReadOnlyAdmin
from jobs import queueing
from jobs.kinds import KINDS, JobError
from jobs.models import AuditEntry, Job

STATE_COLOURS = {"done": "success", "failed": "danger", "running": "info", "queued": "warning"}


def _kinds() -> list[tuple[str, str]]:
    return [
        (kind.name, f"{kind.title} (needs {', '.join(kind.needs)})" if kind.needs else kind.title)
        for kind in sorted(KINDS.values(), key=lambda kind: (bool(kind.needs), kind.title))
    ]


class StartForm(forms.ModelForm):
    kind = forms.ChoiceField(choices=_kinds, widget=UnfoldAdminSelectWidget)

    class Meta:
        help_texts = {"params": 'What the kind needs, as JSON: {"detector": "facts"}'}

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        data["params"] = data.get("params") or {}
        if "kind" in data:
            try:
                KINDS[data["kind"]].check(data["params"])
            except JobError as error:
                raise forms.ValidationError(str(error)) from error
        return data


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["title", "status", "progress", "attempts", "started_by", "created_at", "error"]
    list_filter = ["state"]
    actions = ["retry", "cancel"]
    form = StartForm

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("jobs.add_job")

    def get_fields(self, request: HttpRequest, obj: Job | None = None) -> list[str]:
        if obj is None:
            return ["kind", "params"]
        return [*self.list_display, "params", "result", "started_at", "finished_at"]

    def get_form(self, request: HttpRequest, obj: Job | None = None, **kwargs: Any) -> Any:
        return super().get_form(request, obj, **kwargs | {"fields": ["kind", "params"]})

    def save_model(self, request: HttpRequest, obj: Job, form: Any, change: bool) -> None:
        obj.pk = queueing.start(obj.kind, by=request.user, **obj.params).pk

    @admin.display(description="job")
    def title(self, job: Job) -> str:
        return KINDS[job.kind].title if job.kind in KINDS else job.kind

    @display(description="state", label=STATE_COLOURS)
    def status(self, job: Job) -> str:
        return job.state

    def progress(self, job: Job) -> str:
        if job.state == Job.State.DONE or not job.total:
            return job.step if job.state == Job.State.RUNNING else ""
        return f"{job.done:,} of {job.total:,} {job.step}"

    @admin.action(description="Run again", permissions=["add"])
    def retry(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        started = {queueing.retry(job, request.user) for job in jobs.filter(kind__in=KINDS)}
        self.message_user(request, f"Queued: {len(started)}.")

    @admin.action(description="Cancel", permissions=["add"])
    def cancel(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        self.message_user(request, f"Cancelled: {sum(map(queueing.cancel, jobs))}.")


@admin.register(AuditEntry)
class AuditEntryAdmin(ReadOnlyAdmin):
    list_display = ["at", "actor", "action", "subject", "detail"]
    search_fields = ["subject__exact"]
    search_help_text = "A subject's exact name, such as a call's id."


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
class ScheduleAdmin(Admin):
    list_display = ["name", "crontab", "enabled", "last_run_at"]
    list_select_related = ["crontab"]
    fields = ["name", "enabled", "crontab", "kwargs", "last_run_at"]
    readonly_fields = ["name", "last_run_at"]
    ordering = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(task="jobs.start")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(beat.CrontabSchedule)
class CrontabAdmin(Admin):
    fields = ["minute", "hour", "day_of_week", "day_of_month", "month_of_year", "timezone"]
