from itertools import groupby
from operator import itemgetter
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.html import format_html
from django.utils.text import Truncator

from backoffice import audit
from backoffice.jobs.models import Job
from backoffice.jobs.queue import start
from backoffice.lists import Admin, ReadOnlyAdmin
from backoffice.pages import render_page
from backoffice.spreadsheets import csv_response
from knowledge import sheet
from knowledge.life_cycle import audit_soon, decide
from knowledge.models import LIVE, ExpectedQuestion, Finding, GapQuestion

SHOWN = 50
DECISIONS = (Finding.State.CONFIRMED, Finding.State.DISMISSED, Finding.State.OPEN)


class StateFilter(admin.SimpleListFilter):
    """Unless it is asked otherwise, the list shows what still needs fixing."""

    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return Finding.State.choices

    def choices(self, changelist: Any) -> Any:
        default, *others = super().choices(changelist)
        return [{**default, "display": "Open or confirmed"}, *others]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(state__in=[self.value()] if self.value() else LIVE)


@admin.register(Finding)
class FindingAdmin(ReadOnlyAdmin):
    when_empty = "None. The audit reads what is under Documents, and lists its defects here."
    list_display = ["summary", "kind", "level", "calls_told", "times_asked", "owner", "state"]
    list_filter = [StateFilter, "kind", "level", "agent"]
    list_select_related = ["agent"]
    list_before_template = "knowledge/findings_before.html"
    search_fields = ["explanation"]
    sortable_by: list[str] = []
    actions = ["confirm", "dismiss"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Finding]:
        first = GapQuestion.objects.filter(finding=OuterRef("pk")).values("text")[:1]
        return super().get_queryset(request).annotate(question=Subquery(first))

    def has_decide_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("knowledge.change_finding")

    @admin.display(description="finding")
    def summary(self, finding: Any) -> str:
        if finding.question:
            count = f"Answers flagged or confirmed as made up: {finding.hallucinations:,}"
            return format_html(
                "No document answers “{}”<br><small>{}</small>", finding.question, count
            )
        first, *others = dict.fromkeys(quote["document"] for quote in finding.quotes) or [""]
        where = Truncator(first).chars(40) + (f" and {len(others)} more" if others else "")
        return format_html("{}<br><small>{}</small>", finding.explanation, where)

    def calls_told(self, finding: Finding) -> int | None:
        return finding.told or None

    @admin.display(description="asked")
    def times_asked(self, finding: Finding) -> int | None:
        return finding.asked or None

    @admin.display(description="agent")
    def owner(self, finding: Finding) -> str:
        return str(finding.agent or "Shared")

    @admin.action(description="Confirm", permissions=["decide"])
    def confirm(self, request: HttpRequest, findings: QuerySet[Finding]) -> None:
        decide(findings, Finding.State.CONFIRMED, by=request.user)

    @admin.action(description="Dismiss until the text changes", permissions=["decide"])
    def dismiss(self, request: HttpRequest, findings: QuerySet[Finding]) -> None:
        decide(findings, Finding.State.DISMISSED, by=request.user)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if "export" in request.POST:
            return self._export(request)
        if "audit_now" not in request.POST:
            last = Job.objects.filter(kind="audit", state=Job.State.DONE).order_by("pk").last()
            return super().changelist_view(request, {"title": "Findings", "last_audit": last})
        if not self.has_decide_permission(request):
            raise PermissionDenied
        start("audit", by=request.user)
        return redirect(request.get_full_path())

    def _export(self, request: HttpRequest) -> HttpResponseBase:
        """The list as it is filtered."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        entries = sheet.stored_entries(self.get_changelist_instance(request).queryset)
        audit.record(request.user, "exported findings", f"{len(entries):,} findings")
        return csv_response("findings", sheet.HEADER, sheet.rows(entries))

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if not (finding := self.get_object(request, object_id)):
            raise Http404
        if request.POST.get("state") in DECISIONS:
            if not self.has_decide_permission(request):
                raise PermissionDenied
            decide([finding], request.POST["state"], by=request.user)
            return redirect(finding)
        quotes = sorted(finding.quotes, key=itemgetter("side"))
        turns = finding.turns.filter(call__erased_at=None).select_related("call")
        return render_page(
            request,
            "knowledge/finding.html",
            finding.get_kind_display(),
            finding=finding,
            summary=self.summary(finding),
            sides=[list(map(_marked, side)) for _, side in groupby(quotes, itemgetter("side"))],
            questions=finding.questions.select_related("call")[:SHOWN],
            turns=turns.order_by("-pk")[:SHOWN],
            may_decide=self.has_decide_permission(request),
        )


def _marked(quote: dict[str, Any]) -> dict[str, Any]:
    parts = quote["text"].partition(quote["value"]) if quote["value"] else (quote["text"], "", "")
    return {**quote, "parts": parts}


@admin.register(ExpectedQuestion)
class ExpectedQuestionAdmin(Admin):
    when_empty = "Add what callers will ask, and the audit checks that a document answers it."
    list_display = ["text", "agent"]
    list_filter = ["agent"]
    list_select_related = ["agent"]
    search_fields = ["text"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        audit_soon()
