"""The filter above every dashboard. It lives in the URL."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import Max, Min
from django.utils import timezone

from dashboards import figures
from dashboards.links import link
from detection_logs.models import Agent, DailyCount, Detector, Prompt, VerdictCount
from grounding.fields import YEARS
from qa.rates.evidence import Evidence
from qa.rates.slices import BadSlice, Slice

DEFAULT_DAYS = 63
MAX_PROMPTS_OFFERED = 100


class DayField(forms.DateField):
    widget = forms.DateInput(attrs={"type": "date"}, format="%Y-%m-%d")

    def __init__(self, label: str) -> None:
        super().__init__(label=label, required=False, input_formats=["%Y-%m-%d"])

    def validate(self, value: date | None) -> None:
        if value and value.year not in YEARS:
            raise forms.ValidationError(f"Choose a year from {YEARS[0]} to {YEARS[-1]}.")


class SliceForm(forms.Form):
    agent = forms.CharField(required=False, widget=forms.Select)
    detector = forms.CharField(required=False, widget=forms.Select)
    prompt = forms.CharField(required=False, widget=forms.Select)
    since = DayField("From")
    until = DayField("To")

    shown_when_set: set[str] = set()

    def __init__(self, query: Any) -> None:
        super().__init__(_with_dates(query.dict()))
        prompts = Prompt.objects.filter(named=True).order_by("-pk")
        if agent := self.data.get("agent", "").replace("\0", ""):
            prompts = prompts.filter(agent__name=agent)
        for name, options in (
            ("agent", Agent.objects.values_list("name", flat=True)),
            ("detector", Detector.objects.values_list("name", flat=True)),
            ("prompt", prompts.values_list("version", flat=True)[:MAX_PROMPTS_OFFERED]),
        ):
            names = dict.fromkeys([*options, *filter(None, [self.data.get(name)])])
            self.fields[name].widget.choices = [("", "All"), *((n, n) for n in names)]
        for field in self.fields.values():
            field.widget.attrs["class"] = "field"

    def clean(self) -> None:
        try:
            self.part = Slice.named(*map(self.cleaned_data.get, SliceForm.base_fields))
        except BadSlice as error:
            raise forms.ValidationError(str(error)) from error


def _with_dates(query: dict[str, str]) -> dict[str, Any]:
    agent = Agent.objects.filter(name=query.get("agent", "").replace("\0", "")).first()
    try:
        given = [DayField("").clean(query.get(name)) for name in ("since", "until")]
    except forms.ValidationError:
        return query
    since, until = default_dates(Slice(agent, since=given[0], until=given[1]))
    return query | {"since": since, "until": until}


def default_dates(part: Slice) -> tuple[date, date]:
    """With none given: the nine weeks up to the last day that has turns."""
    today, until = timezone.localdate(), part.until
    if not until:
        counts = DailyCount.objects.filter(Slice(part.agent, until=today).q(), count__gt=0)
        until = max(counts.aggregate(last=Max("day"))["last"] or today, part.since or date.min)
    return part.since or until - timedelta(days=DEFAULT_DAYS - 1), until


@dataclass(frozen=True)
class DashboardContext:
    """What a dashboard is asked to show, with the lookups that its blocks share."""

    part: Slice
    since: date
    until: date
    options: dict[str, Any]

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.of(self.part)

    @cached_property
    def agents(self) -> dict[int, Agent]:
        return Agent.objects.only("name").in_bulk()

    @cached_property
    def detectors(self) -> dict[int, Detector]:
        return Detector.objects.in_bulk()

    @cached_property
    def all_days(self) -> tuple[date | None, date | None]:
        """The first and the last day with turns, were the dates not set."""
        counts = DailyCount.objects.filter(self.narrowed(since=None, until=None).q(), count__gt=0)
        days = counts.aggregate(first=Min("day"), last=Max("day"))
        return days["first"], days["last"]

    @cached_property
    def has_turns(self) -> bool:
        return DailyCount.objects.filter(self.part.q(), count__gt=0).exists()

    @property
    def is_filtered_out(self) -> bool:
        """There are turns, and the filter leaves none."""
        if self.has_turns or self.is_of_shadow:
            return False
        return DailyCount.objects.filter(count__gt=0).exists()

    @cached_property
    def is_of_shadow(self) -> bool:
        """The chosen detector judged these turns, and was live on none."""
        if not self.part.detector or self.has_turns:
            return False
        return VerdictCount.objects.filter(self.part.q(), count__gt=0).exists()

    @property
    def day_axis(self) -> figures.Json:
        return figures.day_axis(self.since, self.until)

    def narrowed(self, **changes: Any) -> Slice:
        return replace(self.part, **changes)

    def turns(self, **changes: Any) -> str:
        """The search for the turns behind a number."""
        return link("search", self.part, **changes)
