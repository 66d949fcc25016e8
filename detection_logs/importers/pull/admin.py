"""The page of connections. A key goes in, and never comes out."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters
from unfold.widgets import UnfoldAdminPasswordWidget

from backoffice import audit
from backoffice.encryption import seal
from backoffice.jobs.kinds import JobError
from backoffice.jobs.queue import start
from backoffice.lists import Admin
from detection_logs.importers.models import Connection
from detection_logs.importers.pull.keys import account_hash


class ConnectionForm(forms.ModelForm):
    key = forms.CharField(
        label="API key",
        required=False,
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
        help_text="It is never shown again. For Vapi, the private key. "
        "For Langfuse, the public key, a colon and the secret key.",
    )

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        if not given["key"]:
            # A stored key must not follow a new address.
            if not self.instance.pk or {"vendor", "base_url"} & set(self.changed_data):
                self.add_error("key", "Enter the key for this platform and address.")
            elif given["keeps_up"] and not self.instance.sealed_key:
                self.add_error("key", "Only the command has this key. Enter it to keep up.")
            return
        try:
            account = account_hash(given["vendor"], given["base_url"], given["key"])
        except JobError as error:
            raise forms.ValidationError(str(error)) from None
        twin = Connection.objects.filter(account=account).exclude(pk=self.instance.pk).first()
        if twin and (twin.sealed_key or self.instance.pk):
            raise forms.ValidationError("Another connection already has this key.")
        if twin:  # The command made it, so go on from where the command got to.
            self.instance = twin
        elif account != self.instance.account:
            self.instance.bookmark = {}  # It may be another account's key.
        self.instance.account, self.instance.sealed_key = account, seal(given["key"])
        self.instance.problem = ""


@admin.register(Connection)
@method_decorator(sensitive_post_parameters("key"), name="changeform_view")
class ConnectionAdmin(Admin):
    when_empty = "With your platform's API key, Misspoke fetches past calls and new ones."
    form = ConnectionForm
    fields = ["vendor", "key", "since", "keeps_up", "base_url"]
    list_display = ["vendor", "since", "keeps_up", "pulled_at", "problem"]
    list_before_template = "importers/_pull_status.html"
    actions = ["pull_now"]

    def save_model(self, request: HttpRequest, obj: Connection, form: Any, change: bool) -> None:
        obj.save()
        audit.record(request.user, "saved connection", obj)
        if obj.sealed_key:
            start("pull", by=request.user, connection=obj.pk)

    @admin.action(description="Pull now", permissions=["change"])
    def pull_now(self, request: HttpRequest, connections: QuerySet[Connection]) -> None:
        for connection in connections:
            start("pull", by=request.user, connection=connection.pk)
