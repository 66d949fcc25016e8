from datetime import UTC, datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.html import format_html
from unfold.admin import ModelAdmin, TabularInline
from unfold.forms import AdminPasswordChangeForm
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminSelectWidget

from backoffice.jobs.forms import RegisteredField
from backoffice.jobs.queue import start
from backoffice.lists import CHECKBOXES, Admin, ReadOnlyAdmin
from backoffice.pages import render_page
from detection_logs import keys
from detection_logs.access.forms import NewUserForm, UserForm, agents_field
from detection_logs.detectors.registry import registered_detectors
from detection_logs.models import (
    Agent,
    ApiKey,
    Call,
    DefaultDetector,
    Detector,
    MaskPattern,
    Prompt,
    Scope,
)
from detection_logs.write_path.normal_form import mask_patterns
from grounding.personal import mask

LAST_KEY_FORM = "last key form"
ALWAYS = datetime(1970, 1, 1, tzinfo=UTC)


class NamedAdmin(Admin):
    """Senders know these rows by name and the counts know them by id, so both stay."""

    search_fields = ["name"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["name"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class DefaultDetectorInline(TabularInline):
    model = DefaultDetector
    extra = 0
    can_delete = False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


WHO_JUDGES = (
    "Ops set “Judged by”. It covers calls of the last three days, and all new ones. For older "
    "calls, they start “Judge stored turns” from Ingest health."
)


class AgentForm(forms.ModelForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "judged_by" in self.fields:
            self.initial.pop("judged_by", None)
            self.fields["judged_by"] = RegisteredField(
                registered_detectors(),
                self.instance.judged_by,
                required=False,
                widget=UnfoldAdminSelectWidget,
                help_text="Have Misspoke judge new calls with this detector.",
            )


@admin.register(Agent)
class AgentAdmin(NamedAdmin):
    when_empty = "An agent appears with its first call. First steps shows how to bring calls in."
    form = AgentForm
    inlines = [DefaultDetectorInline]
    fieldsets = [
        (None, {"fields": ["name", "llm_model", "retention_days"]}),
        ("Detector", {"fields": ["judged_by", "logs_only_hits"], "description": WHO_JUDGES}),
        ("Review", {"fields": ["guidelines", "daily_reviews"]}),
        ("Alerts", {"fields": ["missed_target", "alert_severity"]}),
    ]

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        """The detectors' names are on disk, so they are read here and not for each row."""
        names = {folder: name for name, folder in registered_detectors().items()}

        @admin.display(description="judged by", ordering="judged_by")
        def judge(agent: Agent) -> str:
            return names.get(agent.judged_by, agent.judged_by) or self.get_empty_value_display()

        return ["name", "daily_reviews", judge, "retention_days"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        """Leads edit how an agent is reviewed. What it costs or deletes is for ops."""
        fixed = super().get_readonly_fields(request, obj)
        if request.user.has_perm("detection_logs.add_agent"):
            return fixed
        return [*fixed, "judged_by", "llm_model", "retention_days"]

    def save_model(self, request: HttpRequest, obj: Agent, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if "logs_only_hits" in form.changed_data:
            start("follow_defaults", by=request.user, agent_id=obj.pk, since=ALWAYS.isoformat())

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        for default in formset.save():
            since = default.since.isoformat()
            start("follow_defaults", by=request.user, agent_id=default.agent_id, since=since)


@admin.register(Detector)
class DetectorAdmin(NamedAdmin):
    when_empty = "A detector appears with its first verdict. The true rate needs none."
    list_display = ["name"]
    fields = ["name"]


@admin.register(Prompt)
class PromptAdmin(ReadOnlyAdmin):
    when_empty = "A prompt appears with the first call that carries it."
    list_display = ["version", "agent", "created_at"]
    list_filter = ["agent"]
    list_select_related = ["agent"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("detection_logs.add_prompt")

    def has_change_permission(self, request: HttpRequest, obj: Prompt | None = None) -> bool:
        """A version's text is written once. Calls may have named it before anyone gave it."""
        return bool(obj and obj.named and not obj.text) and self.has_add_permission(request)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["agent", "version"] if obj else []

    def get_fields(self, request: HttpRequest, obj: Prompt | None = None) -> list[Any]:
        is_fixed = obj and not self.has_change_permission(request, obj)
        return ["agent", "version", "lines" if is_fixed else "text"]

    @admin.display(description="text")
    def lines(self, prompt: Prompt) -> str:
        return format_html('<div class="ms"><div class="text">{}</div></div>', prompt.text)

    def save_model(self, request: HttpRequest, obj: Prompt, form: Any, change: bool) -> None:
        obj.text = mask(obj.text.replace("\r\n", "\n"), mask_patterns())
        obj.registered = bool(obj.text)
        obj.save()


@admin.register(Call)
class CallAdmin(ReadOnlyAdmin):
    when_empty = "There are no calls yet. First steps shows how to bring them in."
    list_display = ["key", "agent", "started_at", "prompt", "erased_at"]
    list_filter = ["agent"]
    list_select_related = ["agent", "prompt"]
    search_fields = ["key__exact"]
    search_help_text = "A call's exact id."
    sortable_by = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Call]:
        calls = super().get_queryset(request).filter(agent__isnull=False)
        return calls.defer("own_prompt", "metadata", "variables", "prompt__text")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Call], search_term: str
    ) -> tuple[QuerySet[Call], bool]:
        key = search_term.strip().replace("\0", "")
        return (queryset.filter(key=key) if key else queryset), False

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return redirect(get_object_or_404(Call, pk=int(object_id) if object_id.isdecimal() else 0))


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin, ModelAdmin):
    form, add_form, change_password_form = UserForm, NewUserForm, AdminPasswordChangeForm
    formfield_overrides, filter_horizontal = CHECKBOXES, ["user_permissions"]
    add_fieldsets = [(None, {"fields": ["username", "password1", "password2", "groups", "agents"]})]
    fieldsets = [
        (None, {"fields": ["username", "password", "first_name", "last_name", "email"]}),
        ("Access", {"fields": ["is_active", "is_superuser", "groups", "agents"]}),
        ("More", {"fields": ["is_staff", "user_permissions"], "classes": ["collapse"]}),
    ]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.is_staff = obj.is_staff or not change  # The admin is all there is to log in to.
        obj.save()
        obj.agents.set(form.cleaned_data["agents"])


class ApiKeyForm(forms.ModelForm):
    scopes = forms.MultipleChoiceField(
        choices=Scope.choices,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="Ingest sends calls and verdicts. Review labels. Read gets calls and rates.",
    )
    agents = agents_field("With none ticked, the key is for every agent.")


@admin.register(ApiKey)
class ApiKeyAdmin(ReadOnlyAdmin):
    when_empty = "Your own code needs a key to send calls or to read rates."
    list_display = ["name", "prefix", "scopes", "limited_to", "created_at", "revoked_at"]
    list_display_links = None
    fields = ["name", "scopes", "agents"]
    form = ApiKeyForm
    actions = ["revoke"]

    def limited_to(self, key: ApiKey) -> str:
        return ", ".join(map(str, Agent.objects.filter(pk__in=key.only_for or []))) or "No limit"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("detection_logs.add_apikey")

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """Each showing of a form has its own token, so the same one again is a reload."""
        token = request.POST.get("csrfmiddlewaretoken")
        if token and token == request.session.get(LAST_KEY_FORM):
            self.message_user(request, "That key was made already, and is shown only once.")
            return redirect("admin:detection_logs_apikey_changelist")
        return super().add_view(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        request.session[LAST_KEY_FORM] = request.POST.get("csrfmiddlewaretoken")
        agents = form.cleaned_data["agents"]
        key, obj.secret = keys.make_key(obj.name, obj.scopes, by=request.user, agents=agents)
        obj.pk = key.pk

    def response_add(self, request: HttpRequest, obj: Any, *_: Any, **__: Any) -> HttpResponse:
        """A page and not a message, since messages travel in a cookie."""
        return render_page(request, "detection_logs/new_key.html", "New API key", key=obj)

    @admin.action(description="Revoke", permissions=["add"])
    def revoke(self, request: HttpRequest, chosen: QuerySet[ApiKey]) -> None:
        for key in chosen:
            keys.revoke(key, by=request.user)


@admin.register(MaskPattern)
class MaskPatternAdmin(Admin):
    when_empty = "Card numbers and other secrets are masked anyway. Add any of your own."
    list_display = ["name", "pattern"]
