from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from backoffice.jobs.kinds import JobError
from backoffice.jobs.queue import start
from backoffice.lists import ReadOnlyAdmin
from backoffice.pages import render_page
from instructions import patterns
from instructions.buttons import press
from instructions.card import card, frequency_in_words
from instructions.mistakes import CONFIRMED, UNREVIEWED, turns_of
from instructions.models import Pattern, Rewrite
from instructions.pattern_json import LISTED

TURNS_A_PAGE = 100


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return Pattern.State.choices

    def choices(self, changelist: Any) -> Any:
        default, *others = super().choices(changelist)
        return [{**default, "display": "Open or accepted"}, *others]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(state__in=[self.value()] if self.value() else LISTED)


@admin.register(Pattern)
class PatternAdmin(ReadOnlyAdmin):
    when_empty = "None yet. A pattern needs three calls with the same mistake."
    list_display = ["title", "agent", "heard", "confirmed", "unreviewed", "true_rate", "progress"]
    list_filter = [StateFilter, "agent"]
    list_select_related = ["agent"]
    list_before_template = "instructions/patterns_before.html"
    search_fields = ["title"]
    actions = ["merge", "dismiss"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Pattern]:
        return super().get_queryset(request).prefetch_related("rewrites")

    def has_decide_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("instructions.change_pattern")

    @admin.display(description="true share of turns")
    def true_rate(self, pattern: Pattern) -> str | None:
        return frequency_in_words(pattern) or None

    @admin.display(description="rewrite")
    def progress(self, pattern: Pattern) -> str:
        rewrite = pattern.rewrite
        if pattern.state != Pattern.State.OPEN or not rewrite:
            return pattern.get_state_display()
        status = rewrite.effect if rewrite.state == Rewrite.State.PROPOSED else rewrite.state
        return (f"reopened, {status}" if pattern.reopened_at else status).capitalize()

    @admin.action(description="Merge into one", permissions=["decide"])
    def merge(self, request: HttpRequest, chosen: QuerySet[Pattern]) -> HttpResponse | None:
        try:
            return redirect(patterns.merge(list(chosen), request.user))
        except JobError as error:
            messages.error(request, str(error))
            return None

    @admin.action(description="Dismiss", permissions=["decide"])
    def dismiss(self, request: HttpRequest, chosen: QuerySet[Pattern]) -> None:
        patterns.dismiss(chosen, request.user)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if "suggest_now" not in request.POST:
            return super().changelist_view(request, {"title": "Patterns"})
        if not self.has_decide_permission(request):
            raise PermissionDenied
        start("suggest", by=request.user)
        return redirect(request.get_full_path())

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        may_decide = self.has_decide_permission(request)
        if not self.has_view_permission(request) or (request.method == "POST" and not may_decide):
            raise PermissionDenied
        if not (pattern := self.get_object(request, object_id)):
            raise Http404
        if pattern.merged_into and request.method != "POST":
            return redirect(pattern.merged_into)
        pattern = pattern.merged_into or pattern
        if "turns" in request.GET:
            return _turns_page(request, pattern)
        if request.method == "POST":
            try:
                if news := press(pattern, request.POST, request.user):
                    messages.success(request, news)
                return redirect(pattern)
            except JobError as error:
                messages.error(request, str(error))
        shown = card(Pattern.objects.get(pk=pattern.pk), request.POST)
        return render_page(
            request, "instructions/card.html", str(pattern), may_decide=may_decide, **shown
        )


def _turns_page(request: HttpRequest, pattern: Pattern) -> HttpResponse:
    heard = patterns.heard_since(patterns.first_recent_day(pattern.agent_id))
    kinds = {"confirmed": CONFIRMED, "unreviewed": UNREVIEWED, "heard": heard}
    if (which := request.GET["turns"]) not in kinds:
        raise Http404
    turns = turns_of(pattern).filter(kinds[which])
    pages = Paginator(turns.select_related("call").order_by("-day", "-pk"), TURNS_A_PAGE)
    shown = pages.get_page(request.GET.get("page"))
    return render_page(
        request, "instructions/turns.html", str(pattern), pattern=pattern, which=which, turns=shown
    )
