"""The forms that start a job and edit its schedule, made from its kind's arguments."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from enum import Enum
from typing import Any, get_args

from django import forms
from django_celery_beat.models import PeriodicTask
from pydantic import ValidationError

from backoffice.jobs import schedule
from backoffice.jobs.arguments import Argument
from backoffice.jobs.kinds import JobError, JobKind

AS_IT_IS = "As it is"


class RegisteredField(forms.ChoiceField):
    """The page sends a name, and the server knows what it stands for, such as a model's folder."""

    def __init__(self, by_name: Mapping[str, str], current: str = "", **options: Any) -> None:
        self.by_name = dict(by_name)
        if current and current not in by_name.values():  # A command or an earlier version set it.
            self.by_name[AS_IT_IS] = current
        super().__init__(choices=[("", "—"), *((name, name) for name in self.by_name)], **options)
        self.initial = next((name for name, to in self.by_name.items() if to == current), "")

    def clean(self, value: Any) -> str:
        return self.by_name.get(super().clean(value), "")


class ArgumentsForm(forms.Form):
    """When it is valid, `params` is what `jobs.queueing.start` takes."""

    params: dict[str, Any]

    def __init__(self, kind: JobKind, data: Any = None, stored: Any = None) -> None:
        super().__init__(data, label_suffix="")
        self.kind = kind
        self.arguments = [each for each in kind.arguments if not each.command_only]
        for argument in self.arguments:
            default = None if argument.field.is_required() else argument.field.default
            initial = argument.value_in(stored) if stored else default
            self.fields[argument.name] = _field(argument, initial)
        for field in self.fields.values():
            field.widget.attrs["class"] = "field"

    def clean(self) -> None:
        if self.errors:
            return
        given: dict[str, Any] = {}
        for argument in self.arguments:
            holder = given
            for model in argument.path[:-1]:
                holder = holder.setdefault(model, {})
            if (value := self.cleaned_data[argument.name]) not in (None, ""):
                holder[argument.name] = value.replace("\r\n", "\n") if type(value) is str else value
        try:
            self.params = self.kind.as_params(self.kind.schema.model_validate(given))
        except ValidationError as error:
            for fault in error.errors():
                named = [name for name in fault["loc"] if name in self.fields]
                self.add_error(str(named[-1]) if named else None, f"{fault['msg']}.")


class ScheduleForm(ArgumentsForm):
    enabled = forms.BooleanField(required=False)
    when = forms.CharField(max_length=200)

    def __init__(self, entry: PeriodicTask, data: Any = None) -> None:
        stored = None
        with suppress(JobError):  # The page says so, and saving mends it.
            stored = schedule.arguments_of(entry)
        super().__init__(schedule.kind_of(entry), data, stored)
        self.initial = {"enabled": entry.enabled, "when": schedule.cron_of(entry)}
        self.fields["when"].help_text = (
            "Minute, hour, day of the month, month and day of the week, as cron has them. "
            f"30 6 * * * is every day at 06:30 in {entry.crontab.timezone}."
        )

    def clean_when(self) -> dict[str, str]:
        try:
            return schedule.read_cron(self.cleaned_data["when"])
        except JobError as error:
            raise forms.ValidationError(str(error)) from error


def _field(argument: Argument, initial: Any) -> forms.Field:
    common: dict[str, Any] = {
        "label": argument.label,
        "help_text": argument.field.description or "",
        "required": argument.field.is_required(),
    }
    if argument.choices:
        return RegisteredField(argument.choices.by_name(), initial or "", **common)
    common["initial"] = initial
    annotation: Any = argument.field.annotation
    of_type, *_ = get_args(annotation) or [annotation]  # The X of X | None.
    if issubclass(of_type, Enum):
        return forms.ChoiceField(choices=[(each.value, each.value) for each in of_type], **common)
    if of_type is bool:
        common["required"] = False  # To a form, a required box is one that must be ticked.
        return forms.BooleanField(**common)
    if of_type is date:
        return forms.DateField(widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"), **common)
    if of_type is str:
        return forms.CharField(widget=forms.Textarea({"rows": 4, "cols": 70}), **common)
    return {int: forms.IntegerField, float: forms.FloatField}[of_type](**common)
