"""The label form, shared by the queue and by hand-picked turns."""

from typing import Any

from django import forms
from django.utils import timezone

from detection_logs.models import Source, Turn
from detection_logs.models.calls import choices
from detection_logs.writing import write
from grounding.schema import Claim, Harm, LoneLabel, Type
from jobs import audit

ANSWERS = {"clean": False, "hallucination": True, "unsure": None}
MAX_NOTE_LENGTH = 10_000
TYPE_HINTS = {
    Type.INSTRUCTION_CONTRADICTION: "It goes against the prompt.",
    Type.CONTEXT_CONTRADICTION: "It goes against a tool's result or what the caller said.",
    Type.FABRICATION: "Nothing that the agent could see supports it.",
}


class LabelForm(forms.Form):
    answer = forms.ChoiceField(choices=[(answer, answer) for answer in ANSWERS])
    span_start = forms.IntegerField(required=False, min_value=0)
    span_end = forms.IntegerField(required=False, min_value=0)
    type = forms.ChoiceField(choices=choices(Type), required=False)
    claim = forms.ChoiceField(choices=choices(Claim), required=False)
    harm = forms.ChoiceField(choices=choices(Harm), required=False)
    correction = forms.CharField(required=False, max_length=MAX_NOTE_LENGTH)
    note = forms.CharField(required=False, max_length=MAX_NOTE_LENGTH)

    def __init__(self, data: Any, turn: Turn) -> None:
        super().__init__(data)
        self.turn = turn

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("answer") == "unsure" and not data.get("note"):
            raise forms.ValidationError("Say why you cannot judge this turn.")
        start, end = data.get("span_start"), data.get("span_end")
        if start is not None and not (end and start < end <= len(self.turn.text)):
            raise forms.ValidationError("Select words within the turn.")

    @property
    def message(self) -> str:
        return " ".join(str(error) for errors in self.errors.values() for error in errors)

    def save(self, reviewer: str, source: Source) -> None:
        data = self.cleaned_data
        label = LoneLabel(
            call=self.turn.call.key,
            turn=self.turn.index,
            reviewer=reviewer,
            hallucination=ANSWERS[data["answer"]],
            note=data["note"],
            labelled_at=timezone.now(),
            **(self._details() if data["answer"] == "hallucination" else {}),
        )
        write([label], source=source)
        audit.record(reviewer, "labelled", self.turn.call, f"turn {self.turn.index}")

    def _details(self) -> dict[str, Any]:
        data = self.cleaned_data
        details = {name: data[name] or None for name in ("type", "claim", "harm", "correction")}
        if (start := data["span_start"]) is not None:
            details |= {"span": self.turn.text[start : data["span_end"]], "span_start": start}
        return details


def turn_context(turn: Turn) -> dict[str, Any]:
    """What a reviewer may see: the evidence up to the turn, and no verdict or label."""
    keys = iter("1234567890")
    return {
        "turn": turn,
        "call": turn.call,
        "earlier": turn.earlier(),
        "questions": [
            (name, [(v, title, next(keys), TYPE_HINTS.get(v, "")) for v, title in choices(kind)])  # type: ignore[call-overload]
            for name, kind in (("type", Type), ("claim", Claim), ("harm", Harm))
        ],
    }
