"""Groups and the audit log."""

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin

from backoffice.lists import ReadOnlyAdmin
from backoffice.models import AuditEntry
from grounding.fields import storable

admin.site.unregister([User, Group])  # `detection_logs` has the user's form, with their agents.


@admin.register(Group)
class GroupAdmin(auth_admin.GroupAdmin, ModelAdmin):
    pass


@admin.register(AuditEntry)
class AuditEntryAdmin(ReadOnlyAdmin):
    list_display = ["at", "actor", "action", "subject", "detail"]
    search_fields = ["subject"]
    search_help_text = "A person's user name, a call's id, or both, with a space between."
    sortable_by = ()

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[AuditEntry], search_term: str
    ) -> tuple[QuerySet[AuditEntry], bool]:
        """Whole names only, which the indexes find."""
        if not (whole := storable(search_term.strip())):
            return queryset, False
        person, _, subject = whole.partition(" ")
        either = Q(actor=whole) | Q(subject=whole)
        both = Q(actor=person, subject=subject) | Q(actor=subject, subject=person)
        return queryset.filter(either | both), False
