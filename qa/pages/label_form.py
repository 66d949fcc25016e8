"""The label form, shared by the queue and by hand-picked turns."""

from typing import Any

from django import forms
from django.utils import timezone

from backoffice import audit
from detection_logs.models import Label, Source, Turn
from detection_logs.models.calls import choices
from detection_logs.write_path import write
from grounding.limits import MAX_SPANS
from grounding.schema import Claim, Harm, LoneLabel, Type
from grounding.text.spans import Place, merged
from qa.final_labels.update import false_places
from qa.pages.closest_evidence import closest_evidence

ANSWERS = {"clean": False, "hallucination": True, "unsure": None}
MAX_NOTE_LENGTH = 10_000
TYPE_HINTS = {
    Type.INSTRUCTION_CONTRADICTION: "It goes against the prompt.",
    Type.CONTEXT_CONTRADICTION: "It goes against a tool's result or what the caller said.",
    Type.FABRICATION: "Nothing that the agent could see supports it.",
}


class LabelForm(forms.Form):
    answer = forms.ChoiceField(choices=[(answer, answer) for answer in ANSWERS])
    places = forms.RegexField(r"^\d{1,9}-\d{1,9}( \d{1,9}-\d{1,9})*$", required=False)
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

    def clean_places(self) -> list[Place]:
        """They come as "4-9 20-31", counted in code points."""
        pairs = (each.partition("-") for each in self.cleaned_data["places"].split())
        places = [(int(start), int(end)) for start, _, end in pairs]
        if not all(start < end <= len(self.turn.text) for start, end in places):
            raise forms.ValidationError("Select words within the turn.")
        if len(places) > MAX_SPANS:
            raise forms.ValidationError(f"Mark at most {MAX_SPANS} stretches.")
        return merged(places)

    @property
    def message(self) -> str:
        return " ".join(str(error) for errors in self.errors.values() for error in errors)

    def save(self, reviewer: str, source: Source = Source.IMPORTED) -> None:
        """With no `source`, the label answers the look that the reviewer was served."""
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
        spans = [
            {"text": self.turn.text[start:end], "start": start} for start, end in data["places"]
        ]
        return details | {"spans": spans}


def filled_in(own: Label, turn: Turn) -> dict[str, Any]:
    """The reviewer's earlier label, so that a correction keeps its details."""
    return {"own": own, "given": own, "places": false_places([own], turn.text, [])}


def turn_context(turn: Turn) -> dict[str, Any]:
    """What a reviewer may see: the evidence up to the turn, and no verdict or label."""
    keys, earlier = iter("1234567890"), list(turn.earlier())
    timed = [each.offset_ms for each in (*earlier, turn) if each.offset_ms is not None]
    return {
        "turn": turn,
        "call": turn.call,
        "earlier": earlier,
        "closest": closest_evidence(turn, earlier),
        "start_ms": timed[-1] if timed else 0,
        "questions": [
            (name, [(v, title, next(keys), TYPE_HINTS.get(v, "")) for v, title in choices(kind)])  # type: ignore[call-overload]
            for name, kind in (("type", Type), ("claim", Claim), ("harm", Harm))
        ],
    }
