"""The field by which an admin limits a user or a key."""

from typing import Any

from django import forms
from unfold.forms import UserChangeForm, UserCreationForm
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from detection_logs.models import Agent


def agents_field(help_text: str) -> forms.Field:
    return forms.ModelMultipleChoiceField(
        Agent.objects.all(),
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
        label="Only these agents",
        help_text=help_text,
    )


class UserAgents(forms.ModelForm):
    agents = agents_field("With none ticked, staff see every agent and clients see nothing.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["agents"] = list(self.instance.agents.all())

    def clean(self) -> Any:
        if self.cleaned_data.get("agents") and self.cleaned_data.get("is_superuser"):
            self.add_error("agents", "A superuser sees every agent. Untick one or the other.")
        return super().clean()


class NewUserForm(UserAgents, UserCreationForm):
    pass


class UserForm(UserAgents, UserChangeForm):
    pass
