"""The search form, and the query for what it asks."""

from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet

from dashboards.filters import SliceForm
from dashboards.search.words import saying
from detection_logs.models import FLAGGED, INFERRED_INDEX, Label, Source, State, Turn, Verdict
from detection_logs.models.calls import choices
from grounding.schema import Claim, Outcome, Type
from qa.final_labels.who_heard import with_outcome
from qa.models import FinalLabel
from qa.rates.slices import Slice, calls_with

CHECKED = Q(state__gt=State.UNCHECKED)
FLAGS = {
    "flagged": ("Flagged", Q(state__in=FLAGGED)),
    "blocked": ("Flagged, blocked", Q(state__in=FLAGGED) & with_outcome(Outcome.BLOCKED)),
    "corrected": (
        "Flagged, corrected aloud",
        Q(state__in=FLAGGED) & with_outcome(Outcome.CORRECTED),
    ),
    "passed": ("Flagged, passed", Q(state=State.PASSED)),
    "unflagged": ("Not flagged", Q(state=State.UNFLAGGED)),
    "heard": ("Heard uncorrected", with_outcome(Outcome.PASSED)),
    "caught": ("Caught", Q(final_label__caught=True)),
    "missed": ("Missed", CHECKED & Q(final_label__hallucination=True, final_label__caught=False)),
    "checked": ("Checked", CHECKED),
    "unchecked": ("Unchecked", Q(state=State.UNCHECKED)),
}
LABELS = {
    "hallucination": ("Hallucination", Q(final_label__hallucination=True)),
    "clean": ("Clean", Q(final_label__hallucination=False)),
    "unsure": ("Cannot judge", Q(final_label__isnull=False, final_label__hallucination=None)),
    "waiting": (
        "Waiting for a second look or a ruling",
        Q(final_label__second_look_waits=True) | Q(final_label__disputed=True),
    ),
    "any": ("Reviewed", Q(final_label__isnull=False)),
    "none": ("Not reviewed", Q(final_label=None)),
}
POSITIONS = {
    "early": ("Turns 0 to 4", range(5)),
    "middle": ("Turns 5 to 9", range(5, 10)),
    "late": ("Turns 10 to 19", range(10, 20)),
    "latest": ("Turns from 20", range(20, INFERRED_INDEX)),
}


def _choice(options: Any, **kwargs: Any) -> forms.ChoiceField:
    if isinstance(options, dict):
        options = [(name, title) for name, (title, _) in options.items()]
    return forms.ChoiceField(choices=[("", "Any"), *options], required=False, **kwargs)


def _text(placeholder: str) -> forms.CharField:
    widget = forms.TextInput(attrs={"placeholder": placeholder})
    return forms.CharField(required=False, max_length=500, widget=widget)


class SearchForm(SliceForm):
    words = _text("copay $55 OR $65")
    flag = _choice(FLAGS)
    label = _choice(LABELS)
    type = _choice(choices(Type))
    claim = _choice(choices(Claim))
    position = _choice(POSITIONS)
    metadata = _text("language=es")
    # Links from other pages set these, and they show only when set.
    severity = forms.FloatField(label="Severity from", required=False, min_value=0, max_value=1)
    judged_by = _text("a detector")
    reviewer = _text("a reviewer")
    source = _choice(Source.choices, label="Label came by")
    page = forms.IntegerField(required=False, min_value=1, max_value=1000)

    shown_when_set = {"severity", "judged_by", "reviewer", "source"}

    def clean_metadata(self) -> str:
        text = self.cleaned_data["metadata"]
        if text and "=" not in text:
            raise forms.ValidationError("Write it as key=value.")
        return text


def matching_turns(part: Slice, wanted: dict[str, Any]) -> QuerySet[Turn]:
    turns = Turn.objects.filter(part.q(), day__isnull=False)
    if wanted["words"]:
        turns = turns.filter(saying(wanted["words"]))
    if wanted["label"]:
        turns = turns.filter(LABELS[wanted["label"]][1])
    if wanted["position"]:
        span = POSITIONS[wanted["position"]][1]
        turns = turns.filter(index__gte=span.start, index__lt=span.stop)
    if wanted["severity"] is not None:
        turns = turns.filter(severity__gte=wanted["severity"])
    if wanted["metadata"]:
        turns = turns.filter(call__in=calls_with(wanted["metadata"]))
    if labels := {name: wanted[name] for name in ("reviewer", "source") if wanted[name]}:
        turns = turns.filter(pk__in=Label.objects.filter(**labels, withdrawn=False).values("turn"))
    return turns.filter(*_flag(wanted), *_kinds(wanted))


def _flag(wanted: dict[str, Any]) -> list[Any]:
    """With `judged_by`, "flagged" and "not flagged" are that detector's, live or shadow."""
    flag, name = wanted["flag"], wanted["judged_by"]
    # No query can tell who heard some words. See `found_turns`.
    live = [FLAGS[flag][1]] if flag and not (flag == "heard" and wanted["words"]) else []
    if not name:
        return live
    its = Verdict.objects.filter(turn=OuterRef("pk"), detector__name=name)
    judged, flagged = Q(Exists(its)) | Q(detector__name=name), Exists(its.filter(Verdict.FLAGGED))
    if flag in ("flagged", "caught", "unflagged", "missed"):
        return [judged, flagged if flag in ("flagged", "caught") else ~flagged]
    return [judged, *live]


def _kinds(wanted: dict[str, Any]) -> list[Q]:
    """A hallucination has the kind that its reviewer gave; any other flag, the detector's."""
    if not (kinds := {name: wanted[name] for name in ("type", "claim") if wanted[name]}):
        return []
    of_label = {f"label__{name}": value for name, value in kinds.items()}
    confirmed = FinalLabel.objects.filter(hallucination=True, **of_label).values("turn")
    if wanted["label"] == "hallucination":
        return [Q(pk__in=confirmed)]
    flags = Verdict.objects.filter(Verdict.FLAGGED, shadow=False, **kinds)
    accused = flags.exclude(turn__final_label__hallucination=True).values("turn")
    return [Q(pk__in=confirmed.union(accused, all=True))]
