"""Bases for admin lists that stay quick at ten million rows."""

from functools import cached_property
from typing import Any

from django.contrib.admin import ShowFacets
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import ManyToManyField
from django.http import HttpRequest, HttpResponse
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

MAX_COUNT = 10_000
CHECKBOXES: Any = {ManyToManyField: {"widget": UnfoldAdminCheckboxSelectMultipleWidget}}
"""As `formfield_overrides`, for a choice among a few rows."""


class CappedPaginator(Paginator):
    """Counts exactly, but only so far. An estimate that ran low would load the whole table."""

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return rows.order_by().values("pk")[:MAX_COUNT].count()


class Admin(ModelAdmin):
    paginator = CappedPaginator
    show_full_result_count = False
    show_facets = ShowFacets.NEVER
    list_per_page = 50
    when_empty = ""
    """What the list says while it has no rows: why, and what to do next."""

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions = super().get_actions(request)
        actions.pop("delete_selected", None)  # It loads every related row to ask "are you sure".
        return actions

    def history_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_view_permission(request):  # Django first says whether the row exists.
            raise PermissionDenied
        return super().history_view(request, *args, **kwargs)


class ReadOnlyAdmin(Admin):
    """For rows that only the product writes. Actions may still change them."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
