"""Finds agent turns by their words, flag, label, outcome and metadata."""

import json
import re
from contextlib import suppress
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet

from dashboards.filters import SliceForm
from detection_logs import sql
from detection_logs.models import FLAGGED, INFERRED_INDEX, Label, Source, State, Turn, Verdict
from detection_logs.models.calls import choices
from grounding.schema import Claim, Type
from qa.models import Judgement
from qa.slices import Slice

PHRASE = re.compile(r'["“]([^"“”]+)["”]')
NUMBER = re.compile(r"(?<![\w.,])\d++(?:[.,]\d+)*+(?!\w)")
FLAGS = {
    "flagged": ("Flagged", FLAGGED),
    "blocked": ("Flagged, blocked", [State.BLOCKED]),
    "corrected": ("Flagged, corrected aloud", [State.CORRECTED]),
    "passed": ("Flagged, passed", [State.PASSED]),
    "unflagged": ("Not flagged", [State.UNFLAGGED]),
    "heard": ("Heard uncorrected", [State.UNFLAGGED, State.PASSED, State.UNCHECKED]),
    "checked": ("Checked", [State.UNFLAGGED, *FLAGGED]),
    "unchecked": ("Unchecked", [State.UNCHECKED]),
}
LABELS = {
    "hallucination": ("Hallucination", Q(judgement__hallucination=True)),
    "clean": ("Clean", Q(judgement__hallucination=False)),
    "unsure": ("Cannot judge", Q(judgement__isnull=False, judgement__hallucination=None)),
    "any": ("Reviewed", Q(judgement__isnull=False)),
    "none": ("Not reviewed", Q(judgement=None)),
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
    words = _text('copay "$55"')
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
        turns = saying(turns, wanted["words"])
    if wanted["label"]:
        turns = turns.filter(LABELS[wanted["label"]][1])
    if wanted["position"]:
        span = POSITIONS[wanted["position"]][1]
        turns = turns.filter(index__gte=span.start, index__lt=span.stop)
    if wanted["severity"] is not None:
        turns = turns.filter(severity__gte=wanted["severity"])
    if wanted["metadata"]:
        turns = turns.filter(call__in=_calls_with(wanted["metadata"]))
    if labels := {name: wanted[name] for name in ("reviewer", "source") if wanted[name]}:
        turns = turns.filter(pk__in=Label.objects.filter(**labels, withdrawn=False).values("turn"))
    return turns.filter(*_flag(wanted), *_kinds(wanted))


def saying(turns: QuerySet[Turn], words: str) -> QuerySet[Turn]:
    turns = turns.filter(sql.says(words)) if re.search(r"\w", words) else turns.none()
    # The index of words knows no order, and takes 10,000 for two words.
    for phrase in PHRASE.findall(words) + NUMBER.findall(words):
        turns = turns.filter(text__iregex=_whole(phrase.strip()))
    return turns


def _whole(phrase: str) -> str:
    """A pattern that both databases read alike: the phrase, and no longer word or number."""
    pattern = r"\s+".join(map(re.escape, phrase.split()))
    for edge, guarded in (
        (r"^\w", r"(?<!\w){}"),
        (r"^\d", r"(?<!\d[.,]){}"),
        (r"\w$", r"{}(?!\w)"),
        (r"\d$", r"{}(?![.,]\d)"),
    ):
        if re.search(edge, phrase):
            pattern = guarded.format(pattern)
    return pattern


def _flag(wanted: dict[str, Any]) -> list[Any]:
    """With `judged_by`, "flagged" and "not flagged" are that detector's, live or shadow."""
    flag, name = wanted["flag"], wanted["judged_by"]
    live = [Q(state__in=FLAGS[flag][1])] if flag else []
    if not name:
        return live
    its = Verdict.objects.filter(turn=OuterRef("pk"), detector__name=name)
    judged, flagged = Q(Exists(its)) | Q(detector__name=name), Exists(its.filter(Verdict.FLAGGED))
    if flag in ("flagged", "unflagged"):
        return [judged, flagged if flag == "flagged" else ~flagged]
    return [judged, *live]


def _kinds(wanted: dict[str, Any]) -> list[Q]:
    """A hallucination has the kind that its reviewer gave; any other flag, the detector's."""
    if not (kinds := {name: wanted[name] for name in ("type", "claim") if wanted[name]}):
        return []
    of_label = {f"label__{name}": value for name, value in kinds.items()}
    confirmed = Judgement.objects.filter(hallucination=True, **of_label).values("turn")
    if wanted["label"] == "hallucination":
        return [Q(pk__in=confirmed)]
    flags = Verdict.objects.filter(Verdict.FLAGGED, shadow=False, **kinds)
    accused = flags.exclude(turn__judgement__hallucination=True).values("turn")
    return [Q(pk__in=confirmed.union(accused, all=True))]


def _calls_with(text: str) -> QuerySet[Any]:
    key, value = (side.strip() for side in text.split("=", 1))
    values: list[object] = [value]
    with suppress(ValueError):
        if re.fullmatch(r"true|false|-?\d{1,15}(\.\d+)?", value):
            values.append(json.loads(value))
    return sql.calls_with_metadata(key, values)
